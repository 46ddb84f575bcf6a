"""`IndexKind`: how one kind of index is built, stored and scanned.

Every kind holds the same codes (see `quantizer.py`). Kinds differ in how a shard's file arranges them, and in whether
a query may skip some.

To add a kind, subclass `IndexKind` in a new module and name the class in `kinds.py`. A new kind is also a new stored
format, so `storage/manifest.py` must record it: see `Manifest.index_spec`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Floats, Ints
from sentsift.indexer.bank_files import FileEntry, path_to_search
from sentsift.indexer.index.blocks import BLOCK_ROWS, codes_at
from sentsift.indexer.index.entries import IndexSpec, Tuning
from sentsift.indexer.index.quantizer import Coder, Codes
from sentsift.indexer.index.rotation import FaissIndex, read_inner_index

Bitmap = NDArray[np.uint8]
"""A bit for each row of a shard, the first row in the lowest bit, as FAISS's selectors take it."""

Prober = Callable[[Floats, float], Ints | None]
"""Picks the lists that queries read, which are called their probes.

It takes rotated queries (queries, width) and how many neighbours each wants. It returns list numbers as
(queries, lists), padded with -1, or None if it has no rule for so many.
"""


class FitSample(Protocol):
    """The rows of a bank that is being built, for a kind that learns from them."""

    @property
    def bank_rows(self) -> int: ...

    def rotated(self, count: int, description: str) -> Floats:
        """Up to `count` rows in random order, as (rows, width). The description is for the progress bar."""

    def scratch_folder(self) -> Path:
        """A folder for markers, which an interrupted command finds again."""


class SearchTrial(Protocol):
    """Searches of a finished bank with some of its own rows as queries, for a kind that tunes itself."""

    @property
    def bank_rows(self) -> int: ...

    @property
    def rotated_queries(self) -> Floats:
        """(queries, width)."""

    def neighbours(self, count: int, prober: Prober | None) -> Ints:
        """The ids of each query's nearest rows, as (queries, count or fewer). With no prober, all codes are read."""

    def rotated_rows(self, ids: Ints) -> Floats:
        """The vectors that these rows' codes were made of, as (rows, width)."""


class OpenIndex(Protocol):
    """One shard's index, of which some lists may still be on disk. Threads may share one."""

    def load(self) -> None:
        """Read whatever is still on disk, and keep it."""

    def search(self, rotated: Floats, depth: int, probes: Ints | None, allowed: Bitmap | None) -> tuple[Floats, Ints]:
        """See `IndexKind.search`."""

    def codes(self, rows: Ints, lists: Ints | None) -> Codes:
        """The plain codes of the distinct rows at these positions. If `lists` are given, the rows are in those."""


@dataclass(frozen=True)
class WholeIndex:
    """The `OpenIndex` of a file that was read at once."""

    kind: "IndexKind"
    index: FaissIndex

    def load(self) -> None:
        return

    def search(self, rotated: Floats, depth: int, probes: Ints | None, allowed: Bitmap | None) -> tuple[Floats, Ints]:
        return self.kind.search(self.index, rotated, depth, probes, allowed)

    def codes(self, rows: Ints, lists: Ints | None) -> Codes:
        packed = self.kind.packed_codes(self.index)
        positions = rows if isinstance(packed.positions, slice) else packed.positions[rows]
        return codes_at(packed.blocks.reshape(-1, BLOCK_ROWS * self.kind.coder.code_bytes), positions)


@dataclass(frozen=True)
class PackedCodes:
    """A shard's codes as FAISS's fast scan packs them: in blocks of 32 rows, with padding."""

    blocks: NDArray[np.uint8]
    positions: Ints | slice
    """Where each of the shard's rows is, once the blocks have been unpacked. A slice starts at the first."""
    list_numbers: Ints
    """The list that each of the shard's rows is in. It is empty for a kind that has no lists."""


@dataclass(frozen=True)
class IndexFacts:
    """What `sentsift info` says about an index, as the fields of `BankInfo` with the same names."""

    lists: int | None = None
    tuning: list[Tuning] = field(default_factory=list)
    gpu_search: Literal["pytorch", "faiss"] = "pytorch"


class IndexKind(ABC):
    """One bank's index. It holds what all shards share, and is handed each shard's own FAISS index.

    Making one reads no file. The methods that have a body suit a kind that learns nothing from the bank's rows.
    """

    remedy: ClassVar[str] = "To mend the index, run reindex."
    """What `sentsift verify` advises when one of the spec's shared files is damaged."""

    def __init__(self, bank: Path, spec: IndexSpec) -> None:
        self.bank = bank
        self.spec = spec
        self.coder = Coder(spec.dimensions, spec.halved)

    def fitted(self, sample: FitSample) -> IndexSpec:
        """Before any shard is built: write the files that all shards share, and return a spec that names them."""
        return self.spec

    def assign(self, rotated: Floats) -> Ints:
        """The list that each of these (rows, width) belongs in. It is asked batch by batch as a shard is encoded."""
        return np.zeros(len(rotated), np.int64)

    @abstractmethod
    def build(self, codes: Codes, list_numbers: Ints) -> FaissIndex:
        """One shard's index, from all its codes and what `assign` said of them."""

    def tuned(self, trial: SearchTrial) -> IndexSpec:
        """After all shards are built: return the spec with its search settings fitted to the bank."""
        return self.spec

    def load(self) -> None:
        """Check and read the shared files now, and not when first needed. A damaged one raises `BankError`."""
        return

    def open(self, file: FileEntry) -> OpenIndex:
        """Check and open one shard's index file."""
        return WholeIndex(self, read_inner_index(path_to_search(self.bank, file)))

    def prober(self) -> Prober | None:
        """What picks a sentence query's lists, or None if every query reads every code."""
        return None

    def ranked_lists(self, rotated: Floats) -> Ints | None:
        """All lists from the nearest on, as (queries, lists), or None if every query reads every code."""
        return None

    @abstractmethod
    def search(
        self, index: FaissIndex, rotated: Floats, depth: int, probes: Ints | None, allowed: Bitmap | None
    ) -> tuple[Floats, Ints]:
        """Search one shard's index on the CPU.

        Args:
            index: What `build` made.
            rotated: The queries, as (queries, width).
            depth: How many rows each query gets.
            probes: The lists that each of these queries reads, padded with -1, or None to read every code.
            allowed: The rows that may be returned, or None for all.

        Returns:
            The scores, falling, and the rows' positions in the shard. Both are (queries, depth). Where a query's lists
            have too few rows, the remaining scores are minus infinity.
        """

    @abstractmethod
    def packed_codes(self, index: FaissIndex) -> PackedCodes:
        """One shard's codes, for a scanner that does not use FAISS. They may point into the index's memory."""

    def facts(self) -> IndexFacts:
        return IndexFacts()
