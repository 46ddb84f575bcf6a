"""`IndexKind`: how one kind of index is built and opened.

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

from sentsift.arrays import Floats, Ints
from sentsift.indexer.bank_files import FileEntry
from sentsift.indexer.index.entries import IndexSpec, Tuning
from sentsift.indexer.index.open_index import OpenIndex
from sentsift.indexer.index.quantizer import Coder, Codes
from sentsift.indexer.index.rotation import FaissIndex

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


@dataclass(frozen=True)
class IndexFacts:
    """What `sentsift info` says about an index, as the fields of `BankInfo` with the same names."""

    lists: int | None = None
    tuning: list[Tuning] = field(default_factory=list)
    gpu_search: Literal["pytorch", "faiss"] = "pytorch"


class IndexKind(ABC):
    """One bank's index. It holds what all shards share, and builds and opens each shard's own file.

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

    @abstractmethod
    def open(self, file: FileEntry, rows: int) -> OpenIndex:
        """Check and open the index file of a shard that has so many rows."""

    def prober(self) -> Prober | None:
        """What picks a sentence query's lists, or None if every query reads every code."""
        return None

    def ranked_lists(self, rotated: Floats) -> Ints | None:
        """All lists from the nearest on, as (queries, lists), or None if every query reads every code."""
        return None

    def facts(self) -> IndexFacts:
        return IndexFacts()
