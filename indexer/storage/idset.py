"""A set of ids, held as ranges so that a whole source takes two numbers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Ints, Mask


@dataclass(frozen=True)
class IdSet:
    bounds: Ints
    """The start and the stop of each range in turn, ascending. A range holds its start but not its stop.

    So an id is a member if an odd number of bounds are less than it or equal to it.
    """

    @classmethod
    def from_ranges(cls, ranges: Iterable[tuple[int, int]]) -> "IdSet":
        """The union of (start, stop) ranges, which may overlap."""
        pairs = np.array(list(ranges), np.int64).reshape(-1, 2)
        # Sorting the starts and the stops apart pairs them differently, but leaves the union as it is.
        return cls._from_sorted(np.sort(pairs[:, 0]), np.sort(pairs[:, 1]))

    @classmethod
    def from_ids(cls, ids: Ints) -> "IdSet":
        starts = np.sort(ids)
        return cls._from_sorted(starts, starts + 1)

    @classmethod
    def _from_sorted(cls, starts: Ints, stops: Ints) -> "IdSet":
        """Join the ranges that touch or overlap."""
        gap_follows = stops[:-1] < starts[1:]
        begins_run = np.ones(len(starts), bool)
        begins_run[1:] = gap_follows
        ends_run = np.ones(len(stops), bool)
        ends_run[:-1] = gap_follows
        return cls(np.stack([starts[begins_run], stops[ends_run]], axis=1).ravel())

    @property
    def _starts(self) -> Ints:
        return self.bounds[0::2]

    @property
    def _stops(self) -> Ints:
        return self.bounds[1::2]

    def __len__(self) -> int:
        return int((self._stops - self._starts).sum())

    def ranges(self) -> list[tuple[int, int]]:
        return list(zip(self._starts.tolist(), self._stops.tolist(), strict=True))

    def without(self, other: "IdSet") -> "IdSet":
        """The members that are not in the other set."""
        # Between two neighbouring edges, membership of neither set changes.
        edges = np.union1d(self.bounds, other.bounds)
        kept = np.flatnonzero(self.contains(edges) & ~other.contains(edges))
        return self._from_sorted(edges[kept], edges[kept + 1])

    def contains(self, ids: Ints) -> Mask:
        is_member: Mask = self._bounds_up_to(ids) % 2 == 1
        return is_member

    def mask(self, first_id: int, rows: int) -> Mask:
        """What `contains` gives for `rows` consecutive ids, but much faster."""
        stop_id = first_id + rows
        low, high = self._bounds_up_to(np.array([first_id, stop_id]))
        run_lengths = np.diff(self.bounds[low:high], prepend=first_id, append=stop_id)
        run_is_member = np.arange(low, high + 1) % 2 == 1
        return np.repeat(run_is_member, run_lengths)

    def below(self, ids: Ints) -> Ints:
        """For each id, how many members are less than it."""
        # That is the sum of the stops passed, less the starts passed. A range that is still open stops at the id.
        signed_bounds = self.bounds * np.tile([-1, 1], len(self.bounds) // 2)
        running_sums = np.append(0, np.cumsum(signed_bounds))
        open_range_stops = np.where(self.contains(ids), ids, 0)
        counts: Ints = running_sums[self._bounds_up_to(ids)] + open_range_stops
        return counts

    def counts_between(self, edges: Ints) -> Ints:
        """How many members lie from each of the ascending edges up to the next."""
        return np.diff(self.below(edges))

    def _bounds_up_to(self, ids: Ints) -> Ints:
        return np.searchsorted(self.bounds, ids, "right")
