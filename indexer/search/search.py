"""Each query's nearest rows by cosine: scan the codes for candidates, and then score those exactly."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import faiss
import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, best_first, narrowed, run_starts, slices
from sentsift.indexer.index.faiss_runtime import briefly_single_threaded, single_threaded
from sentsift.indexer.index.protocol import Prober
from sentsift.indexer.search.exact import scan_exactly
from sentsift.indexer.search.region import Region
from sentsift.indexer.search.scanners import scanner_for
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.top_rows import TopRows
from sentsift.indexer.search.widening import scan_widening
from sentsift.indexer.storage.row_cache import RowPositions
from sentsift.indexer.storage.shard import ENCODE_ROWS
from sentsift.indexer.storage.store import Store
from sentsift.parallel import checkpoint, in_parallel, with_checkpoints
from sentsift.progress import progress

MARGIN = 2.2
"""A row is a candidate for the k best if its scan score is within this many standard errors of the k-th best.

That takes more candidates where rows lie densely, as in a larger bank, and so holds the recall steady.
"""
EXACT_MARGIN = 1e-5
"""The margin of an exact scan, which needs one because a matrix product's rounding depends on its shape."""
MAX_DEEPENING = 4
"""A scan that ends inside the margin is repeated deeper, up to this many times the first guess at its depth."""
MIN_CANDIDATES_PER_ROW = 1.3
RARITY_POWER = 0.25
"""The first guess at the candidates for each wanted row is this minimum times the rows' rarity to this power.

Both numbers are empirical. A guess that is too low costs another scan, and one that is too high a slower scan.
"""
HALVED_POWER = 1.7
"""With halved codes, the candidates for each wanted row are about those of whole codes to this power."""
SPARE_DEPTH = 200
CHEAP_DEPTH_SHARE = 1 / 64
"""Keeping up to this share of the rows that are scanned costs less than scanning them again would."""


class Hits(NamedTuple):
    """Rows by falling score, and by rising id among equals."""

    ids: Ints
    scores: Floats

    @classmethod
    def best(cls, ids: Ints, scores: Floats, count: int) -> "Hits":
        """The `count` best of these rows, in order."""
        positions = _best_positions(ids, scores, count)
        return cls(ids[positions], scores[positions])


class Search:
    """A search that can be asked for more rows again and again, and reuses its scans and scores when it is.

    Args:
        store: The bank.
        scope: The rows that may be returned.
        queries: Unit vectors, as (queries, dimensions).
        exact: Score every row by its true vector, and use no codes.
        sentences: Whether each query is one sentence, and not an average. An inverted index was tuned for such
            queries in the whole bank, and knows at once which lists they need. Any other search goes in waves.
        prober: What picks those lists, in place of the index's own. Tuning tries its rules with it.
        all_lists: Skip no list. Tuning finds the true neighbours so.
    """

    def __init__(
        self,
        store: Store,
        scope: Scope,
        queries: Floats,
        exact: bool = False,
        sentences: bool = False,
        prober: Prober | None = None,
        all_lists: bool = False,
    ) -> None:
        self._store = store
        self._scope = scope
        self._queries = np.ascontiguousarray(queries, np.float32)
        self._exact = exact
        self._all_lists = all_lists
        self._margin = EXACT_MARGIN if exact else MARGIN * store.coder.noise
        self._prober = None
        if sentences and not exact and scope.rows == store.rows:
            self._prober = prober or store.index.prober()
        self._is_probing = [self._prober is not None] * len(queries)
        """For each query, whether the prober picks the lists of its next scan."""
        self._scans = [TopRows(depth=0) for _ in queries]
        self._scored = [_ScoredRows() for _ in queries]

    def best(self, counts: Ints) -> list[Hits]:
        """Each query's best rows by exact score: its count of them, or all that are in the scope."""
        counts = np.minimum(counts, self._scope.rows)
        candidates = self._candidates(counts)
        new_ids = [self._scored[query].missing(candidates[query]) for query in with_checkpoints(range(len(counts)))]
        del candidates  # they are many, and scoring is when most memory is in use
        new_scores = cosines(self._queries, new_ids, self._store.vectors)
        hits = []
        for query, scored in with_checkpoints(enumerate(self._scored)):
            scored.add(new_ids[query], new_scores[query])
            hits.append(scored.best(counts[query]))
        return hits

    def roughly(self, counts: Ints) -> list[Hits]:
        """Like `best`, but by scan score. The scan is made deep enough to give `best` about half of each count.

        A selection calls this to estimate how many rows it needs, and asks for twice as many as it expects to. So
        `best` is usually asked for about half of the count next, and can then use the same scan. In a large region, the
        scan serves the whole count.
        """
        counts = np.minimum(counts, self._scope.rows)
        while True:
            too_shallow = [query for query, scan in enumerate(self._scans) if len(scan.ids) < counts[query]]
            if not too_shallow:
                break
            self._scan_deeper({query: self._rough_depth(counts[query]) for query in too_shallow}, counts / 2)
        scans = with_checkpoints(self._scans)
        return [Hits.best(scan.ids, scan.scores, count) for scan, count in zip(scans, counts, strict=True)]

    def _rough_depth(self, count: int) -> int:
        depth = max(self._guess_depth(count / 2), 2 * count)
        if isinstance(self._scope, Region):  # In a large one, a scan that serves the whole count is hardly slower.
            return max(depth, min(self._guess_depth(count), int(CHEAP_DEPTH_SHARE * self._scope.rows)))
        return depth

    def _candidates(self, counts: Ints) -> list[Ints]:
        """Each query's rows within the margin of its count-th best. This scans deeper wherever it must."""
        candidates = [NO_IDS] * len(counts)
        unsettled = np.flatnonzero(counts).tolist()
        while unsettled:
            depths = {}
            for query in with_checkpoints(unsettled):
                ids = self._within_margin(self._scans[query], counts[query])
                if ids is None:
                    depths[query] = self._guess_depth(counts[query])
                else:
                    candidates[query] = ids
            self._scan_deeper(depths, counts)
            unsettled = list(depths)
        return candidates

    def _within_margin(self, scan: TopRows, count: int) -> Ints | None:
        """The scan's rows within the margin of its count-th best, or None if the scan must go deeper to tell."""
        if len(scan.ids) < count:
            return None
        lowest_score = np.partition(scan.scores, -count)[-count] - self._margin
        reaches_below_margin = scan.floor < lowest_score
        is_deep_enough = not self._exact and scan.depth >= MAX_DEEPENING * self._guess_depth(count)
        if reaches_below_margin or is_deep_enough:
            ids: Ints = scan.ids[scan.scores >= lowest_score]
            return ids
        return None

    def _guess_depth(self, count: float) -> int:
        """How many rows may lie within the margin of the `count` best. Rarer rows have more rivals."""
        rarity = self._scope.rivals / count
        by_power = MIN_CANDIDATES_PER_ROW * rarity**RARITY_POWER
        by_logarithm = MIN_CANDIDATES_PER_ROW + math.log(rarity)  # caps the guess for the very rarest rows
        candidates_per_row = min(by_power, by_logarithm)
        if self._store.coder.halved and not self._exact:
            candidates_per_row **= HALVED_POWER
        return int(count * candidates_per_row) + SPARE_DEPTH

    def _scan_deeper(self, wanted_depths: dict[int, int], counts: Ints | Floats) -> None:
        """Scan again for these queries: to the wanted depth, and at least twice as deep as before."""
        passes: dict[tuple[int, bool], dict[int, int]] = defaultdict(dict)
        for query, wanted_depth in with_checkpoints(wanted_depths.items()):
            depth = int(max(wanted_depth, 2 * self._scans[query].depth))
            # Depths within a factor of four share a pass. An exact pass encodes the whole bank, so all share that.
            depth_class = 0 if self._exact else depth.bit_length() // 2
            passes[depth_class, self._is_probing[query]][query] = depth
        for (_, is_probing), depths in passes.items():
            queries = list(depths)
            neighbours = counts[queries].max() if is_probing else None
            scans = self._one_pass(self._queries[queries], list(depths.values()), neighbours)
            for query, scan in zip(queries, scans, strict=True):
                self._scans[query] = scan
                if len(scan.ids) < 2 * counts[query]:  # its lists are used up
                    self._is_probing[query] = False

    def _one_pass(self, vectors: Floats, depths: list[int], neighbours: float | None) -> list[TopRows]:
        """Scan the scope once. Given the `neighbours` that the queries want, the prober may pick their lists."""
        store = self._store
        if self._exact:
            return scan_exactly(store, self._scope, vectors, depths)
        with briefly_single_threaded():
            rotated = store.coder.rotate(vectors)
        # FAISS would find nothing for a zero vector. All rows are equally near to it, so any direction will do.
        rotated[~rotated.any(axis=1)] = store.coder.width**-0.5
        if isinstance(self._scope, Region):
            return self._scope.scan(rotated, max(depths))
        probes = None
        if self._prober is not None and neighbours is not None:
            probes = self._prober(rotated, neighbours)
        if probes is None and not self._all_lists:
            return scan_widening(store, self._scope, rotated, max(depths)).tops
        return scanner_for(store).scan(store, self._scope, rotated, max(depths), probes)


class _ScoredRows:
    """The rows that one query has scored exactly so far."""

    def __init__(self) -> None:
        self._ids = NO_IDS
        self._scores: Floats = np.empty(0, np.float32)

    def missing(self, ids: Ints) -> Ints:
        """Those of the ids that have not been scored."""
        if not len(self._ids):
            return ids
        # Not kept between calls: most searches ask once, and it would more than double what a large one holds.
        return RowPositions(self._ids).missing(ids)

    def add(self, ids: Ints, scores: Floats) -> None:
        self._ids = np.append(self._ids, ids)
        self._scores = np.append(self._scores, scores)

    def best(self, count: int) -> Hits:
        """The best rows. They are moved to the front, so that the result is a view and not a second copy."""
        best = _best_positions(self._ids, self._scores, count)
        is_rest = np.ones(len(self._ids), bool)
        is_rest[best] = False
        order = np.concatenate([best, np.flatnonzero(is_rest)])
        self._ids = narrowed(self._ids[order])
        self._scores = self._scores[order]
        return Hits(self._ids[:count], self._scores[:count])


def cosines(
    queries: Floats, id_lists: list[Ints], vectors_of: Callable[[Ints], Floats], batch: int = ENCODE_ROWS
) -> list[Floats]:
    """Score each query with its own list of rows. A row that is in several lists is encoded once.

    Args:
        queries: Unit vectors, as (queries, dimensions).
        id_lists: For each query, the ids to score.
        vectors_of: From ids to their unit vectors, as float32 (rows, dimensions).
        batch: How many distinct rows are encoded at once.

    Returns:
        For each query, the scores in the order of its ids.
    """
    queries = np.ascontiguousarray(queries, np.float32)
    list_ends = np.cumsum([len(ids) for ids in id_lists])
    # Each entry of each list is a pair of a query and a row. Sorting the pairs by id puts those of one row together.
    pair_ids = np.concatenate([narrowed(ids) for ids in with_checkpoints(id_lists)])
    unsorted_positions = narrowed(np.argsort(pair_ids))
    checkpoint()
    pair_ids.sort()
    row_bounds = np.append(np.flatnonzero(run_starts(pair_ids)), len(pair_ids))
    distinct_rows = len(row_bounds) - 1
    scores = np.empty(len(pair_ids), np.float32)

    def score_rows(rows: slice) -> int:
        single_threaded()
        vectors = vectors_of(pair_ids[row_bounds[rows]].astype(np.int64))
        pairs = slice(row_bounds[rows.start], row_bounds[rows.stop])
        query_of_pair = np.searchsorted(list_ends, unsorted_positions[pairs], "right")
        vector_of_pair = np.cumsum(run_starts(pair_ids[pairs])) - 1
        scores[unsorted_positions[pairs]] = _dot_pairs(queries, query_of_pair, vectors, vector_of_pair)
        return len(vectors)

    with progress("Scoring candidates", distinct_rows) as advance:
        for scored_rows in in_parallel(score_rows, slices(distinct_rows, batch)):
            advance(scored_rows)
    return np.split(scores, list_ends[:-1])


def _best_positions(ids: Ints, scores: Floats, count: int) -> Ints:
    """The positions of the `count` best rows, in the order of `Hits`."""
    if count <= 0 or count >= len(ids):
        return best_first(ids, scores)[:count]
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[best_first(ids[contenders], scores[contenders])[:count]]


def _dot_pairs(left: Floats, left_rows: Ints, right: Floats, right_rows: Ints) -> Floats:
    """`left[i] @ right[j]` for each pair. Unlike a matrix product's, its last digits do not depend on other pairs."""
    products = np.empty(len(left_rows), np.float32)
    pointers = [faiss.swig_ptr(array) for array in (left, left_rows, right, right_rows, products)]
    faiss.pairwise_indexed_inner_product(left.shape[1], len(products), *pointers)
    return products
