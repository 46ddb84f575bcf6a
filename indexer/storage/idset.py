"""A set of ids as ranges, so that a whole source takes two numbers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Ints, Mask


@dataclass(frozen=True)
class IdSet:
    bounds: Ints
    """Ascending: the start and the stop of each range in turn."""

    @classmethod
    def from_ranges(cls, ranges: Iterable[tuple[int, int]]) -> "IdSet":
        """The union of ranges that may overlap."""
        starts, stops = np.sort(np.array(list(ranges), np.int64).reshape(-1, 2), axis=0).T
        return cls._merged(starts, stops)

    @classmethod
    def from_ids(cls, ids: Ints) -> "IdSet":
        return cls._merged(np.sort(ids), np.sort(ids) + 1)

    @classmethod
    def _merged(cls, starts: Ints, stops: Ints) -> "IdSet":
        opens = np.ones(len(starts), bool)
        opens[1:] = starts[1:] > stops[:-1]
        return cls(np.stack([starts[opens], stops[np.roll(opens, -1)]], axis=1).ravel())

    def __len__(self) -> int:
        return int((self.bounds[1::2] - self.bounds[::2]).sum())

    def ranges(self) -> list[tuple[int, int]]:
        return list(zip(self.bounds[::2].tolist(), self.bounds[1::2].tolist(), strict=True))

    def without(self, other: "IdSet") -> "IdSet":
        edges = np.union1d(self.bounds, other.bounds)
        kept = np.flatnonzero(self.contains(edges) & ~other.contains(edges))
        return self._merged(edges[kept], edges[kept + 1])

    def contains(self, ids: Ints) -> Mask:
        inside: Mask = np.searchsorted(self.bounds, ids, "right") % 2 == 1
        return inside

    def below(self, ids: Ints) -> Ints:
        """How many members are less than each id."""
        places = np.searchsorted(self.bounds, ids, "right")
        signs = np.tile([-1, 1], len(self.bounds) // 2)
        counts: Ints = np.append(0, np.cumsum(self.bounds * signs))[places] + ids * (places % 2)
        return counts

    def mask(self, first_id: int, rows: int) -> Mask:
        """`contains` for consecutive ids."""
        low, high = np.searchsorted(self.bounds, [first_id, first_id + rows], "right")
        runs = np.diff([first_id, *self.bounds[low:high], first_id + rows])
        return np.repeat(np.arange(low, high + 1) % 2 == 1, runs)
