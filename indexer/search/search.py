"""Each query's nearest rows by cosine: scan for candidates, then score those exactly."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import faiss
import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, best_first, changes, narrowed, slices
from sentsift.indexer.index.quantizer import single_threaded
from sentsift.indexer.search.cpu import Scanned, scan_codes, scan_exactly
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.shard import ENCODE_ROWS
from sentsift.indexer.storage.store import Store
from sentsift.parallel import in_parallel
from sentsift.progress import progress

MARGIN = 2.2
"""A row is a candidate if it scans within this many standard errors of the k-th best.

That takes more candidates where rows lie densely, as in a larger bank, and so holds recall steady.
"""
DEEPEST = 4
"""A scan that ends inside the margin is repeated deeper, up to this many times the first guess."""
HALVED_RIVALS = 1.7
"""With halved codes, the candidates for each row are about those of whole codes to this power."""
ROUNDING = 1e-5
"""The margin of an exact scan, since a matrix product rounds differently by its shape."""


class Hits(NamedTuple):
    """Rows by falling score, and by id among equals."""

    ids: Ints
    scores: Floats

    @classmethod
    def best(cls, ids: Ints, scores: Floats, count: int) -> "Hits":
        places = _best_places(ids, scores, count)
        return cls(ids[places], scores[places])


class Search:
    """A search for unit queries (queries, dimensions) that reuses its work when asked to go deeper.

    Queries that are single `sentences` read only some lists of an inverted index. Those were tuned for the whole bank,
    so in a narrower scope they read all, as averages do.
    """

    def __init__(
        self, store: Store, scope: Scope, queries: Floats, exact: bool = False, sentences: bool = False
    ) -> None:
        self._store, self._scope, self._exact = store, scope, exact
        self._queries = np.ascontiguousarray(queries, np.float32)
        self._margin = ROUNDING if exact else MARGIN * store.coder.noise
        self._lists = store.lists if sentences and not exact and scope.rows == store.rows else None
        self._probing = np.full(len(queries), self._lists is not None)
        self._scans = [Scanned(0)] * len(queries)
        self._scored = [(NO_IDS, np.empty(0, np.float32))] * len(queries)

    def best(self, counts: Ints) -> list[Hits]:
        """Give each query its count of rows, or all that are in scope."""
        counts = np.minimum(counts, self._scope.rows)
        fresh = [
            ids[np.isin(ids, scored, assume_unique=True, invert=True)] if len(scored) else ids
            for ids, (scored, _) in zip(self._candidates(counts), self._scored, strict=True)
        ]
        scores = cosines(self._queries, fresh, self._store.vectors)
        return [self._best(query, fresh[query], scores[query], count) for query, count in enumerate(counts)]

    def roughly(self, counts: Ints) -> list[Hits]:
        """Like `best`, but by scan score. A scan that is deep enough for this serves about half the count exactly."""
        counts = np.minimum(counts, self._scope.rows)
        while short := [query for query, scan in enumerate(self._scans) if len(scan.ids) < counts[query]]:
            self._scan({query: max(self._depth(counts[query] / 2), 2 * counts[query]) for query in short}, counts / 2)
        return [Hits.best(scan.ids, scan.scores, count) for scan, count in zip(self._scans, counts, strict=True)]

    def _best(self, query: int, fresh: Ints, fresh_scores: Floats, count: int) -> Hits:
        """Add to what a query has scored, and put its best in front, so that the answer is no second copy."""
        ids, scores = np.append(self._scored[query][0], fresh), np.append(self._scored[query][1], fresh_scores)
        best, rest = _best_places(ids, scores, count), np.ones(len(ids), bool)
        rest[best] = False
        order = np.concatenate([best, np.flatnonzero(rest)])
        ids, scores = self._scored[query] = narrowed(ids[order]), scores[order]
        return Hits(ids[:count], scores[:count])

    def _candidates(self, counts: Ints) -> list[Ints]:
        """Each query's rows within the margin, scanning deeper where that is needed."""
        found = dict.fromkeys(np.flatnonzero(counts == 0).tolist(), NO_IDS)
        while len(found) < len(counts):
            depths = {}
            for query in sorted(set(range(len(counts))) - set(found)):
                count, scan = counts[query], self._scans[query]
                depths[query] = self._depth(count)
                if len(scan.ids) >= count:
                    cut = np.partition(scan.scores, -count)[-count] - self._margin
                    if scan.floor < cut or (scan.depth >= DEEPEST * depths[query] and not self._exact):
                        found[query] = scan.ids[scan.scores >= cut]
                        del depths[query]
            self._scan(depths, counts)
        return [found[query] for query in range(len(counts))]

    def _depth(self, count: float) -> int:
        """A guess at the candidates for a count of rows. The rarer they are in the bank, the more rivals they have."""
        rarity = self._scope.rows / count
        rivals = min(1.3 * rarity**0.25, 1.3 + math.log(rarity))
        return int(count * rivals ** (HALVED_RIVALS if self._store.coder.halved and not self._exact else 1)) + 200

    def _scan(self, depths: dict[int, int], counts: Ints | Floats) -> None:
        """Scan for these queries, at least twice as deep as before. Like depths share a pass.

        An exact pass encodes the whole bank, so all depths share it.
        """
        passes: dict[tuple[int, bool], dict[int, int]] = defaultdict(dict)
        for query, wanted in depths.items():
            depth = int(max(wanted, 2 * self._scans[query].depth))
            passes[0 if self._exact else depth.bit_length() // 2, self._probing[query]][query] = depth
        for (_, probing), group in passes.items():
            vectors, lists = self._queries[asked := list(group)], None
            if self._lists and probing:
                lists = self._lists.probed(self._store.coder.rotate(vectors), counts[asked].max())
            for query, scan in zip(asked, self._pass(vectors, list(group.values()), lists), strict=True):
                self._scans[query] = scan
                self._probing[query] &= len(scan.ids) >= 2 * counts[query]  # or else its lists are used up

    def _pass(self, vectors: Floats, depths: list[int], lists: Ints | None) -> list[Scanned]:
        store, scope, depth = self._store, self._scope, max(depths)
        if self._exact:
            return scan_exactly(store, scope, vectors, depths)
        vectors = store.coder.rotate(vectors)
        if store.placement.scheduler:
            from sentsift.indexer.search.dask import scan_on_workers

            return scan_on_workers(store, scope, vectors, depth, lists)
        if store.placement.devices:
            from sentsift.indexer.search.gpu.faiss_lists import scan_on_gpus

            return scan_on_gpus(store, scope, vectors, depth, lists)
        return scan_codes(scope.parts, vectors, depth, lists)


def cosines(
    queries: Floats, lists: list[Ints], vectors_of: Callable[[Ints], Floats], batch: int = ENCODE_ROWS
) -> list[Floats]:
    """Score each query's list of rows, encoding each distinct row once."""
    queries, ends = np.ascontiguousarray(queries, np.float32), np.cumsum(list(map(len, lists)))
    ids = np.concatenate([narrowed(ids) for ids in lists])
    order = narrowed(np.argsort(ids))
    ids.sort()
    bounds = np.append(np.flatnonzero(changes(ids)), len(ids))
    scores = np.empty(len(ids), np.float32)

    def score(rows: slice) -> int:
        single_threaded()
        pairs = slice(bounds[rows.start], bounds[rows.stop])
        vectors, query = vectors_of(ids[bounds[rows]].astype(np.int64)), np.searchsorted(ends, order[pairs], "right")
        scores[order[pairs]] = _dot_pairs(queries, query, vectors, np.cumsum(changes(ids[pairs])) - 1)
        return len(vectors)

    with progress("Scoring candidates", len(bounds) - 1) as advance:
        for done in in_parallel(score, slices(len(bounds) - 1, batch)):
            advance(done)
    return np.split(scores, ends[:-1])


def _best_places(ids: Ints, scores: Floats, count: int) -> Ints:
    if not len(ids) > count > 0:
        return best_first(ids, scores)[:count]
    near = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return near[best_first(ids[near], scores[near])[:count]]


def _dot_pairs(left: Floats, left_rows: Ints, right: Floats, right_rows: Ints) -> Floats:
    """Unlike a matrix product, this gives a pair the same last digit whatever is beside it."""
    products = np.empty(len(left_rows), np.float32)
    arrays = map(faiss.swig_ptr, (left, left_rows, right, right_rows, products))
    faiss.pairwise_indexed_inner_product(left.shape[1], len(products), *arrays)
    return products
