"""Sentences marked as good or bad, as one shift of every query (after Rocchio's relevance feedback)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Floats, unit
from sentsift.errors import counted
from sentsift.indexer.storage.store import Store
from sentsift.selection.modes.bank_statistics import Background
from sentsift.selection.request import Request
from sentsift.selection.task import Task, encoded

TOWARDS, AWAY = 0.3, 0.35
"""The lengths of the two shifts after many marks, beside a query's length of one. One mark gives half."""


@dataclass(frozen=True)
class Feedback:
    shift: Floats | None
    warnings: list[str]

    @classmethod
    def of(cls, request: Request, task: Task, store: Store) -> "Feedback":
        """A bad row was found for being near the task, so only what sets it apart from the task counts against it."""
        if not (request.like or request.unlike):
            return cls(None, [])
        liked, disliked = (_readable(texts, store) for texts in (request.like, request.unlike))
        shift = TOWARDS * _pull(liked, store.query_mean, store) - AWAY * _pull(
            disliked, task.vectors.mean(axis=0), store
        )
        unread = len(request.like) + len(request.unlike) - len(liked) - len(disliked)
        note = f"Ignored {counted(unread, 'sentence')} of --like and --unlike: empty, or unknown to the encoder."
        return cls(shift, [note] * bool(unread))

    def moved(self, queries: Floats) -> Floats:
        return queries if self.shift is None else unit(queries) + self.shift


def _readable(texts: Sequence[str], store: Store) -> Floats:
    vectors = encoded(texts, store.encoder)
    return vectors[vectors.any(axis=1)]


def _pull(marked: Floats, origin: Floats, store: Store) -> Floats:
    if not len(marked):
        return np.zeros(len(origin))
    direction = Background.of(store).whiten(marked.mean(axis=0, dtype=np.float64) - origin, len(marked))
    return unit(direction) * len(marked) / (len(marked) + 1)
