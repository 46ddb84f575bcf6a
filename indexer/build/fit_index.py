"""Letting a kind of index learn from its bank: from a sample before the shards are built, and from searches after."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sentsift.arrays import Floats, Ints, slices
from sentsift.encoders.protocol import Encoder
from sentsift.indexer.index.entries import IndexSpec
from sentsift.indexer.index.kinds import INDEX_KINDS
from sentsift.indexer.index.protocol import Prober
from sentsift.indexer.index.quantizer import Coder
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.manifest import EncoderEntry, Manifest
from sentsift.indexer.storage.shard import ENCODE_ROWS
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.workspace import scratch_folder
from sentsift.progress import progress, showing_progress

TRIAL_QUERIES = 300
RETUNING_RATIO = 1.05
"""The index is tuned again whenever the number of rows passes a power of this, so that small changes add up."""


@dataclass(frozen=True)
class BankSample:
    """The `FitSample` of a bank that is being built or reindexed."""

    bank: Path
    bank_rows: int
    sample_texts: Callable[[int], list[str]]
    """Gives up to that many of the bank's texts, in random order."""
    encoder: Encoder
    encoder_entry: EncoderEntry
    job_name: str
    """The same whenever this command is run again, and different for any other."""

    def rotated(self, count: int, description: str) -> Floats:
        texts = self.sample_texts(count)
        coder = Coder(self.encoder_entry.dimensions)
        rotated = np.empty((len(texts), coder.width), np.float32)
        with progress(description, len(texts)) as advance, showing_progress(False):  # hides the encoder's own bars
            for batch in slices(len(texts), ENCODE_ROWS):
                vectors = self.encoder.encode(texts[batch])
                rotated[batch] = coder.rotate(self.encoder_entry.centred(vectors))
                advance(len(vectors))
        return rotated

    def scratch_folder(self) -> Path:
        return scratch_folder(self.bank, self.job_name, self.encoder_entry.model_dump())


def fit_index(name: str, code_bytes: int | None, sample: BankSample) -> IndexSpec:
    """The spec of a new index of this kind, with any files that its shards share written."""
    coder = Coder.with_code_bytes(sample.encoder_entry.dimensions, code_bytes)
    unfitted = INDEX_KINDS[name](sample.bank, IndexSpec(name, coder.dimensions, coder.halved))
    return unfitted.fitted(sample)


def needs_tuning(rows_before: int, rows_after: int) -> bool:
    """Whether a bank has grown or shrunk enough to tune its index again, which searches all of it."""
    return _size_class(rows_before) != _size_class(rows_after)


def _size_class(rows: int) -> int:
    return int(math.log(rows + 1, RETUNING_RATIO))


def with_tuned_index(bank: Path, manifest: Manifest, scheduler: str | None = None) -> Manifest:
    """The manifest with its index tuned for the rows that it has. It need not have been committed."""
    store = Store(bank.absolute(), manifest, Placement(memory=0, scheduler=scheduler))
    return manifest.with_index(store.index.tuned(_StoreTrial(store)))


class _StoreTrial:
    """The `SearchTrial` of a store. It reads nothing until it is asked, as most kinds never do."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.bank_rows = store.rows

    @property
    def rotated_queries(self) -> Floats:
        return self._store.coder.rotate(self._queries)

    def neighbours(self, count: int, prober: Prober | None) -> Ints:
        scope = Scope(self._store)
        if prober is None:
            search = Search(self._store, scope, self._queries, all_lists=True)
        else:
            search = Search(self._store, scope, self._queries, sentences=True, prober=prober)
        all_hits = search.best(np.full(len(self._query_ids), count + 1))
        # A row is left out of its own neighbours, as it could hardly be missed. If it was, the last row goes instead.
        neighbours = []
        for own_id, hits in zip(self._query_ids, all_hits, strict=True):
            others = hits.ids[hits.ids != own_id]
            neighbours.append(others[: len(hits.ids) - 1])
        return np.array(neighbours)

    def rotated_rows(self, ids: Ints) -> Floats:
        store = self._store
        return store.coder.rotate(store.manifest.encoder.centred(store.vectors(ids)))

    @cached_property
    def _query_ids(self) -> Ints:
        """A row that the encoder cannot read has a zero vector and no neighbours, so it is no use as a query."""
        ids = Scope(self._store).sample(TRIAL_QUERIES, seed=1)
        is_readable = self._store.vectors(ids).any(axis=1)
        return np.asarray(ids[is_readable])

    @cached_property
    def _queries(self) -> Floats:
        return self._store.vectors(self._query_ids)
