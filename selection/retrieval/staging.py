"""Which region of a large bank a mode's queries are confined to, so that each of them need not scan it all."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sentsift.arrays import Ints, unit
from sentsift.indexer.search.region import Region, region_around
from sentsift.indexer.search.scope import Scope
from sentsift.selection.modes.queries import Queries
from sentsift.selection.rows import Rows

SIZE_FACTOR = 0.7
"""A region has this many times the geometric mean of the scope's rows and the candidates that are wanted..."""
FEWEST_CANDIDATES = 20_000
"""...counting at least so many. That makes 100,000 rows of a million, and a million of 100 million."""
MOST_ROWS = 4_000_000
"""This bounds the memory for its codes."""
ROWS_PER_CANDIDATE = 5
"""The least that is of use. A request that would need more than `MOST_ROWS` gets no region."""
LARGEST_SHARE = 0.5
"""A region of more than this share of the scope would save nothing."""
SPARSE_SHARE = 0.25
"""But a scope of less than this share of the bank is quicker to copy than to scan where it lies."""
NEAR_CENTRE = 0.85
"""A label's average that has a lower cosine with the centre of them all brings its own rows to the region."""


class Stage(NamedTuple):
    region: Region
    depth: int
    """How many rows a query may take from it. Deeper down, the rows outside are as good."""

    def confined(self, queries: Queries) -> Queries:
        return replace(queries, limits=np.minimum(queries.limits, self.depth))


def stage_for(rows: Rows, scope: Scope, averages: Queries, quotas: Ints, exact: bool) -> Stage | None:
    """The region around the labels' averages, given each label's quota of candidates. None if none would help."""
    size = _region_rows(scope.rows, candidates=rows.searched_sentences * int(quotas.sum()))
    if size > min(LARGEST_SHARE * scope.rows, MOST_ROWS):
        return _whole_scope(rows, scope)
    shares = quotas[averages.quota_places] / quotas.sum()
    centre = unit(shares @ averages.vectors).astype(np.float32)
    is_far = (averages.vectors @ centre < NEAR_CENTRE) & (shares > 0)
    guides = np.vstack([centre, averages.vectors[is_far]])
    depths = np.full(len(guides), size)
    if is_far.any():
        depths[1:] = math.ceil(size * shares[is_far].mean())
    region = region_around(rows.store, scope, guides, depths, exact)
    if region.rows == 0:  # Every row ties with the last.
        return None
    return Stage(region, depth=region.rows // (2 * rows.searched_sentences))


def _region_rows(scope_rows: int, candidates: int) -> int:
    by_mean = SIZE_FACTOR * math.sqrt(scope_rows * max(candidates, FEWEST_CANDIDATES))
    return max(min(int(by_mean), MOST_ROWS), ROWS_PER_CANDIDATE * candidates)


def _whole_scope(rows: Rows, scope: Scope) -> Stage | None:
    if not 0 < scope.rows < min(SPARSE_SHARE * rows.store.rows, MOST_ROWS):
        return None
    return Stage(Region(rows.store, scope, scope.ids()), depth=scope.rows)
