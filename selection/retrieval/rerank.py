"""A second, stronger encoder's order for a pool that the bank has found."""

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, slices, unit
from sentsift.encoders.protocol import Encoder
from sentsift.errors import InputError
from sentsift.indexer.search.scope import Scope
from sentsift.selection.modes.queries import MAX_QUERIES
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import fill, shuffled_ranks
from sentsift.selection.request import Request
from sentsift.selection.rows import Rows
from sentsift.selection.task import NO_LABEL, Task, encoded

POOL = 3
MEAN_ROWS = 256
"""The bank's mean, as this encoder sees it, is taken from so many rows."""


class Reranker:
    """Makes the mode's queries again with its own encoder. No row is encoded twice."""

    def __init__(self, encoder: Encoder, task: Task, request: Request, rows: Rows) -> None:
        self._encoder, self._rows, self._mode = encoder, rows, request.mode
        chosen = np.argsort(shuffled_ranks(task.groups, request.seed), kind="stable")[
            : max(MAX_QUERIES, len(task.labels) + 1)
        ]
        vectors = encoded([*(task.texts[place] for place in chosen), *request.like], encoder)
        if not (readable := np.asarray(vectors.any(axis=1)))[: len(chosen)].any():
            raise InputError(f"{request.rerank} cannot read the examples' script. Name a multilingual model.")
        groups = np.append(task.groups[chosen], [NO_LABEL] * len(request.like))
        self._examples, self._groups = vectors[readable], groups[readable]
        self._mean: Floats = np.zeros(encoder.dimensions)
        if request.center and request.mode != "per-sentence":
            sample = rows.store.texts(Scope(rows.store).sample(MEAN_ROWS, seed=0))
            self._mean = encoder.encode(sample, query=True).mean(axis=0)
        self._ids, self._scores = NO_IDS, np.empty(0, np.float32)

    def best(self, pool: Picks, quotas: Ints) -> Picks:
        """Each label's quota of the pool, with this encoder's scores."""
        keys = pool.ids * (len(quotas) + 1) + pool.groups + 1
        new = np.flatnonzero(~np.isin(keys, self._ids))
        for part in slices(len(new), 1 << 14):
            picks = pool[new[part]]
            vectors, scores = self._encoder.encode(self._rows.texts(picks.ids)), np.empty(len(picks), np.float32)
            for group in np.unique(picks.groups):
                own = picks.groups == group
                scores[own] = (vectors[own] @ self._queries(group).T).max(axis=1)
            self._ids, self._scores = np.append(self._ids, keys[new[part]]), np.append(self._scores, scores)
        order = np.argsort(self._ids)
        scored = Picks(pool.ids, self._scores[order[np.searchsorted(self._ids[order], keys)]], pool.groups)
        return scored[fill(scored.groups, scored.scores, quotas)]

    def _queries(self, group: int) -> Floats:
        own = self._examples[self._groups == group]
        if group == NO_LABEL or not len(own):
            own = self._examples
        if self._mode == "per-sentence":
            return np.asarray(own)
        if self._mode == "blend":
            return unit(np.vstack([unit(own - self._mean), self._average(own)]) + self._average(self._examples))
        return np.asarray(self._average(own)[None])

    def _average(self, vectors: Floats) -> Floats:
        return unit(vectors.mean(axis=0) - self._mean)
