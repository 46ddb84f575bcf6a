"""What a bank asks of an encoder. kinds.py lists the implementations."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Protocol

from sentsift.arrays import Floats, Mask


class Encoder(Protocol):
    """Turns texts into unit vectors, so that the dot product of two is their cosine. `load_encoder` returns one.

    Example:
        >>> encoder = sentsift.load_encoder("encoder")
        >>> encoder.kind, encoder.dimensions
        ('token-table', 128)
    """

    kind: ClassVar[str]
    """The name under which it is stored, such as "token-table" or "transformer"."""

    @property
    def dimensions(self) -> int:
        """The length of a vector."""

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        """Compute a vector for each text.

        A text's vector does not depend on the other texts of the call, except for a transformer's rounding.

        Args:
            texts: The texts to encode.
            query: Whether the texts are to be searched with, rather than found. It matters only to a model that has
                a prompt for each.

        Returns:
            A float32 array of shape (texts, dimensions). Each row has length one, or is zero if the text has no token
            that the encoder knows.

        Example:
            >>> vectors = sentsift.load_encoder("encoder").encode(["A good film.", ""])
            >>> vectors.shape
            (2, 128)
            >>> [round(float(vector @ vector), 3) for vector in vectors]
            [1.0, 0.0]
        """

    def reads(self, texts: Sequence[str]) -> Mask:
        """Tell which texts are in a script that the encoder knows. The vectors of the others are noise.

        Args:
            texts: The texts to look at.

        Returns:
            A boolean array with an entry for each text.

        Example:
            >>> sentsift.load_encoder("encoder").reads(["A good film.", "一部好电影。"]).tolist()
            [True, False]
        """

    def save(self, folder: Path) -> None:
        """Write the encoder to a folder that `load_encoder` and `--encoder` accept.

        Args:
            folder: Where to write. It is created if it does not exist.

        Example:
            >>> from pathlib import Path
            >>> sentsift.load_encoder("bank").save(Path("copy"))
            >>> sentsift.load_encoder("copy").dimensions
            128
        """
