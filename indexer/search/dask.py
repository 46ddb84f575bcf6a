"""Scanning codes on a Dask cluster. Each shard has a home on one worker, which keeps its codes between scans."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

from sentsift.arrays import Floats, Ints
from sentsift.indexer.cluster import Cluster, WorkerLostError
from sentsift.indexer.index.entries import IndexSpec
from sentsift.indexer.index.kinds import INDEX_KINDS
from sentsift.indexer.index.open_index import Bitmap
from sentsift.indexer.index.protocol import IndexKind
from sentsift.indexer.index.quantizer import Codes
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.cpu import codes_of_parts, scan_parts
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

Work = Callable[[IndexKind, Sequence[ScopedShard], int], Any]
"""What a worker does with its shards, on so many threads."""

_shards_by_bank: dict[Path, list[Shard]] = {}
"""On a worker: the shards whose home it is. The bank that was used last comes last."""
_shards_lock = threading.Lock()


class DaskScanner:
    reads_only_probes = True

    def serves(self, placement: Placement) -> bool:
        return bool(placement.scheduler)

    def load(self, store: Store) -> None:
        if store.rows:  # any scan makes the workers read their shards
            self.scan(store, Scope(store), np.ones((1, store.coder.width), np.float32), depth=1, probes=None)

    def scan(self, store: Store, scope: Scope, rotated: Floats, depth: int, probes: Ints | None) -> list[TopRows]:
        """Give the same rows as the CPU does. Each shard counts exactly once, or else this raises."""
        tops = [TopRows(depth) for _ in rotated]

        def merge(_: list[int], worker_tops: list[TopRows]) -> None:
            for top, worker_top in with_checkpoints(zip(tops, worker_tops, strict=True)):
                top.raise_floor(worker_top.floor)
                top.add(worker_top.ids, worker_top.scores)

        _ClusterPass(store, scope, partial(scan_parts, rotated, depth, probes), merge).run("Searching")
        for top in with_checkpoints(tops):
            top.merge()
        return tops

    def codes(self, store: Store, scope: Scope, lists: Ints | None) -> Codes:
        codes_by_first_id: dict[int, Codes] = {}

        def keep(first_ids: list[int], codes: list[Codes]) -> None:
            codes_by_first_id.update(zip(first_ids, codes, strict=True))

        _ClusterPass(store, scope, partial(codes_of_parts, lists), keep).run("Fetching codes")
        return np.concatenate([codes_by_first_id[part.shard.first_id] for part in scope.parts])


class _ClusterPass:
    """One pass over a scope, as the client sees it. It notes which shards have answered, and asks again for the others.

    `take` is given the first ids of a worker's shards, and what `work` made of them there.
    """

    def __init__(self, store: Store, scope: Scope, work: Work, take: Callable[[list[int], Any], None]) -> None:
        self._store = store
        self._work = work
        self._take = take
        self._unanswered = {part.shard.first_id: _WantedRows(part.rows, part.bitmap) for part in scope.parts}

    def run(self, description: str) -> None:
        def ask_until_answered() -> None:
            assert self._store.placement.scheduler
            cluster = Cluster.at(self._store.placement.scheduler)
            with progress(description, sum(wanted.rows for wanted in self._unanswered.values())) as advance:
                for attempt in range(1, ATTEMPTS + 1):
                    self._ask_workers(cluster, advance, is_last_attempt=attempt == ATTEMPTS)
                    if not self._unanswered:
                        break

        abandonable(ask_until_answered)  # A call to a scheduler that has gone may wait for many seconds.

    def _ask_workers(self, cluster: Cluster, advance: Advance, is_last_attempt: bool) -> None:
        """Send the unanswered shards to their homes among the present workers, and wait for them all."""
        running = []
        for worker, share in _shares(self._store, cluster.workers()).items():
            task = self._task_for(share)
            if task.wanted:
                running.append((worker, task, cluster.submit(self._store.folder, task, worker)))
        try:
            for worker, task, future in running:
                try:
                    self._take(list(task.wanted), cluster.result(future, worker))
                    advance(sum(self._unanswered.pop(first_id).rows for first_id in task.wanted))
                except WorkerLostError:  # its shards stay unanswered, and get new homes in the next attempt
                    if is_last_attempt:
                        raise
                future.release()  # frees its result on the cluster
        finally:
            for _, _, future in running:
                future.release()  # tells a worker that is still scanning to stop

    def _task_for(self, share: list[ShardEntry]) -> "_ShardsTask":
        first_ids = [entry.first_id for entry in share if entry.first_id in self._unanswered]
        wanted = {first_id: self._unanswered[first_id] for first_id in first_ids}
        return _ShardsTask(self._store.folder, self._store.index.spec, share, wanted, self._work)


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
class _ShardsTask:
    """What one worker is sent for one pass."""

    bank: Path
    index: IndexSpec
    share: list[ShardEntry]
    """All of the bank's shards whose home this worker is."""
    wanted: dict[int, _WantedRows]
    """Those of them that are to be read now, by their first ids."""
    work: Work

    def __call__(self) -> Any:
        from distributed import get_worker

        worker = get_worker()
        threads = worker.state.nthreads
        memory_limit = worker.memory_manager.memory_limit
        code_bytes = int(CODES_SHARE_OF_MEMORY * memory_limit) if memory_limit else UNLIMITED_BYTES
        shards = _resident_shards(self.bank, self.share, code_bytes, threads)
        parts = [ScopedShard(shard, *self.wanted[shard.first_id]) for shard in shards if shard.first_id in self.wanted]
        for part in parts:
            part.shard.close_rewritten_files()
        kind = INDEX_KINDS[self.index.name](self.bank, self.index)
        own_state = worker.state.tasks[worker.get_current_task()]

        def raise_if_released() -> None:
            if own_state.state == "cancelled":  # Dask marks a running task so, but cannot interrupt it
                raise CancelledError

        with checking(raise_if_released):
            return self.work(kind, parts, threads)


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
