"""Rows on their way into a selection."""

from dataclasses import dataclass, field

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, best_first
from sentsift.indexer.search.search import Hits

SCORE_DECIMALS = 6
"""As many as float32 vectors hold. Scores that are rounded to them read the same from every file format."""


@dataclass(frozen=True)
class Picks:
    """Rows of a bank in order of preference. Each array has the shape (rows,)."""

    ids: Ints = field(default_factory=lambda: NO_IDS)
    scores: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    """The score that each row has for the query that found it."""
    groups: Ints = field(default_factory=lambda: NO_IDS)
    """The place of that query's label among the task's labels, or -1 if it has none."""

    @classmethod
    def from_hits(cls, hits: list[Hits], groups: Ints) -> "Picks":
        """Join the hits of several queries. `groups` has one entry for each query."""
        ids = np.concatenate([found.ids for found in hits])
        scores = np.concatenate([found.scores for found in hits])
        lengths = [len(found.ids) for found in hits]
        return cls(ids.astype(np.int64), scores, np.repeat(groups, lengths))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Picks":
        return Picks(self.ids[rows], self.scores[rows], self.groups[rows])

    def __add__(self, other: "Picks") -> "Picks":
        return Picks(
            np.concatenate([self.ids, other.ids]),
            np.concatenate([self.scores, other.scores]),
            np.concatenate([self.groups, other.groups]),
        )

    def best_first(self) -> "Picks":
        """Order the rows by falling score, and by rising id among equals."""
        return self[best_first(self.ids, self.scores)]

    def rounded_scores(self) -> Floats:
        """Return the scores as users see them."""
        return self.scores.astype(np.float64).round(SCORE_DECIMALS)

    def group_sizes(self, groups: int) -> list[int]:
        """Count the rows of each of so many groups. Rows with no label are not counted."""
        with_label = self.groups[self.groups >= 0]
        return list(np.bincount(with_label, minlength=groups).tolist())
