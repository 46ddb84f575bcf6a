"""What a bank asks of an encoder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from sentsift.arrays import Floats, Mask


class Encoder(Protocol):
    @property
    def dimensions(self) -> int: ...

    def encode(self, texts: Sequence[str]) -> Floats:
        """Give (texts, dimensions) in float32: unit vectors, or zero for a text with no known token.

        A text's vector does not depend on the others in its batch.
        """

    def reads(self, texts: Sequence[str]) -> Mask:
        """Whether each text is in a script that the encoder knows."""

    def rotated(self, rotate: Callable[[Floats], Floats]) -> "Encoder":
        """An encoder whose vectors are these with a rotation applied."""

    def save(self, folder: Path) -> None: ...
