"""A scan on a cluster. Each shard has a home on one worker, which keeps its codes from one scan to the next."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray

from sentsift.arrays import Floats, Ints
from sentsift.indexer.cluster import Cluster, WorkerLostError
from sentsift.indexer.search.cpu import Scanned, scan_codes
from sentsift.indexer.search.placement import Budget
from sentsift.indexer.search.scope import Part, Scope
from sentsift.indexer.storage.manifest import ShardEntry
from sentsift.indexer.storage.shard import Shard
from sentsift.indexer.storage.store import Store
from sentsift.progress import progress

ATTEMPTS = 4
WORKER_SHARE = 0.5
"""Of a worker's memory limit, for codes. Dask pauses a worker at 0.8."""


def scan_on_workers(store: Store, scope: Scope, queries: Floats, depth: int, lists: Ints | None) -> list[Scanned]:
    """The result is that of `scan_codes`. Each row of the scope counts once, or else this raises."""
    cluster, found = Cluster.at(store.placement.scheduler or ""), [Scanned(depth) for _ in queries]
    left = {part.shard.first_id: (part.rows, part.bitmap) for part in scope.parts}
    names = tuple(shard.entry.index.name for shard in store.shards)
    with progress("Searching", len(queries) * scope.rows, " pairs") as advance:
        for attempt in range(ATTEMPTS):
            running = []
            for worker, places in homes(names, tuple(cluster.workers())).items():
                share = [store.shards[place].entry.model_copy(update={"vector_sum": []}) for place in places]
                if parts := {shard.first_id: left[shard.first_id] for shard in share if shard.first_id in left}:
                    task = _Task(store.folder, share, parts, queries, depth, lists)
                    running.append((worker, parts, cluster.submit(store.folder, task, worker)))
            while running:
                worker, parts, future = running.pop()
                try:
                    scans = cluster.result(future, worker)
                except WorkerLostError:
                    if attempt == ATTEMPTS - 1:
                        raise
                    continue
                for best, scan in zip(found, scans, strict=True):
                    best.floor = max(best.floor, scan.floor)
                    best.add(scan.ids, scan.scores)
                advance(len(queries) * sum(left.pop(first_id)[0] for first_id in parts))
            if not left:
                break
    for best in found:
        best.merge()
    return found


@lru_cache(8)
def homes(shards: tuple[str, ...], workers: tuple[str, ...]) -> dict[str, list[int]]:
    """Each worker's shards, by their places.

    A shard goes to the worker with which it hashes highest, among those with room. So every client finds the same
    homes, and few shards move when a worker comes or goes.
    """
    shares: dict[str, list[int]] = defaultdict(list)
    room = -(-len(shards) // len(workers))
    for place, shard in enumerate(shards):
        free = (worker for worker in workers if len(shares[worker]) < room)
        shares[max(free, key=lambda worker: xxhash.xxh3_64_intdigest(f"{shard} {worker}".encode()))].append(place)
    return dict(shares)


@dataclass(frozen=True)
class _Task:
    bank: Path
    share: list[ShardEntry]
    """All shards of the bank whose home this worker is."""
    parts: dict[int, tuple[int, NDArray[np.uint8] | None]]
    queries: Floats
    depth: int
    lists: Ints | None

    def __call__(self) -> list[Scanned]:
        from distributed import get_worker

        worker = get_worker()
        threads, limit = worker.state.nthreads, worker.memory_manager.memory_limit
        shards = _at_home(self.bank, self.share, int(WORKER_SHARE * limit) if limit else 1 << 62, threads)
        parts = [Part(shard, *self.parts[shard.first_id]) for shard in shards if shard.first_id in self.parts]
        return scan_codes(parts, self.queries, self.depth, self.lists, threads)


def _at_home(bank: Path, share: Sequence[ShardEntry], room: int, threads: int) -> list[Shard]:
    """Shards that have moved away are dropped, and to make room, so are the banks that were used longest ago."""
    with _lock:
        shards = _held.pop(bank, [])
        if [shard.entry for shard in shards] != share:
            budget, known = Budget(room, share, threads), {shard.entry.index: shard for shard in shards}
            shards = [Shard(bank, entry, budget, place) for place, entry in enumerate(share)]
            for shard in shards:
                shard.take_over(known.get(shard.entry.index, shard))
        _held[bank] = shards
        while len(_held) > 1 and sum(shard.entry.index.bytes for own in _held.values() for shard in own) > room:
            del _held[next(iter(_held))]
        return shards


_lock = threading.Lock()
_held: dict[Path, list[Shard]] = {}
