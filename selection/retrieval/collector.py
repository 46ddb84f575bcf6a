"""Pulling rows from a search, through the filters, until every label has its quota.

How deep a search goes is counted in *turns* of a label. In each turn, the label's queries offer it their next best
rows, each at its own *pace*: a label's average offers a row in every turn, while each of ten examples offers one in
every tenth turn. A blend has both kinds of query, and so offers two rows a turn. At one row a turn, a label with a
quota of 100 needs 100 turns if every row is taken, and more as rows are filtered out, repeat each other, or go to
another label.
"""

from collections.abc import Callable

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, first_positions, slices
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.idset import IdSet
from sentsift.progress import progress
from sentsift.selection.modes.queries import MAX_QUERIES, Queries
from sentsift.selection.picks import Picks
from sentsift.selection.retrieval.filters import FilterResult, FilterResults, Filters
from sentsift.selection.retrieval.merged_hits import Allocation, MergedHits
from sentsift.selection.rows import Ranking

SLACK = 1.15
"""Estimates of depth are multiplied by this, since searching a little too deep is cheaper than searching again."""
SPARE_TURNS = 10
"""Turns that are added to an estimate of depth, since `SLACK` adds too few to a small quota."""
MIN_GROWTH = 1.25
MAX_GROWTH = 8
"""A label that falls short searches between these many times as deep."""
FIRST_ESTIMATE_FACTOR = 2
ESTIMATE_GROWTH = 1.5
"""Approximate scores are cheap, so an estimate starts deeper, and grows faster, than a search by exact scores."""
NEIGHBOURS_AT_ONCE = 500_000
"""Pairs of an example and a neighbour that are searched for at once."""


class Collector:
    """Gathers rows over one or more searches, and remembers what the filters turned away."""

    def __init__(self, scope: Scope, filters: Filters) -> None:
        self.scope = scope
        self._ruled_out = scope.ruled_out
        self._filters = filters
        self._earlier_ids = NO_IDS
        self.picks = Picks()
        self.scope_is_used_up = False
        """Whether a search went through every row in the scope and still fell short."""
        self._judged_ids: list[Ints] = [NO_IDS]
        self._filter_results: list[FilterResults] = [np.empty(0, np.int8)]

    def start_over(self, scope: Scope, earlier_ids: Ints) -> None:
        """Drop the picks, and from now on take neither these rows nor their near-copies. The counts go on."""
        self.scope = scope
        self._earlier_ids = earlier_ids
        self.picks = Picks()
        self.scope_is_used_up = False

    def leave_taken_rows_behind(self) -> None:
        """Take them out of the scope, so that no later search has to pass them. Rows that a filter removed stay in."""
        self.scope = self.scope.without(IdSet.from_ids(self._unavailable_ids))
        self.scope_is_used_up |= self.scope.rows == 0

    def fill(self, ranking: Ranking, queries: Queries, quotas: Ints, is_shallow: bool = False) -> None:
        """Search ever deeper until the quotas are met, the queries reach their limits or the scope is used up.

        If the limits make the search shallow anyway, it goes to them at once, which is quicker than estimating a depth.
        """
        turns = np.where(quotas > 0, np.inf, 0) if is_shallow else self._estimate_turns(ranking, queries, quotas)
        while True:
            merged = MergedHits.merge(
                ranking.best(self._depths(queries, turns)), queries, quotas, self._unavailable_ids
            )
            results = self._filters.judge(merged.distinct_ids)
            allocation = merged.allocate(quotas, allowed=results == FilterResult.PASSED)
            if not self._can_deepen(queries, turns, allocation.is_short):
                break
            turns = turns * _growth(allocation, quotas)
            del merged  # the next is larger, and both would be held at once

        saw_every_row = self._depths(queries, turns) == self.scope.rows
        self.scope_is_used_up = bool((saw_every_row & allocation.is_short[queries.quota_places]).any())
        self.picks += merged.picks(allocation)
        considered = merged.offered_before_full(allocation)
        self._judged_ids.append(merged.distinct_ids[considered])
        self._filter_results.append(results[considered])

    def take_neighbours(self, rank: Callable[[Queries], Ranking], queries: Queries, count: int) -> None:
        """Take those of each query's `count` best rows that pass. A row goes to the query that scores it highest."""
        batch_size = max(1, min(MAX_QUERIES, NEIGHBOURS_AT_ONCE // count))
        found = Picks()
        with progress("Finding neighbours", len(queries), " examples") as advance:
            for part in slices(len(queries), batch_size):
                batch = queries[part]
                hits = rank(batch).best(np.full(len(batch), count))
                found = (found + Picks.from_hits(hits, batch.groups)).best_first()
                found = found[first_positions(found.ids)]
                advance(len(batch))
        results = self._filters.judge(found.ids)
        self.picks = found[results == FilterResult.PASSED]
        self._judged_ids.append(found.ids)
        self._filter_results.append(results)

    def removed(self) -> dict[str, int]:
        """How many rows each filter removed. Rows that were found after their label was full do not count."""
        ids = np.concatenate(self._judged_ids)
        results = np.concatenate(self._filter_results)
        counts = np.bincount(results[first_positions(ids)], minlength=len(FilterResult)).tolist()
        by_filter = {result.name.lower(): counts[result] for result in FilterResult if result != FilterResult.PASSED}
        by_filter["length"] += self._ruled_out.get("length", 0)
        return self._ruled_out | by_filter

    @property
    def _unavailable_ids(self) -> Ints:
        return np.concatenate([self._earlier_ids, self.picks.ids])

    def _estimate_turns(self, ranking: Ranking, queries: Queries, quotas: Ints) -> Floats:
        """Estimate from the approximate scores how many turns each label needs, given how the queries' lists overlap.

        This reads no text, and so knows nothing of the filters.
        """
        turns = np.where(quotas > 0, FIRST_ESTIMATE_FACTOR * (SLACK * quotas + SPARE_TURNS), 0)
        while True:
            merged = MergedHits.merge(
                ranking.roughly(self._depths(queries, turns)), queries, quotas, self._unavailable_ids
            )
            allocation = merged.allocate(quotas)
            if not self._can_deepen(queries, turns, allocation.is_short):
                return np.where(allocation.is_short | (quotas == 0), turns, SLACK * allocation.full_at + SPARE_TURNS)
            turns = turns * _growth(allocation, quotas) * np.where(allocation.is_short, ESTIMATE_GROWTH, 1)
            del merged  # as in `fill`

    def _depths(self, queries: Queries, turns: Floats) -> Ints:
        """(queries,): how many rows each query must give for its label to get these turns, (labels,)."""
        wanted = np.ceil(turns[queries.quota_places] * queries.paces)
        available = np.minimum(wanted, self.scope.rows).astype(np.int64)
        return np.minimum(available, queries.limits)

    def _can_deepen(self, queries: Queries, turns: Floats, is_short: Mask) -> bool:
        """Whether any label that is short has a query that could give more rows."""
        has_room = self._depths(queries, turns) < np.minimum(queries.limits, self.scope.rows)
        return bool((has_room & is_short[queries.quota_places]).any())


def _growth(allocation: Allocation, quotas: Ints) -> Floats:
    """(labels,): how many times as deep each label must search, judging by how much of its quota it got."""
    needed = SLACK * quotas / np.maximum(allocation.counts, 1)
    return np.where(allocation.is_short, np.clip(needed, MIN_GROWTH, MAX_GROWTH), 1)
