"""Finding out how many lists of an inverted index a sentence query must read."""

import numpy as np

from sentsift.arrays import Floats, Ints, slices
from sentsift.indexer.encoding import coded_form
from sentsift.indexer.report import Tuning
from sentsift.indexer.scope import Scope
from sentsift.indexer.search import Search
from sentsift.indexer.shard import ENCODE_ROWS
from sentsift.indexer.store import Store

QUERIES = 200
NEIGHBOURS = 50, 500
TARGET = 0.98
"""The share of the true neighbours that must lie in the lists that are read. The codes then lose a few more."""


def tuned(store: Store) -> list[Tuning]:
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
    ranks = np.take_along_axis(np.argsort(lists.ranked(store.coder.rotate(queries)), axis=1), owners, axis=1)

    def measured(count: int) -> Tuning:
        probes = int(np.quantile(ranks[:, :count], TARGET, method="higher")) + 1
        lists.tuning = [Tuning(neighbours=count + 1, probes=probes, recall=0)]
        found = _neighbours(store, ids, queries, count, sentences=True)
        recall = float(np.mean(list(map(np.isin, true[:, :count], found))))
        return Tuning(neighbours=count, probes=probes, recall=round(recall, 4))

    return list(map(measured, NEIGHBOURS))


def _neighbours(store: Store, ids: Ints, queries: Floats, count: int, sentences: bool) -> Ints:
    """(queries, count or fewer). A row is left out of its own neighbours, as it could not fail to be found."""
    hits = Search(store, Scope(store), queries, sentences=sentences).best(np.full(len(ids), count + 1))
    return np.array([found.ids[found.ids != own][: len(found.ids) - 1] for found, own in zip(hits, ids, strict=True)])
