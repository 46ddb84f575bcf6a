"""What a bank asks of an encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal, Protocol

from sentsift.arrays import Floats, Mask

Kind = Literal["token-table", "trigram-table", "vampire", "transformer"]


class Encoder(Protocol):
    kind: ClassVar[Kind]

    @property
    def dimensions(self) -> int: ...

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        """Give (texts, dimensions) in float32: unit vectors, or zero for a text with no known token.

        A text's vector does not depend on the others in its batch, but for a transformer's rounding. A `query` is
        something to search with, which only a model with prompts tells from something to find.
        """

    def reads(self, texts: Sequence[str]) -> Mask:
        """Whether each text is in a script that the encoder knows."""

    def save(self, folder: Path) -> None: ...
