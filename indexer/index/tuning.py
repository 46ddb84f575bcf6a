"""Learning which lists of an inverted index a sentence query must read."""

import numpy as np

from sentsift.arrays import Floats, Ints, slices
from sentsift.indexer.build.shard_builder import coded_form
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.manifest import Rule
from sentsift.indexer.storage.shard import ENCODE_ROWS
from sentsift.indexer.storage.store import Store

QUERIES = 300
NEIGHBOURS = 50, 500
TARGET = 0.95
COVERAGES = 0.96, 0.965, 0.97, 0.975, 0.98, 0.99, 0.997
"""Shares of the true neighbours that lie in the lists that are read. The codes then lose a few more."""


def tuned(store: Store) -> list[Rule]:
    """The queries are rows of the bank, and the truth is a deeper search of all lists."""
    lists = store.lists
    if lists is None or store.rows <= NEIGHBOURS[0]:
        return []
    ids = Scope(store).sample(QUERIES, seed=1)
    queries = store.vectors(ids)
    true = _neighbours(store, ids, queries, NEIGHBOURS[-1] * 3 // 2, sentences=False)[:, : NEIGHBOURS[-1]]
    vectors = (store.vectors(true.ravel()[part]) for part in slices(true.size, ENCODE_ROWS))
    rotated = (store.coder.rotate(coded_form(batch, store.manifest.encoder)) for batch in vectors)
    owners = np.concatenate(list(map(lists.nearest, rotated))).reshape(true.shape)
    ranked, signs = lists.signs(turned := store.coder.rotate(queries))
    places = np.take_along_axis(np.argsort(ranked, axis=1), owners, axis=1)

    def cheapest(count: int) -> Rule:
        fitted = _weights(signs, places[:, :count])
        for cut in np.quantile(np.take_along_axis(signs @ fitted, places[:, :count], axis=1), 1 - np.array(COVERAGES)):
            weights = [round(float(weight), 3) for weight in (*fitted[:-1], fitted[-1] - cut + 1e-3)]
            lists.rules = [Rule(neighbours=count + 1, probes=0, recall=0, weights=weights)]
            found = _neighbours(store, ids, queries, count, sentences=True)
            if (recall := float(np.mean(list(map(np.isin, true[:, :count], found))))) >= TARGET:
                break
        read = lists.probed(turned, count)
        assert read is not None
        return Rule(
            neighbours=count, probes=round((read >= 0).sum() / len(ids)), recall=round(recall, 4), weights=weights
        )

    return list(map(cheapest, NEIGHBOURS))


def _neighbours(store: Store, ids: Ints, queries: Floats, count: int, sentences: bool) -> Ints:
    """(queries, count or fewer). A row is left out of its own neighbours, as it could not fail to be found."""
    hits = Search(store, Scope(store), queries, sentences=sentences).best(np.full(len(ids), count + 1))
    return np.array([found.ids[found.ids != own][: len(found.ids) - 1] for found, own in zip(hits, ids, strict=True)])


def _weights(signs: Floats, places: Ints) -> Floats:
    """Logistic regression, by Newton's method, of where the neighbours lie."""
    shares = np.array([np.bincount(own, minlength=signs.shape[1]) for own in places]).ravel() / places.shape[1]
    rows, weights, ridge = signs.reshape(len(shares), -1), np.zeros(signs.shape[2]), 0.01 * np.eye(signs.shape[2])
    for _ in range(20):
        chances = (1 + np.tanh(rows @ weights / 2)) / 2
        curvature = (rows.T * (chances * (1 - chances))) @ rows + ridge
        weights += np.linalg.solve(curvature, rows.T @ (shares - chances) - ridge @ weights)
    return weights.round(2)
