"""Pulling rows from a search, through the filters, until every label has its quota.

Depth is counted in *turns* of a label. In each turn the label's queries offer one row between them, each at its own
*pace*: a label's average offers a row every turn, and each of ten examples offers one every tenth turn. A blend has
both kinds, and so offers two. A label with a quota of 100 needs 100 turns if every offer is taken, and more as
offers are filtered out, repeat each other, or go to another label.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, firsts, slices
from sentsift.indexer.search.scope import Scope
from sentsift.progress import progress
from sentsift.selection.modes.queries import MAX_QUERIES, Queries
from sentsift.selection.picks import Picks
from sentsift.selection.retrieval.filters import Filters, Verdict, Verdicts
from sentsift.selection.retrieval.merged_hits import Offer
from sentsift.selection.rows import Ranking

SLACK = 1.15
"""Searching a little too deep is cheaper than searching again."""
SPARE_TURNS = 10
UNION_PAIRS = 500_000
"""Pairs of an example and a neighbour that are searched for at once."""


class Collector:
    """Gathers picks over one or more searches, and remembers what the filters turned away."""

    def __init__(self, scope: Scope, filters: Filters) -> None:
        self._scope, self._filters = scope, filters
        self.picks = Picks()
        self.used_up = False
        """Whether a search went through the whole scope and still fell short."""
        self._judged: list[tuple[Ints, Verdicts]] = [(NO_IDS, np.empty(0, np.int8))]

    def fill(self, ranking: Ranking, queries: Queries, quotas: Ints) -> None:
        """Search ever deeper until the quotas are met, the queries reach their limits or the scope is used up."""
        turns = self._forecast(ranking, queries, quotas)
        while True:
            offer = Offer.merge(ranking.best(self._depths(queries, turns)), queries, quotas, self.picks.ids)
            verdicts = self._filters.judge(offer.distinct)
            taken, full_at = offer.take(quotas, (verdicts == Verdict.PASSED) & self._unpicked(offer))
            short = np.isinf(full_at)
            if not self._can_deepen(queries, turns, short):
                break
            turns = turns * _growth(offer.labels[taken], quotas)
            del offer  # the next is larger, and both would be held at once
        self.used_up = bool((self._depths(queries, turns) == self._scope.rows)[short[queries.labels]].any())
        self.picks += offer.picks(taken)
        reached = offer.reached(full_at)
        self._judged.append((offer.distinct[reached], verdicts[reached]))

    def union(self, search: Callable[[Floats], Ranking], vectors: Floats, groups: Ints, depth: int) -> None:
        """Take what passes of every query's best rows. A row goes to the query that scores it highest."""
        found = Picks()
        with progress("Finding neighbours", len(vectors), " examples") as advance:
            for part in slices(len(vectors), max(1, min(MAX_QUERIES, UNION_PAIRS // depth))):
                hits = search(vectors[part]).best(np.full(len(vectors[part]), depth))
                found = (found + Picks.from_hits(hits, groups[part])).best_first()
                found = found[firsts(found.ids)]
                advance(len(hits))
        verdicts = self._filters.judge(found.ids)
        self.picks = found[verdicts == Verdict.PASSED]
        self._judged.append((found.ids, verdicts))

    def removed(self) -> dict[str, int]:
        """How many rows each filter removed, of those that stood before a row that was taken."""
        ids, verdicts = map(np.concatenate, zip(*self._judged, strict=True))
        counts = np.bincount(verdicts[firsts(ids)], minlength=len(Verdict)).tolist()
        return self._scope.ruled_out | {verdict.name.lower(): counts[verdict] for verdict in Verdict if verdict}

    def _forecast(self, ranking: Ranking, queries: Queries, quotas: Ints) -> Floats:
        """How many turns each label will need, given how the lists overlap. No text is read for this."""
        turns = np.where(quotas > 0, 2 * (SLACK * quotas + SPARE_TURNS), 0)
        while True:
            offer = Offer.merge(ranking.roughly(self._depths(queries, turns)), queries, quotas, self.picks.ids)
            taken, full_at = offer.take(quotas, self._unpicked(offer))
            short = np.isinf(full_at)
            if not self._can_deepen(queries, turns, short):
                return np.where(short | (quotas == 0), turns, SLACK * full_at + SPARE_TURNS)
            turns = turns * _growth(offer.labels[taken], quotas) * np.where(short, 1.5, 1)
            del offer

    def _depths(self, queries: Queries, turns: Floats) -> Ints:
        wanted = np.minimum(np.ceil(turns[queries.labels] * queries.paces), self._scope.rows)
        return np.minimum(wanted.astype(np.int64), queries.limits)

    def _can_deepen(self, queries: Queries, turns: Floats, short: Mask) -> bool:
        room = self._depths(queries, turns) < np.minimum(queries.limits, self._scope.rows)
        return bool(room[short[queries.labels]].any())

    def _unpicked(self, offer: Offer) -> Mask:
        return np.arange(len(offer.distinct)) >= len(self.picks)


def _growth(taken: NDArray[np.int16], quotas: Ints) -> Floats:
    """How much deeper each label must go, judging by the labels of the rows taken: from a quarter to eightfold."""
    counts = np.bincount(taken, minlength=len(quotas))
    return np.where(counts < quotas, np.clip(SLACK * quotas / np.maximum(counts, 1), 1.25, 8), 1)
