"""One pass over the bank for some queries, merging each shard's best rows as they come.

A scan returns every row that scores above the `depth`-th best, and none that ties with it. FAISS orders
ties as it pleases, so this is what makes a result independent of shards and threads.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import faiss
import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, narrowed
from sentsift.indexer.index.quantizer import search_lists, single_threaded
from sentsift.indexer.search.scope import Part, Scope
from sentsift.indexer.storage.store import Store
from sentsift.parallel import cores, in_parallel
from sentsift.progress import progress

SHARE_SLACK = 3
"""A shard is first asked for this many times its share of the depth, and again if that proves too few."""
MIN_SHARD_DEPTH = 4096
BATCH_QUERIES = 256
MIN_PROBED_DEPTH = 512
"""With lists, the scan is so short that keeping the best rows is a large part of it."""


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


def scan_exactly(store: Store, scope: Scope, queries: Floats, depths: list[int]) -> list[Scanned]:
    """Encode every row again and score it. Each query keeps its own depth."""
    found = [Scanned(depth) for depth in depths]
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


def scan_codes(
    parts: Sequence[Part], queries: Floats, depth: int, lists: Ints | None = None, threads: int | None = None
) -> list[Scanned]:
    """Score every row's code with FAISS, or only those in each query's `lists`."""
    found, threads, rows = [Scanned(depth) for _ in queries], threads or cores(), sum(part.rows for part in parts)
    # Queries share a pass over a shard, unless that would leave cores idle.
    size = min(BATCH_QUERIES, -(-len(queries) // threads)) if len(parts) < 4 * threads else BATCH_QUERIES
    least = MIN_SHARD_DEPTH if lists is None else MIN_PROBED_DEPTH
    visits = [
        _Visit(
            part, batch, min(depth, max(least, SHARE_SLACK * depth * part.rows // rows)), np.full(len(batch), np.inf)
        )
        for part in parts
        for batch in np.split(np.arange(len(queries)), range(size, len(queries), size))
    ]
    while visits:
        results = _visit_all(visits, queries, lists, threads)
        tails = [_gather(visit, *result, found) for visit, result in zip(visits, results, strict=True)]
        for best in found:
            best.merge()
        floors = np.array([best.floor for best in found])
        visits = [
            _Visit(visit.part, visit.queries[short], depth, tail[short])
            for visit, tail in zip(visits, tails, strict=True)
            if (short := tail > floors[visit.queries]).any()
        ]
    return found


def _visit_all(
    visits: list[_Visit], queries: Floats, lists: Ints | None, threads: int
) -> Iterator[tuple[Floats, Ints]]:
    """A shard that streams is read once for all its visits, and by a spare thread while the others scan."""

    def search(own: list[_Visit]) -> list[tuple[Floats, Ints]]:
        single_threaded()
        with own[0].part.shard.slot():
            index = own[0].part.shard.index
            found = [_search(index, visit, queries, lists) for visit in own]
            del index
        advance(sum(len(visit.queries) * visit.part.rows for visit in own))
        return found

    runs = groupby(visits, lambda visit: id(visit.part if visit.part.shard.streams else visit))
    threads += any(visit.part.shard.streams for visit in visits)
    with progress("Searching", sum(len(visit.queries) * visit.part.rows for visit in visits), " pairs") as advance:
        yield from chain.from_iterable(in_parallel(search, (list(own) for _, own in runs), threads))


def _search(index: Any, visit: _Visit, queries: Floats, lists: Ints | None) -> tuple[Floats, Ints]:
    part, asked, inner = visit.part, queries[visit.queries], index
    depth, selector = min(visit.depth, part.rows), None if part.bitmap is None else faiss.IDSelectorBitmap(part.bitmap)
    if isinstance(inner, faiss.IndexIVF):
        own = np.tile(np.arange(inner.nlist), (len(asked), 1)) if lists is None else lists[visit.queries]
        scores, rows = search_lists(inner, asked, depth, own, selector)
    else:
        scores, rows = index.search(asked, depth, params=selector and faiss.SearchParameters(sel=selector))
    return scores, rows + part.shard.first_id


def _gather(visit: _Visit, scores: Floats, ids: Ints, found: list[Scanned]) -> Floats:
    """Merge a visit's rows into `found`. Give the scores at which its lists were cut off."""
    tails = scores[:, -1].copy() if visit.depth < visit.part.rows else np.full(len(scores), -np.inf)
    floors = np.array([found[query].floor for query in visit.queries.tolist()])
    # Scores fall along a row, so what is new is one run of it.
    starts = (scores > visit.ceilings[:, None]).sum(axis=1)
    stops = (scores > np.maximum(tails, floors)[:, None]).sum(axis=1)
    for row in np.flatnonzero((starts < stops) | (tails > floors)).tolist():
        best, new = found[visit.queries[row]], slice(starts[row], stops[row])
        if visit.depth == best.depth:
            best.floor = max(best.floor, tails[row])
        best.add(ids[row, new], scores[row, new])
    return tails
