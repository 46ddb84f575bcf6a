"""Encoding many text shards, on this machine's threads or on a cluster, and skipping those that are done."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from sentsift.devices import Device
from sentsift.indexer.build.blas import one_blas_thread
from sentsift.indexer.build.shard_builder import ShardBuilder
from sentsift.indexer.cluster import map_here_or_on_cluster
from sentsift.indexer.layout import WORK
from sentsift.indexer.markers import once
from sentsift.indexer.options import IndexOptions
from sentsift.indexer.storage.bank_encoder import load_bank_encoder
from sentsift.indexer.storage.manifest import Manifest, ShardEntry, TextShard
from sentsift.indexer.storage.shard import Shard
from sentsift.indexer.storage.workspace import scratch_folder
from sentsift.progress import Advance, progress

_builder_lock = threading.Lock()


class EncodingPlan(BaseModel):
    """How a bank's text is to become codes."""

    blank: Manifest
    """A manifest with no rows, which names the encoder and the index."""
    markers: str
    """The name of the scratch folder whose markers say which shards are done."""

    @classmethod
    def of(cls, bank: Path, blank: Manifest, job_name: str) -> "EncodingPlan":
        return cls(blank=blank, markers=scratch_folder(bank, job_name, blank.model_dump()).name)

    def folder(self, bank: Path) -> Path:
        return bank / WORK / self.markers

    def marker(self, bank: Path, shard: TextShard) -> Path:
        return self.folder(bank) / f"index-{shard.first_id}.json"

    def encode(self, bank: Path, shards: Sequence[TextShard], options: IndexOptions) -> list[ShardEntry]:
        """Write each shard's index. Where a shard is a `ShardEntry` with stored vectors, those are used again."""
        task = _EncodeTask(bank.absolute(), self.model_dump_json(), options.device)
        keeps_cores_busy = len(shards) > 1 and not self.blank.encoder.is_slow
        blas_limit = one_blas_thread() if keeps_cores_busy else nullcontext()
        try:
            with blas_limit, progress("Encoding", sum(shard.rows for shard in shards)) as advance:
                return map_here_or_on_cluster(
                    task,
                    shards,
                    weight=lambda shard: shard.rows,
                    advance=advance,
                    bank=task.bank,
                    scheduler=options.scheduler,
                    threads=options.workers,
                )
        finally:
            _builder_for.cache_clear()  # frees the encoder


@dataclass(frozen=True)
class _EncodeTask:
    """Encodes one shard. It is small enough to send with each, since a process loads the encoder itself, once."""

    bank: Path
    plan_json: str
    """The `EncodingPlan`, as text so that the task can be hashed."""
    device: Device

    def __call__(self, shard: TextShard, advance: Advance) -> ShardEntry:
        def build() -> ShardEntry:
            with _builder_lock:  # or each thread would load its own
                builder = _builder_for(self)
            stored_vectors = Shard(self.bank, shard).vectors if isinstance(shard, ShardEntry) else None
            return builder.build_shard(shard, advance, stored_vectors)

        marker = EncodingPlan.model_validate_json(self.plan_json).marker(self.bank, shard)
        if marker.exists():
            advance(shard.rows)
        return once(marker, ShardEntry, build)


@lru_cache(1)
def _builder_for(task: _EncodeTask) -> ShardBuilder:
    plan = EncodingPlan.model_validate_json(task.plan_json)
    encoder = load_bank_encoder(task.bank, plan.blank.encoder, task.device)
    return ShardBuilder(task.bank, encoder, plan.blank, plan.folder(task.bank))
