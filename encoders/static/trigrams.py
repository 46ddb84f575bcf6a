"""A table of character trigrams, averaged. It needs no vocabulary, so it reads any script and any misspelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy import sparse

from sentsift.arrays import Floats, Mask, unit
from sentsift.corpus.text.words import FoldedTexts, in_batches
from sentsift.devices import Device
from sentsift.encoders.folders import own_config, read_parts, write_parts
from sentsift.encoders.static.bags import bags_from_lengths

TABLE_ROWS = 1 << 16
"""The size of a new table."""
MAX_CHARACTERS = 2048


@dataclass(frozen=True, eq=False)
class TrigramTable:
    """An encoder that gives a text the mean vector of its character trigrams."""

    kind: ClassVar[str] = "trigram-table"
    table: Floats
    """(rows, dimensions), where a trigram's hash is its row. The number of rows is a power of two."""

    @classmethod
    def load(cls, folder: Path, device: Device) -> "TrigramTable":
        """Load what `save` wrote. It runs on the CPU, whatever the device."""
        _, tensors = read_parts(folder)
        return cls(tensors["embeddings"].astype(np.float32))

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
        """(texts, rows of the table): how often each text has each trigram."""
        table_rows = len(self.table)
        hash_bits = table_rows.bit_length() - 1
        parts = [sparse.csr_array((0, table_rows), dtype=np.float32)]  # in case there are no texts
        for batch in in_batches([text[:MAX_CHARACTERS] for text in texts]):
            hashes, lengths = FoldedTexts(batch).trigrams(hash_bits)
            parts.append(bags_from_lengths(hashes, lengths, table_rows))
        return sparse.vstack(parts, format="csr")

    def with_table(self, table: Floats) -> "TrigramTable":
        """The same kind of encoder with other vectors."""
        return TrigramTable(table.astype(np.float32, copy=False))
