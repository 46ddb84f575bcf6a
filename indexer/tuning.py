"""Finding out how many lists of an inverted index a sentence query must read."""

import numpy as np

from sentsift.arrays import slices
from sentsift.indexer.encoding import coded_form
from sentsift.indexer.report import Tuning
from sentsift.indexer.scope import Scope
from sentsift.indexer.search import Search
from sentsift.indexer.shard import ENCODE_ROWS
from sentsift.indexer.store import Store

QUERIES = 200
NEIGHBOURS = 50, 500
TARGET = 0.98
"""The share of the true neighbours that must lie in the lists that are read."""


def tuned(store: Store) -> list[Tuning]:
    """The queries are rows of the bank. Each is left out of its own neighbours, as it could not fail to be found."""
    scope, lists = Scope(store), store.lists
    if lists is None or store.rows <= NEIGHBOURS[0]:
        return []
    ids = scope.sample(QUERIES, seed=1)
    queries = store.vectors(ids)
    hits = Search(store, scope, queries).best(np.full(len(ids), NEIGHBOURS[-1] + 1))
    true = np.array([found.ids[found.ids != own][: len(found.ids) - 1] for found, own in zip(hits, ids, strict=True)])
    forms = (
        coded_form(store.vectors(true.ravel()[part]), store.manifest.encoder) for part in slices(true.size, ENCODE_ROWS)
    )
    owners = np.concatenate([lists.nearest(store.coder.rotate(form)) for form in forms]).reshape(true.shape)
    ranks = np.take_along_axis(np.argsort(lists.ranked(store.coder.rotate(queries)), axis=1), owners, axis=1)
    found = []
    for count in NEIGHBOURS:
        probes = int(np.quantile(ranks[:, :count], TARGET, method="higher")) + 1
        recall = float(np.mean(ranks[:, :count] < probes))
        found.append(Tuning(neighbours=count, probes=probes, recall=round(recall, 4)))
    return found
