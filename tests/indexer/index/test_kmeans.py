"""Spherical k-means, beside FAISS's own search and arithmetic in whole numbers."""

import faiss
import numpy as np

from sentsift.arrays import unit
from sentsift.indexer.index import kmeans


def random_directions(count, seed):
    return unit(np.random.default_rng(seed).standard_normal((count, 256), np.float32))


def test_a_row_gets_the_direction_that_faiss_finds_or_one_as_near():
    rows = random_directions(1500, seed=0)
    directions = random_directions(100, seed=1)
    best_scores, best = faiss.knn(rows, directions, 1, faiss.METRIC_INNER_PRODUCT)
    found = kmeans.nearest_directions(rows, directions)
    assert np.mean(found == best[:, 0]) > 0.98
    np.testing.assert_allclose(np.vecdot(rows, directions[found]), best_scores[:, 0], atol=1e-3)


def test_rounding_does_not_decide_between_directions_that_are_nearly_alike():
    rows = random_directions(700, seed=0)
    directions = unit(random_directions(1, seed=1) + np.float32(1e-4) * random_directions(200, seed=2))
    whole_rows, whole_directions = (np.rint(each * kmeans.GRID_STEPS).astype(int) for each in (rows, directions))
    wanted = (whole_rows @ whole_directions.T).argmax(axis=1)
    assert kmeans.nearest_directions(rows, directions).tolist() == wanted.tolist()


def test_its_lists_are_as_tight_as_those_of_faiss():
    rows = unit(np.tile(random_directions(40, seed=0), (50, 1)) + 2 * random_directions(2000, seed=1))
    rows = np.random.default_rng(0).permutation(rows)
    peer = faiss.Kmeans(256, 16, niter=kmeans.ROUNDS, spherical=True)
    peer.train(rows)
    ours, theirs = ((rows @ each.T).max(axis=1).mean() for each in (kmeans.fit_directions(rows, 16), peer.centroids))
    assert ours > 0.98 * theirs


def test_rows_that_are_equal_or_zero_leave_no_list_empty():
    rows = random_directions(1500, seed=0)
    rows[0::4] = 0
    rows[1::4] = rows[1]
    directions = kmeans.fit_directions(rows, 32)
    assert len(set(kmeans.nearest_directions(rows, directions))) == 32
