"""Alike labels that search together, as a *team*, and then share out the rows.

Labels that want the same rows must each search past all that the others took. With hundreds of them, that work grows
with their number. So each takes only its nearest rows by itself, and its team finds the rest.
"""

from dataclasses import replace

import numpy as np

from sentsift.arrays import Floats, Ints, slices, unit
from sentsift.parallel import in_parallel
from sentsift.selection.modes.queries import Queries
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import apportion, take_in_rounds
from sentsift.selection.rows import Rows

MANY_LABELS = 128
"""Up to so many labels, each searches by itself to any depth."""
TEAMS = 32
KMEANS_ROUNDS = 5
OWN_DEPTH_FACTOR = 2
OWN_SPARE_DEPTH = 20
"""A label in a team looks at this many times its quota of its nearest rows, and this many more."""
PAIRS_AT_ONCE = 1 << 20
"""About the most pairs of a row and a label that are scored at once."""


class Teams:
    """Made from a query for each label's average, in the order of the labels.

    Attributes:
        queries: One for each team's average. Their groups are the teams.
    """

    def __init__(self, averages: Queries, rows: Rows) -> None:
        self._averages = averages
        self._rows = rows
        # In double precision, the rounding that varies with BLAS's threads changes no order.
        self._vectors = averages.vectors.astype(np.float64)
        self._team_of_label = _alike_groups(self._vectors, TEAMS)
        teams = np.arange(self._team_of_label.max() + 1)
        self._members = [np.flatnonzero(self._team_of_label == team) for team in teams]
        limit = int(averages.limits.sum()) // len(teams)
        self.queries = Queries.of(_sums(self._vectors, self._team_of_label), teams, limit)

    def own_queries(self, quotas: Ints) -> Queries:
        """The labels' averages, each limited to the rows that it looks at by itself."""
        return replace(self._averages, limits=OWN_DEPTH_FACTOR * quotas + OWN_SPARE_DEPTH)

    def totals(self, quotas: Ints) -> Ints:
        """From each label's quota to each team's."""
        return np.bincount(self._team_of_label, quotas).astype(np.int64)

    def shared_out(self, found: Picks, quotas: Ints) -> Picks:
        """Give each row to a label of the team that found it, within the labels' quotas, and score it for that."""
        labels = np.empty(len(found), np.int64)
        scores = np.empty(len(found), np.float32)

        def share_out_team(team: int) -> None:
            places = np.flatnonzero(found.groups == team)
            members = self._members[team]
            missing = quotas[members]
            for part in slices(len(places), min(self._rows.batch, PAIRS_AT_ONCE // len(members))):
                batch = places[part]
                cosines = self._vectors[members] @ self._rows.vectors(found.ids[batch]).T
                due = apportion(len(batch), missing)
                takers = _takers(cosines, due)
                labels[batch] = members[takers]
                scores[batch] = cosines[takers, np.arange(len(batch))]
                missing = missing - due

        list(in_parallel(share_out_team, range(len(self._members))))
        return Picks(found.ids, scores, labels)


def _takers(cosines: Floats, quotas: Ints) -> Ints:
    """Which label takes each row, given the cosines (labels, rows) and quotas that add up to the rows."""
    wish_lists = np.argsort(-cosines, axis=1)
    takers = np.empty(cosines.shape[1], np.int64)
    for label, places in enumerate(take_in_rounds(list(wish_lists), quotas, free=np.ones(len(takers), bool))):
        takers[wish_lists[label, places]] = label
    return takers


def _alike_groups(vectors: Floats, most: int) -> Ints:
    """Spherical k-means on unit vectors. FAISS's own rounds differently with the number of threads."""
    centres = np.random.default_rng(0).permutation(vectors)[:most]
    for _ in range(KMEANS_ROUNDS):
        _, groups = np.unique((vectors @ centres.T).argmax(axis=1), return_inverse=True)  # with no number unused
        centres = unit(_sums(vectors, groups))
    return groups


def _sums(vectors: Floats, groups: Ints) -> Floats:
    """(groups, dimensions)"""
    return np.asarray((groups == np.arange(groups.max() + 1)[:, None]) @ vectors)
