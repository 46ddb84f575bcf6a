"""A table of character trigrams, averaged. It needs no vocabulary, so it reads any script and any misspelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy import sparse

from sentsift.arrays import Floats, Mask, unit
from sentsift.corpus.text.words import Folded, in_batches
from sentsift.encoders.folders import own_config, read_parts, write_parts
from sentsift.encoders.protocol import Kind
from sentsift.encoders.static.bags import bags_of

BITS = 16
MAX_CHARACTERS = 2048


@dataclass(frozen=True, eq=False)
class TrigramTable:
    kind: ClassVar[Kind] = "trigram-table"
    table: Floats
    """(2 ** BITS, dimensions), by a trigram's hash."""

    @classmethod
    def load(cls, folder: Path) -> "TrigramTable":
        return cls(read_parts(folder)[1]["embeddings"].astype(np.float32))

    def save(self, folder: Path) -> None:
        write_parts(folder, own_config(self.kind), {"embeddings": self.table.astype(np.float16)})

    @property
    def dimensions(self) -> int:
        return int(self.table.shape[1])

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        return unit(self.bags(texts) @ self.table)

    def reads(self, texts: Sequence[str]) -> Mask:
        return np.ones(len(texts), bool)

    def bags(self, texts: Sequence[str]) -> sparse.csr_array:
        bits, parts = len(self.table).bit_length() - 1, [sparse.csr_array((0, len(self.table)), dtype=np.float32)]
        for batch in in_batches([text[:MAX_CHARACTERS] for text in texts]):
            hashes, counts = Folded(batch).trigrams(bits)
            parts.append(bags_of(hashes, np.append(0, np.cumsum(counts)), len(self.table)))
        return sparse.vstack(parts, format="csr")
