"""An inverted index's lists: one set of centroids for all shards, so that a query picks its lists once."""

import io
import math
from pathlib import Path

import faiss
import numpy as np

from sentsift.arrays import Floats, Ints, unit
from sentsift.indexer.index.quantizer import single_threaded
from sentsift.indexer.storage.manifest import ListsEntry
from sentsift.indexer.storage.shard import sound_path, write_shard_file

MOST_LISTS = 1024
"""A query pays for opening each of its lists in each shard, which undoes what finer lists would save."""
ROWS_A_LIST = 128
"""Of the sample that the centroids are fitted on."""
LEAST_ROWS_A_LIST = 40
LEAST_PROBES = 4
ROUNDS = 10
REMEDY = "Make the lists again with: sentsift reindex BANK --index ivf"


class Lists:
    def __init__(self, bank: Path, entry: ListsEntry) -> None:
        self.count, self.rules = entry.count, entry.rules
        means = np.load(sound_path(bank, entry.centroids, remedy=REMEDY))
        self._centroids, self._tightness = unit(means), np.linalg.norm(means, axis=1)

    def nearest(self, rotated: Floats) -> Ints:
        single_threaded()
        return np.asarray(faiss.knn(rotated, self._centroids, 1, faiss.METRIC_INNER_PRODUCT)[1][:, 0])

    def signs(self, rotated: Floats) -> tuple[Ints, Floats]:
        """Each query's lists from the best on, and (queries, lists, 5) signs that one holds its neighbours.

        A query that suits no list well has them scattered, and a loose list holds more than its score suggests.
        """
        scores = rotated.astype(np.float64) @ self._centroids.T  # in double precision, threads change no order
        ranked = np.argsort(-scores, axis=1)
        scores, places = np.take_along_axis(scores, ranked, axis=1), np.log1p(np.arange(self.count))
        return ranked, np.stack(np.broadcast_arrays(scores, scores[:, :1], places, self._tightness[ranked], 1), axis=2)

    def probed(self, rotated: Floats, neighbours: float) -> Ints | None:
        """Each query's lists, padded with -1. None if it goes deeper than was tuned for, and so needs them all."""
        if not self.rules or neighbours > self.rules[-1].neighbours:
            return None
        depth, depths = math.log(max(neighbours, 1)), np.log([rule.neighbours for rule in self.rules])
        weights = [np.interp(depth, depths, own) for own in zip(*(rule.weights for rule in self.rules), strict=True)]
        ranked, signs = self.signs(rotated)
        read = signs @ weights >= 0
        read[:, :LEAST_PROBES] = True
        return np.sort(np.where(read, ranked, -1), axis=1)[:, ::-1][:, : read.sum(axis=1).max()].astype(np.int16)


def list_count(rows: int) -> int:
    """The power of two that is nearest the root of the rows."""
    return max(1, min(MOST_LISTS, 1 << round(math.log2(max(rows, 1)) / 2), rows // LEAST_ROWS_A_LIST))


def fitted_lists(bank: Path, sample: Floats, count: int) -> ListsEntry:
    """Spherical k-means on rotated vectors in random order. A centroid's length is its rows' mean score."""
    means = faiss.Kmeans(sample.shape[1], count, niter=ROUNDS, spherical=True, seed=1, min_points_per_centroid=1)
    means.train(sample)
    scores, owners = means.assign(sample)
    tightness = (np.bincount(owners, scores, count) + scores.mean()) / (np.bincount(owners, minlength=count) + 1)
    np.save(buffer := io.BytesIO(), means.centroids * tightness.round(3).clip(1e-3).astype(np.float32)[:, None])
    return ListsEntry(count=count, centroids=write_shard_file(bank, "lists", "npy", buffer.getbuffer()))
