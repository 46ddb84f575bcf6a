"""The centroids of an inverted index's lists. All shards share them, so a query picks its lists once."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sentsift.arrays import Floats, Ints, unit
from sentsift.indexer.bank_files import checked_path, write_shard_file
from sentsift.indexer.index.entries import ListsEntry, ProbeRule
from sentsift.indexer.index.kmeans import fit_directions, nearest_directions
from sentsift.indexer.index.protocol import FitSample
from sentsift.progress import announce

MAX_LISTS = 1024
"""A query pays for opening each of its lists in each shard, which undoes what finer lists would save."""
MIN_ROWS_PER_LIST = 40
SAMPLE_ROWS_PER_LIST = 128
"""The centroids are fitted on a sample that has this many rows for each list."""
MIN_PROBES = 4
LISTS_ADVICE = "Make the lists again with: sentsift reindex BANK --index ivf"


class ListCentroids:
    """Says which list a row belongs in, and which lists a query should read. All vectors are rotated ones.

    A stored centroid's length is its list's tightness: the mean score of the list's rows with its direction.
    """

    def __init__(self, bank: Path, entry: ListsEntry) -> None:
        stored = np.load(checked_path(bank, entry.centroids, advice=LISTS_ADVICE))
        self._directions = unit(stored)
        self._tightness = np.linalg.norm(stored, axis=1)

    def nearest(self, rotated: Floats) -> Ints:
        """The list that each of these (rows, width) belongs in."""
        return nearest_directions(rotated, self._directions)

    def ranked(self, rotated: Floats) -> Ints:
        """The lists' numbers from the best on, as (queries, lists)."""
        return np.argsort(-self._scores(rotated), axis=1).astype(np.int16)

    def features(self, rotated: Floats) -> tuple[Ints, Floats]:
        """Rank the lists for each query, and describe how likely each is to hold the query's neighbours.

        Returns:
            The lists' numbers from the best on, as (queries, lists), and their features in that order, as
            (queries, lists, 5). The features are:

            - the list's score;
            - the best list's score, since a query that suits no list well has its neighbours scattered;
            - the logarithm of the list's rank;
            - its tightness, since a loose list holds more neighbours than its score suggests;
            - the constant 1.
        """
        scores = self._scores(rotated)
        ranked = np.argsort(-scores, axis=1)
        ranked_scores = np.take_along_axis(scores, ranked, axis=1)
        best_scores = ranked_scores[:, :1]
        log_ranks = np.log1p(np.arange(len(self._directions)))
        columns = np.broadcast_arrays(ranked_scores, best_scores, log_ranks, self._tightness[ranked], 1)
        return ranked, np.stack(columns, axis=2)

    def probes(self, rules: Sequence[ProbeRule], rotated: Floats, neighbours: float) -> Ints | None:
        """The lists that each query reads under these rules, as (queries, lists), padded with -1.

        Queries that want more neighbours than any rule was tuned for get None.
        """
        if not rules or neighbours > rules[-1].neighbours:
            return None
        ranked, features = self.features(rotated)
        is_read = features @ _interpolated_weights(rules, neighbours) >= 0
        is_read[:, :MIN_PROBES] = True
        padded = np.where(is_read, ranked, -1)
        padding_last = np.sort(padded, axis=1)[:, ::-1]
        most_read = is_read.sum(axis=1).max()
        return padding_last[:, :most_read].astype(np.int16)

    def _scores(self, rotated: Floats) -> Floats:
        """(queries, lists). In double precision, the rounding that varies with BLAS's threads changes no order."""
        return np.asarray(rotated.astype(np.float64) @ self._directions.T)


def list_count(rows: int) -> int:
    """How many lists a bank gets: the power of two that is nearest the square root of its rows, within limits."""
    near_root = 1 << round(math.log2(max(rows, 1)) / 2)
    return max(1, min(near_root, MAX_LISTS, rows // MIN_ROWS_PER_LIST))


def fit_lists(bank: Path, sample: FitSample) -> ListsEntry:
    """Find the centroids by spherical k-means, and write their file."""
    count = list_count(sample.bank_rows)
    rotated = sample.rotated(SAMPLE_ROWS_PER_LIST * count, "Sampling for the lists")
    announce(f"Fitting {count:,} lists")
    directions = fit_directions(rotated, count)
    list_numbers = nearest_directions(rotated, directions)
    scores = np.vecdot(rotated, directions[list_numbers])

    # Each list is given one more row with the overall mean score, so that an empty list has a tightness too.
    score_sums = np.bincount(list_numbers, weights=scores, minlength=count) + scores.mean()
    sizes = np.bincount(list_numbers, minlength=count) + 1
    tightness = (score_sums / sizes).round(3).clip(min=1e-3).astype(np.float32)

    content = io.BytesIO()
    np.save(content, directions * tightness[:, None])
    return ListsEntry(count=count, centroids=write_shard_file(bank, "lists", "npy", content.getbuffer()))


def _interpolated_weights(rules: Sequence[ProbeRule], neighbours: float) -> Floats:
    """Weights between those of the two nearest rules, on a logarithmic scale of neighbours."""
    wanted = math.log(max(neighbours, 1))
    tuned_for = np.log([rule.neighbours for rule in rules])
    weights_by_feature = np.array([rule.weights for rule in rules]).T
    return np.array([np.interp(wanted, tuned_for, weights) for weights in weights_by_feature])
