"""One pass over the bank for some queries, merging each shard's best rows as they come.

A scan returns every row that scores above the `depth`-th best, and none that ties with it. FAISS orders
ties as it pleases, so this is what makes a result independent of shards and threads.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import faiss
import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, narrowed
from sentsift.indexer.codes import single_threaded
from sentsift.indexer.scope import Part, Scope
from sentsift.indexer.store import Store
from sentsift.parallel import cores, in_parallel
from sentsift.progress import progress

SHARE_SLACK = 3
"""A shard is first asked for this many times its share of the depth, and again if that proves too few."""
MIN_SHARD_DEPTH = 4096
BATCH_QUERIES = 256


class Scanned:
    """One query's rows that score above `floor`, in no order."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.floor = -np.inf
        self.ids, self.scores = NO_IDS, np.empty(0, np.float32)
        self._waiting: list[tuple[Ints, Floats]] = []
        self._waiting_rows = 0

    @classmethod
    def of(cls, ids: Ints, scores: Floats, depth: int) -> "Scanned":
        """From rows among which are the `depth` best."""
        scanned = cls(depth)
        scanned.add(ids, scores)
        scanned.merge()
        return scanned

    def add(self, ids: Ints, scores: Floats) -> None:
        keep = np.flatnonzero(scores > self.floor)
        self._waiting.append((ids[keep], scores[keep]))
        self._waiting_rows += len(keep)
        if self._waiting_rows >= self.depth:
            self.merge()

    def merge(self) -> None:
        ids, scores = map(np.concatenate, zip((self.ids, self.scores), *self._waiting, strict=True))
        if len(scores) >= self.depth:
            self.floor = max(self.floor, np.partition(scores, -self.depth)[-self.depth])
        keep = scores > self.floor
        self.ids, self.scores, self._waiting, self._waiting_rows = narrowed(ids[keep]), scores[keep], [], 0


def scan_exactly(store: Store, scope: Scope, queries: Floats, depth: int) -> list[Scanned]:
    """Encode every row again and score it."""
    found = [Scanned(depth) for _ in queries]
    with progress("Searching exactly", scope.rows) as advance:
        for ids, scores in in_parallel(lambda ids: (ids, queries @ store.vectors(ids).T), scope.batches()):
            for best, row in zip(found, scores, strict=True):
                best.add(ids, row)
            advance(len(ids))
    for best in found:
        best.merge()
    return found


@dataclass(frozen=True)
class _Visit:
    part: Part
    queries: Ints
    depth: int
    ceilings: Floats
    """For each query, the score above which an earlier visit has already given all rows."""


def scan_codes(scope: Scope, queries: Floats, depth: int) -> list[Scanned]:
    """Score every row's code with FAISS."""
    found = [Scanned(depth) for _ in queries]
    # Queries share a pass over a shard, unless that would leave cores idle.
    size = min(BATCH_QUERIES, -(-len(queries) // cores()))
    if len(scope.parts) >= 4 * cores():
        size = BATCH_QUERIES
    visits = [
        _Visit(part, batch, min(depth, share), np.full(len(batch), np.inf))
        for part in scope.parts
        for share in [max(MIN_SHARD_DEPTH, SHARE_SLACK * depth * part.rows // scope.rows)]
        for batch in np.split(np.arange(len(queries)), range(size, len(queries), size))
    ]
    while visits:
        tails = list(_visit_all(visits, queries, found))
        for best in found:
            best.merge()
        floors = np.array([best.floor for best in found])
        visits = [
            _Visit(visit.part, visit.queries[short], depth, tail[short])
            for visit, tail in zip(visits, tails, strict=True)
            if (short := tail > floors[visit.queries]).any()
        ]
    return found


def _visit_all(visits: list[_Visit], queries: Floats, found: list[Scanned]) -> Iterator[Floats]:
    """Merge the visits' rows into `found`. Give, for each, the scores at which its lists were cut off."""

    def search(visit: _Visit) -> tuple[Floats, Ints]:
        single_threaded()
        part = visit.part
        selector = None if part.bitmap is None else faiss.SearchParameters(sel=faiss.IDSelectorBitmap(part.bitmap))
        scores, rows = part.shard.index.search(queries[visit.queries], min(visit.depth, part.rows), params=selector)
        return scores, rows + part.shard.first_id

    with progress("Searching", sum(len(visit.queries) * visit.part.rows for visit in visits), " pairs") as advance:
        for visit, (scores, ids) in zip(visits, in_parallel(search, visits), strict=True):
            tails = scores[:, -1].copy() if visit.depth < visit.part.rows else np.full(len(scores), -np.inf)
            for row, query in enumerate(visit.queries):
                best = found[query]
                if visit.depth == best.depth:
                    best.floor = max(best.floor, tails[row])
                new = (scores[row] > tails[row]) & (scores[row] <= visit.ceilings[row])
                best.add(ids[row][new], scores[row][new])
            advance(len(visit.queries) * visit.part.rows)
            yield tails
