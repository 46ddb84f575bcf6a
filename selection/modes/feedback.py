"""Sentences marked as good or bad, as one shift of every query (after Rocchio's relevance feedback)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Floats, unit
from sentsift.errors import counted
from sentsift.indexer.storage.store import Store
from sentsift.selection.modes.bank_statistics import BankStatistics
from sentsift.selection.modes.inputs import EncodedExamples, ModeOptions, encode_queries

LIKE_WEIGHT = 0.3
"""How far many liked sentences move a query, whose own length is one. A single sentence moves it half as far."""
UNLIKE_WEIGHT = 0.35
"""How far many disliked sentences move a query away from them, on the scale of `LIKE_WEIGHT`."""


@dataclass(frozen=True)
class Feedback:
    shift: Floats | None
    """(dimensions,), or None if no sentence is marked."""
    warnings: list[str]

    @classmethod
    def of(cls, options: ModeOptions, examples: EncodedExamples, store: Store) -> "Feedback":
        if not options.like and not options.unlike:
            return cls(shift=None, warnings=[])
        liked = _readable_vectors(options.like, store)
        disliked = _readable_vectors(options.unlike, store)
        towards = _direction(liked, store.query_mean, store)
        # A bad row was found for being near the examples, so only what sets it apart from them counts against it.
        away = _direction(disliked, examples.vectors.mean(axis=0), store)

        warnings = []
        unreadable = len(options.like) + len(options.unlike) - len(liked) - len(disliked)
        if unreadable:
            warnings.append(
                f"Ignored {counted(unreadable, 'sentence')} of --like and --unlike: empty, or unknown to the encoder."
            )
        return cls(shift=LIKE_WEIGHT * towards - UNLIKE_WEIGHT * away, warnings=warnings)

    def moved(self, queries: Floats) -> Floats:
        """Shift queries, (queries, dimensions). Neither they nor the result need be of unit length."""
        if self.shift is None:
            return queries
        return unit(queries) + self.shift


def _readable_vectors(texts: Sequence[str], store: Store) -> Floats:
    vectors = encode_queries(texts, store.encoder)
    return vectors[vectors.any(axis=1)]


def _direction(marked: Floats, origin: Floats, store: Store) -> Floats:
    """From the origin to the mean of the marked sentences' vectors. Its length nears one as they grow in number."""
    count = len(marked)
    if count == 0:
        return np.zeros(len(origin))
    offset = marked.mean(axis=0, dtype=np.float64) - origin
    whitened = BankStatistics.of(store).whiten(offset, count)
    return unit(whitened) * count / (count + 1)
