"""Rows on their way into a selection."""

from dataclasses import dataclass, field

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, best_first
from sentsift.indexer.search.search import Hits


@dataclass(frozen=True)
class Picks:
    """Rows in order of preference, each with the score and the label of the query that found it."""

    ids: Ints = field(default_factory=lambda: NO_IDS)
    scores: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    groups: Ints = field(default_factory=lambda: NO_IDS)

    @classmethod
    def from_hits(cls, hits: list[Hits], groups: Ints) -> "Picks":
        ids, scores = map(np.concatenate, zip(*hits, strict=True))
        return cls(ids.astype(np.int64), scores, np.repeat(groups, [len(found.ids) for found in hits]))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Picks":
        return Picks(self.ids[rows], self.scores[rows], self.groups[rows])

    def __add__(self, other: "Picks") -> "Picks":
        return Picks(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def best_first(self) -> "Picks":
        return self[best_first(self.ids, self.scores)]
