"""The mode random: any rows that pass the filters, in a seeded order."""

from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Hits, cosines
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.queries import Queries
from sentsift.selection.rows import Ranking, Rows


class RandomRows(Mode):
    description = "The baseline: any rows that pass the filters."
    has_label_shares = False
    ranks_rows = False
    warns_if_typical = False

    def queries(self, quotas: Ints) -> Queries:
        """The query chooses nothing. It gives the rows scores that can be compared with those of other modes."""
        return self.maker.task_average()

    def ranking(self, scope: Scope, queries: Queries) -> Ranking:
        return _RandomOrder(self.rows, scope, queries.vectors, self.options.seed)


@dataclass(frozen=True)
class _RandomOrder:
    """A `Ranking` for one query that ignores the query, and gives the rows in a seeded random order."""

    rows: Rows
    scope: Scope
    query: Floats
    """(1, dimensions)"""
    seed: int

    def roughly(self, counts: Ints) -> list[Hits]:
        ids = self._first_ids(counts)
        return [Hits(ids, np.zeros(len(ids), np.float32))]

    def best(self, counts: Ints) -> list[Hits]:
        ids = self._first_ids(counts)
        (scores,) = cosines(self.query, [ids], self.rows.vectors, self.rows.batch)
        return [Hits(ids, scores)]

    def _first_ids(self, counts: Ints) -> Ints:
        sentence_ids = self.scope.sample(int(counts[0]), self.seed)
        return self.rows.containing(sentence_ids)
