"""Letting a second, stronger encoder choose the rows from a pool that the bank's own encoder has found."""

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.encoders.protocol import Encoder
from sentsift.errors import InputError
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.row_cache import RowCache
from sentsift.parallel import with_checkpoints
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.inputs import EncodedExamples, encode_queries
from sentsift.selection.modes.queries import MAX_QUERIES
from sentsift.selection.origin import batches_of
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import NO_LABEL, fill, shuffled_ranks
from sentsift.selection.request import Request

POOL = 3
"""How many candidates are scored for each row that is kept, unless the request says otherwise."""
MEAN_ROWS = 256
"""The bank's mean, as this encoder sees it, is taken from so many rows."""
SCORED_AT_ONCE = 1 << 14
READ_BYTES = 16 << 20


class Reranker:
    """Scores candidates against the mode's queries, both in the space of its own encoder.

    A row is encoded only once for a label, however many pools it is in.
    """

    def __init__(self, encoder: Encoder, mode: Mode, request: Request) -> None:
        self.pool_factor = request.rerank_pool or POOL
        self._encoder = encoder
        self._mode = mode
        self._rows = mode.rows
        self._mean: Floats | None = None if request.center else np.zeros(encoder.dimensions)
        self._group_count = len(mode.examples.labels) + 1  # NO_LABEL is a group too
        self._scores = RowCache(self._score, np.empty(0, np.float32), SCORED_AT_ONCE)

        places = _sample_of_examples(mode.examples, request.seed)
        texts = [mode.examples.texts[place] for place in places]
        vectors = encode_queries([*texts, *request.like], encoder)
        groups = np.concatenate([mode.examples.groups[places], np.full(len(request.like), NO_LABEL)])
        readable = np.asarray(vectors.any(axis=1))
        if not readable[: len(texts)].any():
            raise InputError(f"{request.rerank} cannot read the examples' script. Name a multilingual model.")
        self._example_vectors = vectors[readable]
        self._example_groups = groups[readable]

    def best(self, pool: Picks, quotas: Ints) -> Picks:
        """Each label's quota of the pool, with this encoder's scores."""
        # A row's score depends on the label that found it, so a key holds both.
        keys = pool.ids * self._group_count + (pool.groups - NO_LABEL)
        scored = Picks(pool.ids, self._scores.get(keys), pool.groups)
        return scored[fill(scored.groups, scored.scores, quotas)]

    def _score(self, keys: Ints) -> Floats:
        """For each key, the row's best cosine to a query of its label."""
        ids = keys // self._group_count
        groups = keys % self._group_count + NO_LABEL
        parts = batches_of(self._rows, ids, SCORED_AT_ONCE, READ_BYTES)
        vectors = np.concatenate([self._encoder.encode(self._rows.texts(ids[part])) for part in parts])
        scores = np.empty(len(ids), np.float32)
        for group in with_checkpoints(np.unique(groups)):
            in_group = groups == group
            scores[in_group] = (vectors[in_group] @ self._queries(group).T).max(axis=1)
        return scores

    def _queries(self, group: int) -> Floats:
        label_vectors = self._example_vectors[self._example_groups == group]
        if group == NO_LABEL or len(label_vectors) == 0:
            label_vectors = self._example_vectors
        return self._mode.rerank_queries(label_vectors, self._example_vectors, self._bank_mean)

    def _bank_mean(self) -> Floats:
        if self._mean is None:
            store = self._rows.store
            sample = store.texts(Scope(store).sample(MEAN_ROWS, seed=0))
            self._mean = np.asarray(self._encoder.encode(sample, query=True).mean(axis=0))
        return self._mean


def _sample_of_examples(examples: EncodedExamples, seed: int) -> Ints:
    """The places of up to about MAX_QUERIES texts, taken from each label in turn, so that every label has some."""
    in_turn = np.argsort(shuffled_ranks(examples.groups, seed), kind="stable")
    return in_turn[: max(MAX_QUERIES, len(examples.labels) + 1)]
