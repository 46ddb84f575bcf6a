"""How a bank's text is to become codes, and doing that for many shards: here, or on a cluster."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from sentsift.arrays import slices
from sentsift.devices import Device
from sentsift.encoders.protocol import Encoder
from sentsift.indexer.build.shard_builder import ShardBuilder, coded_form
from sentsift.indexer.cluster import each
from sentsift.indexer.index.ivf import ROWS_A_LIST, fitted_lists, list_count
from sentsift.indexer.index.quantizer import Coder
from sentsift.indexer.index.tuning import tuned
from sentsift.indexer.options import IndexOptions
from sentsift.indexer.search.placement import Placement
from sentsift.indexer.search.scope import sample_positions
from sentsift.indexer.storage.bank_encoder import load_carried
from sentsift.indexer.storage.manifest import EncoderEntry, ListsEntry, Manifest, ShardEntry, TextShard
from sentsift.indexer.storage.shard import ENCODE_ROWS, Shard, sound_path
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.textfile import TextFile
from sentsift.indexer.storage.workspace import WORK, once, scratch
from sentsift.progress import Advance, announce, progress, showing_progress

Sampler = Callable[[int], list[str]]
"""Gives up to that many of the bank's texts, in random order."""


class Coding(BaseModel):
    blank: Manifest
    markers: str
    """The scratch folder that says which shards are done."""

    @classmethod
    def like(cls, bank: Path, manifest: Manifest, job: str) -> "Coding":
        blank = Manifest.blank(manifest.encoder, manifest.halved, manifest.lists)
        return cls(blank=blank, markers=scratch(bank, job, blank.model_dump()).name)

    @classmethod
    def make(
        cls,
        bank: Path,
        rows: int,
        sampled: Sampler,
        encoder: Encoder,
        entry: EncoderEntry,
        options: IndexOptions,
        job: str,
    ) -> "Coding":
        blank = Manifest.blank(entry, Coder.sized(entry.dimensions, options.code_bytes).halved)
        if options.index == "ivf":
            marker = scratch(bank, job, entry.model_dump()) / "lists.json"
            lists = once(marker, ListsEntry, partial(_fit_lists, bank, list_count(rows), sampled, encoder, entry))
            blank = Manifest.blank(entry, blank.halved, lists)
        return cls.like(bank, blank, job)

    def marker(self, bank: Path, text: TextShard) -> Path:
        return bank / WORK / self.markers / f"index-{text.first_id}.json"

    def encode(self, bank: Path, texts: Sequence[TextShard], options: IndexOptions) -> list[ShardEntry]:
        """A finished shard among the `texts` has its stored vectors used again."""
        work = _Work(bank.absolute(), self.model_dump_json(), options.device)
        try:
            with progress("Encoding", sum(text.rows for text in texts)) as advance:
                return each(work, texts, lambda text: text.rows, advance, work.bank, options.scheduler, options.workers)
        finally:
            _builder.cache_clear()


def with_tuning(bank: Path, manifest: Manifest, scheduler: str | None) -> Manifest:
    if not manifest.lists:
        return manifest
    announce("Tuning the inverted index")
    rules = tuned(Store(bank.absolute(), manifest, Placement(memory=0, scheduler=scheduler)))
    return manifest.model_copy(update={"lists": manifest.lists.model_copy(update={"rules": rules})})


def sampled_texts(bank: Path, texts: Sequence[TextShard], count: int) -> list[str]:
    """Seeded rows from all these shards in random order: the same however the rows are sharded."""
    positions = sample_positions(sum(text.rows for text in texts), count, seed=0)
    sample = np.empty(len(positions), object)
    for text in texts:
        rows = positions - (text.first_id - texts[0].first_id)
        if (here := (rows >= 0) & (rows < text.rows)).any():
            sample[here] = TextFile(sound_path(bank, text.text, thorough=False)).texts(rows[here])
    return list(sample)


@dataclass(frozen=True)
class _Work:
    """Small enough to send with each shard. A process loads its encoder once."""

    bank: Path
    coding: str
    device: Device

    def __call__(self, text: TextShard, advance: Advance) -> ShardEntry:
        def build() -> ShardEntry:
            with _lock:
                builder = _builder(self)
            stored = Shard(self.bank, text).vectors if isinstance(text, ShardEntry) else None
            return builder.build_shard(text, advance, stored)

        marker = Coding.model_validate_json(self.coding).marker(self.bank, text)
        advance(text.rows if marker.exists() else 0)
        return once(marker, ShardEntry, build)


@lru_cache(1)
def _builder(work: _Work) -> ShardBuilder:
    coding = Coding.model_validate_json(work.coding)
    encoder = load_carried(work.bank, coding.blank.encoder, work.device)
    return ShardBuilder(work.bank, encoder, coding.blank, work.bank / WORK / coding.markers)


def _fit_lists(bank: Path, count: int, sampled: Sampler, encoder: Encoder, entry: EncoderEntry) -> ListsEntry:
    sample, coder = sampled(ROWS_A_LIST * count), Coder(entry.dimensions)
    rotated = np.empty((len(sample), coder.width), np.float32)
    with progress("Sampling for the lists", len(sample)) as advance, showing_progress(False):
        for part in slices(len(sample), ENCODE_ROWS):
            rotated[part] = coder.rotate(coded_form(encoder.encode(sample[part]), entry))
            advance(part.stop - part.start)
    announce(f"Fitting {count:,} lists")
    return fitted_lists(bank, rotated, count)


_lock = threading.Lock()
