"""Scanning codes on a Dask cluster. Each shard has a home on one worker, which keeps its codes between scans."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from sentsift.arrays import Floats, Ints
from sentsift.indexer.cluster import Cluster, WorkerLostError
from sentsift.indexer.index.entries import IndexSpec
from sentsift.indexer.index.kinds import INDEX_KINDS
from sentsift.indexer.index.protocol import Bitmap
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.cpu import ShardScan
from sentsift.indexer.search.scope import Scope, ScopedShard
from sentsift.indexer.search.top_rows import TopRows
from sentsift.indexer.storage.budget import MemoryBudget
from sentsift.indexer.storage.manifest import ShardEntry
from sentsift.indexer.storage.shard import Shard, shards_within
from sentsift.indexer.storage.store import Store
from sentsift.parallel import abandonable, checking, with_checkpoints
from sentsift.progress import Advance, progress

ATTEMPTS = 4
"""How often a shard is sent out before its lost workers count as an error."""
CODES_SHARE_OF_MEMORY = 0.5
"""How much of a worker's memory limit its codes may take. Dask pauses a worker at 0.8."""
UNLIMITED_BYTES = 1 << 62

_shards_by_bank: dict[Path, list[Shard]] = {}
"""On a worker: the shards whose home it is. The bank that was used last comes last."""
_shards_lock = threading.Lock()


class DaskScanner:
    def serves(self, placement: Placement) -> bool:
        return bool(placement.scheduler)

    def load(self, store: Store) -> None:
        if store.rows:  # any scan makes the workers read their shards
            self.scan(store, Scope(store), np.ones((1, store.coder.width), np.float32), depth=1, probes=None)

    def scan(self, store: Store, scope: Scope, rotated: Floats, depth: int, probes: Ints | None) -> list[TopRows]:
        """Give the same rows as the CPU does. Each shard counts exactly once, or else this raises."""
        # A call to a scheduler that has gone may wait for many seconds.
        return abandonable(lambda: _ClusterScan(store, scope, rotated, depth, probes).run())


class _ClusterScan:
    """One scan, as the client sees it. It notes which shards have answered, and asks again for the others."""

    def __init__(self, store: Store, scope: Scope, rotated: Floats, depth: int, probes: Ints | None) -> None:
        assert store.placement.scheduler
        self._cluster = Cluster.at(store.placement.scheduler)
        self._store = store
        self._rotated = rotated
        self._depth = depth
        self._probes = probes
        self._tops = [TopRows(depth) for _ in rotated]
        self._unanswered = {part.shard.first_id: _WantedRows(part.rows, part.bitmap) for part in scope.parts}

    def run(self) -> list[TopRows]:
        rows = sum(wanted.rows for wanted in self._unanswered.values())
        with progress("Searching", len(self._rotated) * rows, " pairs") as advance:
            for attempt in range(1, ATTEMPTS + 1):
                self._ask_workers(advance, is_last_attempt=attempt == ATTEMPTS)
                if not self._unanswered:
                    break
        for top in with_checkpoints(self._tops):
            top.merge()
        return self._tops

    def _ask_workers(self, advance: Advance, is_last_attempt: bool) -> None:
        """Send the unanswered shards to their homes among the present workers, and wait for them all."""
        running = []
        for worker, share in _shares(self._store, self._cluster.workers()).items():
            task = self._task_for(share)
            if task.wanted:
                running.append((worker, task, self._cluster.submit(self._store.folder, task, worker)))
        try:
            for worker, task, future in running:
                try:
                    self._gather(task, self._cluster.result(future, worker), advance)
                except WorkerLostError:  # its shards stay unanswered, and get new homes in the next attempt
                    if is_last_attempt:
                        raise
                future.release()  # frees its result on the cluster
        finally:
            for _, _, future in running:
                future.release()  # tells a worker that is still scanning to stop

    def _gather(self, task: "_ScanTask", worker_tops: list[TopRows], advance: Advance) -> None:
        for top, worker_top in with_checkpoints(zip(self._tops, worker_tops, strict=True)):
            top.raise_floor(worker_top.floor)
            top.add(worker_top.ids, worker_top.scores)
        for first_id, wanted in task.wanted.items():
            del self._unanswered[first_id]
            advance(len(self._rotated) * wanted.rows)

    def _task_for(self, share: list[ShardEntry]) -> "_ScanTask":
        first_ids = [entry.first_id for entry in share if entry.first_id in self._unanswered]
        wanted = {first_id: self._unanswered[first_id] for first_id in first_ids}
        store = self._store
        return _ScanTask(store.folder, store.index.spec, share, wanted, self._rotated, self._depth, self._probes)


@lru_cache(8)
def shard_homes(shard_names: tuple[str, ...], workers: tuple[str, ...]) -> dict[str, list[int]]:
    """For each worker, the positions of the shards whose home it is.

    A shard goes to the worker with which it hashes highest, among those that have room. So every client finds the same
    homes without asking anyone, and few shards move when a worker comes or goes.
    """
    homes: dict[str, list[int]] = {worker: [] for worker in workers}
    most_per_worker = math.ceil(len(shard_names) / len(workers))
    for position, name in enumerate(shard_names):
        with_room = [worker for worker in workers if len(homes[worker]) < most_per_worker]
        hashes = [xxhash.xxh3_64_intdigest(f"{name} {worker}".encode()) for worker in with_room]
        home = with_room[hashes.index(max(hashes))]
        homes[home].append(position)
    return homes


def _shares(store: Store, workers: list[str]) -> dict[str, list[ShardEntry]]:
    """Each worker's shards. Their vector sums, which are long and of no use to a scan, are left out."""
    entries = [entry.model_copy(update={"vector_sum": []}) for entry in store.manifest.shards]
    homes = shard_homes(tuple(entry.index.name for entry in entries), tuple(workers))
    return {worker: [entries[position] for position in positions] for worker, positions in homes.items()}


class _WantedRows(NamedTuple):
    """A `ScopedShard` without its shard, whose open files cannot be sent."""

    rows: int
    bitmap: Bitmap | None


@dataclass(frozen=True)
class _ScanTask:
    """What one worker is sent for one scan."""

    bank: Path
    index: IndexSpec
    share: list[ShardEntry]
    """All of the bank's shards whose home this worker is."""
    wanted: dict[int, _WantedRows]
    """Those of them that are to be scanned now, by their first ids."""
    rotated: Floats
    depth: int
    probes: Ints | None

    def __call__(self) -> list[TopRows]:
        from distributed import get_worker

        worker = get_worker()
        threads = worker.state.nthreads
        memory_limit = worker.memory_manager.memory_limit
        code_bytes = int(CODES_SHARE_OF_MEMORY * memory_limit) if memory_limit else UNLIMITED_BYTES
        shards = _resident_shards(self.bank, self.share, code_bytes, threads)
        parts = [ScopedShard(shard, *self.wanted[shard.first_id]) for shard in shards if shard.first_id in self.wanted]
        kind = INDEX_KINDS[self.index.name](self.bank, self.index)
        own_state = worker.state.tasks[worker.get_current_task()]

        def raise_if_released() -> None:
            if own_state.state == "cancelled":  # Dask marks a running task so, but cannot interrupt it
                raise CancelledError

        with checking(raise_if_released):
            return ShardScan(kind, self.rotated, self.depth, self.probes, threads).run(parts)


def _resident_shards(bank: Path, share: Sequence[ShardEntry], code_bytes: int, threads: int) -> list[Shard]:
    """On a worker: its share of a bank, with whatever codes it still holds from earlier scans.

    Shards that have moved to another home are dropped. So are the banks that were used longest ago, if room is short.
    """
    with _shards_lock:
        shards = _shards_by_bank.pop(bank, [])
        if [shard.entry for shard in shards] != share:
            old_shards = {shard.entry.index: shard for shard in shards}
            shards = shards_within(bank, share, MemoryBudget(code_bytes, share, threads))
            for shard in shards:
                if shard.entry.index in old_shards:
                    shard.share_open_files(old_shards[shard.entry.index])
        _shards_by_bank[bank] = shards
        while len(_shards_by_bank) > 1 and _index_bytes_of_all_banks() > code_bytes:
            oldest_bank = next(iter(_shards_by_bank))
            del _shards_by_bank[oldest_bank]
        return shards


def _index_bytes_of_all_banks() -> int:
    return sum(shard.entry.index.bytes for shards in _shards_by_bank.values() for shard in shards)
