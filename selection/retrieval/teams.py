"""Alike labels that search together, as a *team*, and then share out the rows.

Labels that want the same rows must each search past all that the others took. With hundreds of them, that work grows
with their number. So each takes only its nearest rows by itself, and its team finds the rest.
"""

from dataclasses import replace

import numpy as np

from sentsift.arrays import Floats, Ints, places_by_group, slices, unit
from sentsift.parallel import in_parallel
from sentsift.selection.modes.queries import Queries
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import apportion, take_in_rounds
from sentsift.selection.rows import Rows

MANY_LABELS = 128
"""Up to so many labels, each searches by itself to any depth."""
TEAMS = 32
KMEANS_ROUNDS = 5
ALIKE = 0.85
"""A label whose average has a lower cosine with its team's leaves it, and is a team by itself."""
OWN_DEPTH_FACTOR = 4
OWN_SPARE_DEPTH = 20
"""A label in a team looks at this many times its quota of its nearest rows, and this many more."""
PAIRS_AT_ONCE = 1 << 20
"""About the most pairs of a row and a label that are scored at once."""


def kept_shallow(queries: Queries, quotas: Ints) -> Queries:
    """Limit the labels' own queries to the rows that a label in a team looks at by itself."""
    depths = OWN_DEPTH_FACTOR * quotas + OWN_SPARE_DEPTH
    return replace(queries, limits=np.minimum(queries.limits, depths[queries.groups]))


class Teams:
    """Made from a query for each label's average, in the order of the labels.

    Attributes:
        queries: One for each team's average. Their groups are the teams.
    """

    def __init__(self, averages: Queries, rows: Rows) -> None:
        self._rows = rows
        # In double precision, the rounding that varies with BLAS's threads changes no order.
        self._vectors = averages.vectors.astype(np.float64)
        self._team_of_label = _teams_of(self._vectors)
        teams = np.arange(self._team_of_label.max() + 1)
        self._members = places_by_group(self._team_of_label, len(teams))
        queries = Queries.of(_sums(self._vectors, self._team_of_label), teams)
        self.queries = replace(queries, limits=self.totals(averages.limits))

    def totals(self, quotas: Ints) -> Ints:
        """From a number of rows for each label to one for each team."""
        return np.bincount(self._team_of_label, quotas).astype(np.int64)

    def shared_out(self, found: Picks, quotas: Ints) -> Picks:
        """Give each row to a label of the team that found it, within the labels' quotas, and score it for that."""
        labels = np.empty(len(found), np.int64)
        scores = np.empty(len(found), np.float32)
        places_by_team = places_by_group(found.groups, len(self._members))

        def share_out_team(team: int) -> None:
            places = places_by_team[team]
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


def _teams_of(vectors: Floats) -> Ints:
    """Spherical k-means on unit vectors. FAISS's own would round differently with the number of threads."""
    centres = np.random.default_rng(0).permutation(vectors)[:TEAMS]
    for _ in range(KMEANS_ROUNDS):
        teams = _renumbered((vectors @ centres.T).argmax(axis=1))
        centres = unit(_sums(vectors, teams))
    is_alike = (vectors * centres[teams]).sum(axis=1) >= ALIKE
    return _renumbered(np.where(is_alike, teams, TEAMS + np.arange(len(vectors))))


def _renumbered(teams: Ints) -> Ints:
    """With no number unused."""
    return np.unique(teams, return_inverse=True)[1]


def _sums(vectors: Floats, teams: Ints) -> Floats:
    """(teams, dimensions)"""
    sums = np.zeros((teams.max() + 1, vectors.shape[1]))
    np.add.at(sums, teams, vectors)
    return sums
