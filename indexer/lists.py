"""An inverted index's lists: one set of centroids for all shards, so that a query picks its lists once."""

import io
import math
from pathlib import Path

import faiss
import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.indexer.codes import single_threaded
from sentsift.indexer.manifest import ListsEntry
from sentsift.indexer.shard import sound_path, write_shard_file

MOST_LISTS = 4096
"""A shard pads each list to 32 rows, so more would mostly add padding."""
ROWS_A_LIST = 40
"""Of the sample that the centroids are fitted on."""
ROUNDS = 10
REMEDY = "Make the lists again with: sentsift reindex BANK --index ivf"


class Lists:
    def __init__(self, bank: Path, entry: ListsEntry) -> None:
        self.count, self.tuning = entry.count, entry.tuning
        self._centroids: Floats = np.load(sound_path(bank, entry.centroids, remedy=REMEDY))

    def nearest(self, rotated: Floats) -> Ints:
        single_threaded()
        return np.asarray(faiss.knn(rotated, self._centroids, 1, faiss.METRIC_INNER_PRODUCT)[1][:, 0])

    def ranked(self, rotated: Floats) -> Ints:
        """(queries, lists): for each query, every list from the best on."""
        return np.argsort(-(rotated.astype(np.float64) @ self._centroids.T), axis=1)

    def probed(self, rotated: Floats, probes: int) -> Ints:
        """(queries, probes): the best lists, in no order. Double precision keeps threads from changing them."""
        scores = rotated.astype(np.float64) @ self._centroids.T
        return np.ascontiguousarray(np.argpartition(scores, -probes, axis=1)[:, -probes:])

    def probes_for(self, neighbours: float) -> int | None:
        """How many lists a sentence query needs, or None if it goes deeper than was tuned for, or needs them all."""
        if not self.tuning or neighbours > self.tuning[-1].neighbours:
            return None
        depths, probes = np.log([(tuned.neighbours, tuned.probes) for tuned in self.tuning]).T
        wanted = round(math.exp(np.interp(math.log(max(neighbours, 1)), depths, probes)))
        return wanted if wanted < self.count else None


def list_count(rows: int) -> int:
    """The power of two that is nearest the root of the rows."""
    return max(1, min(MOST_LISTS, 1 << round(math.log2(max(rows, 1)) / 2), rows // ROWS_A_LIST))


def fitted_lists(bank: Path, sample: Floats, count: int) -> ListsEntry:
    """Spherical k-means on rotated vectors in random order."""
    means = faiss.Kmeans(sample.shape[1], count, niter=ROUNDS, spherical=True, seed=1, min_points_per_centroid=1)
    means.train(sample)
    np.save(buffer := io.BytesIO(), means.centroids)
    return ListsEntry(count=count, centroids=write_shard_file(bank, "lists", "npy", buffer.getbuffer()), tuning=[])
