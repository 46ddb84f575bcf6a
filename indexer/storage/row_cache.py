"""Remembering things about rows by their ids, in arrays, since a dict would cost a Python object for each row."""

from collections.abc import Callable

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, narrowed, slices
from sentsift.parallel import with_checkpoints


class RowPositions:
    """Numbers ids 0, 1, 2, ... in the order in which they are added, and finds those numbers again.

    Use it to look rows up by id in arrays of your own that are kept in the same order.
    """

    def __init__(self, ids: Ints = NO_IDS) -> None:
        self._sorted_ids = NO_IDS
        self._positions = narrowed(NO_IDS)
        """The position of each of `_sorted_ids`."""
        self.add(ids)

    def __len__(self) -> int:
        return len(self._sorted_ids)

    def missing(self, ids: Ints) -> Ints:
        """Those of the ids that have not been added, in the order given. The ids must be distinct."""
        return ids[np.isin(ids, self._sorted_ids, assume_unique=True, invert=True)]

    def add(self, ids: Ints) -> None:
        """Give the next positions to ids that have not been added before."""
        if not len(ids):
            return
        all_ids = np.concatenate([self._sorted_ids, ids])
        new_positions = narrowed(np.arange(len(self), len(all_ids)))
        # A stable sort is quick on runs that are already in order.
        order = np.argsort(all_ids, kind="stable")
        self._sorted_ids = all_ids[order]
        self._positions = np.concatenate([self._positions, new_positions])[order]

    def of(self, ids: Ints) -> Ints:
        """The position of each id. All of them must have been added."""
        return self._positions[np.searchsorted(self._sorted_ids, ids)]


class RowCache:
    """Computes a value for each row, and never twice for the same row.

    Args:
        compute: From ids (rows,) to their values, (rows,) or (rows, columns).
        empty: An array of no rows, which gives the values' type and their number of columns.
        batch_rows: The most ids that `compute` is given at once.
    """

    def __init__(self, compute: Callable[[Ints], Floats], empty: Floats, batch_rows: int) -> None:
        self._compute = compute
        self._batch_rows = batch_rows
        self._positions = RowPositions()
        self._values = empty

    def get(self, ids: Ints) -> Floats:
        """The values of distinct ids. Those that are not yet known are computed, in the order given."""
        new_ids = self._positions.missing(ids)
        batches = with_checkpoints(slices(len(new_ids), self._batch_rows))
        new_values = [self._compute(new_ids[batch]) for batch in batches]
        self._values = np.concatenate([self._values, *new_values])
        self._positions.add(new_ids)
        return self._values[self._positions.of(ids)]
