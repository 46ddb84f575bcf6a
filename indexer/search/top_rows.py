"""One query's best rows in a scan, gathered from shards as their results come."""

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, narrowed


class TopRows:
    """Keeps the rows that score strictly above the `depth`-th best of all that were added.

    Rows that tie with the `depth`-th best are all left out. FAISS orders ties as it pleases, so this is what makes a
    result independent of shards and threads.

    After `merge`, `ids` and `scores` hold every added row that scores above `floor`, in no order.
    """

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.floor = -np.inf
        self.ids = narrowed(NO_IDS)
        self.scores: Floats = np.empty(0, np.float32)
        self._pending_ids: list[Ints] = []
        self._pending_scores: list[Floats] = []
        self._pending_rows = 0

    @classmethod
    def of(cls, ids: Ints, scores: Floats, depth: int) -> "TopRows":
        """The merged result of rows that include the `depth` best."""
        top = cls(depth)
        top.add(ids, scores)
        top.merge()
        return top

    def add(self, ids: Ints, scores: Floats) -> None:
        """Offer more rows. Merging costs as much as `depth` rows do, so they wait until there are that many."""
        above = np.flatnonzero(scores > self.floor)
        self._pending_ids.append(narrowed(ids[above]))
        self._pending_scores.append(scores[above])
        self._pending_rows += len(above)
        if self._pending_rows >= self.depth:
            self.merge()

    def raise_floor(self, score: float) -> None:
        """Note that at least `depth` rows are known to reach this score."""
        self.floor = max(self.floor, score)

    def merge(self) -> None:
        """Bring `ids`, `scores` and `floor` up to date."""
        ids = np.concatenate([self.ids, *self._pending_ids])
        scores = np.concatenate([self.scores, *self._pending_scores])
        if len(scores) >= self.depth:
            self.raise_floor(np.partition(scores, -self.depth)[-self.depth])
        above = np.flatnonzero(scores > self.floor)  # quicker than a mask that is true at random
        self.ids = ids[above]
        self.scores = scores[above]
        self._pending_ids = []
        self._pending_scores = []
        self._pending_rows = 0
