"""The batches of a whole run, each a function of its number, so that resuming and sharing out need no state."""

import math
from functools import lru_cache

import numpy as np

from sentsift.arrays import Ints, slices_by_weight
from sentsift.corpus.io.spooled import Ragged
from sentsift.training.pretraining.corruption import Batch, corrupted
from sentsift.training.pretraining.tokens import Vocabulary

GROUPED = 24
"""At least this many batches are cut from one run of rows sorted by length."""


class Batches:
    """A step is `parts` batches, each of like lengths and about equal tokens. Its rows are `size` on average."""

    def __init__(
        self, store: Ragged, vocabulary: Vocabulary, objective: str, steps: int, size: int, parts: int, seed: int
    ) -> None:
        self._store, self._vocabulary, self._objective = store, vocabulary, objective
        self._steps, self._size, self._parts, self._seed = steps, size, parts, seed
        # Rows are not grouped across epochs, or a batch of a small corpus would be one row again and again.
        self._span = max(1, min(-(-GROUPED // parts), store.rows // size))
        self._window = lru_cache(1)(self._cut)

    def __len__(self) -> int:
        return self._steps * self._parts

    def __getitem__(self, number: int) -> Batch:
        random = np.random.default_rng([self._seed, 0, number])
        return corrupted(*self._store.take(self.rows(number)), self._objective, self._vocabulary, random)  # type: ignore[arg-type]

    def rows(self, number: int) -> Ints:
        window, place = divmod(number, self._span * self._parts)
        return self._window(window)[place]

    def _cut(self, window: int) -> list[Ints]:
        first, steps = window * self._span, min(self._span, self._steps - window * self._span)
        rows = self._shuffled(np.arange(first * self._size, (first + steps) * self._size))
        rows = rows[np.argsort(self._store.lengths(rows), kind="stable")]
        ends, count = np.cumsum(self._store.lengths(rows) + 2), steps * self._parts
        cuts = np.arange(1, count)
        spare = np.searchsorted(ends, ends[-1] * cuts / count, "right") - cuts  # so that no batch is empty
        batches = np.split(rows, np.maximum.accumulate(spare.clip(0, len(rows) - count)) + cuts)
        return [batches[at] for at in np.random.default_rng([self._seed, 1, window]).permutation(count)]

    def _shuffled(self, places: Ints) -> Ints:
        """Each epoch strides through the rows in a way of its own, which takes no memory."""
        count = self._store.rows
        epochs, rows = np.divmod(places, count)
        for epoch in np.unique(epochs).tolist():
            start, stride = (
                int(share * count) for share in np.random.default_rng([self._seed, 2, epoch]).uniform(0.1, 0.9, 2)
            )
            while math.gcd(stride, count) != 1:
                stride += 1
            rows[epochs == epoch] = (start + stride * rows[epochs == epoch].astype(object)) % count
        return np.asarray(rows)


def fixed_batches(store: Ragged, vocabulary: Vocabulary, objective: str, tokens: int) -> list[Batch]:
    """Every row once, with masks that depend on no seed, so that any two runs can be compared."""
    rows = np.argsort(store.lengths(np.arange(store.rows)), kind="stable")
    return [
        corrupted(*store.take(rows[part]), objective, vocabulary, np.random.default_rng(part.start))  # type: ignore[arg-type]
        for part in slices_by_weight(store.lengths(rows) + 2, tokens)
    ]
