"""Scanning shards for one query at a time, which asks each shard only for the rows that beat its best so far.

After the first shards those are few, and FAISS need not rank them. That is most of the work in a deep scan.
"""

import threading
from collections.abc import Sequence

from sentsift.arrays import Floats, Ints, slices
from sentsift.indexer.index.faiss_runtime import single_threaded
from sentsift.indexer.index.protocol import IndexKind
from sentsift.indexer.search.scope import ScopedShard
from sentsift.indexer.search.top_rows import TopRows
from sentsift.parallel import in_parallel, with_checkpoints
from sentsift.progress import progress

RUNS_PER_THREAD = 16
"""Threads take shards in runs, since a search of a few lists is hardly longer than handing it to a thread."""


def scan_above_floors(
    kind: IndexKind, parts: Sequence[ScopedShard], rotated: Floats, depth: int, probes: Ints | None, threads: int
) -> list[TopRows]:
    """Scan as `Scanner.scan` does. How far a floor has risen when a thread reads it changes only the time taken."""
    tops = [TopRows(depth) for _ in rotated]
    own_lists = [None] * len(rotated) if probes is None else [lists[lists >= 0] for lists in probes]
    adding = threading.Lock()

    def search(part: ScopedShard) -> None:
        index = part.shard.index(kind)
        for query, lists, top in with_checkpoints(zip(rotated, own_lists, tops, strict=True)):
            scores, rows = index.search_one(query, depth, top.floor, lists, part.bitmap)
            with adding:
                top.add(rows + part.shard.first_id, scores)

    def search_run(run: slice) -> int:
        single_threaded()
        for part in parts[run]:
            with part.shard.slot():
                search(part)
        return len(rotated) * sum(part.rows for part in parts[run])

    runs = slices(len(parts), 1 + len(parts) // (RUNS_PER_THREAD * threads))
    with progress("Searching", len(rotated) * sum(part.rows for part in parts), " pairs") as advance:
        for pairs in in_parallel(search_run, runs, threads):
            advance(pairs)
    for top in with_checkpoints(tops):
        top.merge()
    return tops
