"""The keep rule `all`: the teacher labels the rows that would be selected without it, and all of them stay."""

from dataclasses import replace

import numpy as np

from sentsift.arrays import Ints
from sentsift.selection.keep.protocol import FindPool, Goal, KeepRule, KeptRows, Pool
from sentsift.selection.quotas import apportion

MOST_GROWTH = 10


class KeepAll(KeepRule):
    chooses = False

    def keep(self, find_pool: FindPool, goal: Goal) -> KeptRows:
        pool = find_pool(goal.size)
        asked = goal.size
        limit = min(goal.largest_pool, MOST_GROWTH * goal.size)
        # The next nearest rows take the places of those on which the teacher abstained.
        while len(pool.eligible) < goal.size and len(pool) == asked < limit:
            asked = min(limit, asked + goal.size - len(pool.eligible))
            pool = find_pool(asked)
        return whole_pool(replace(pool, eligible=pool.eligible[: goal.size]), goal.shares)


def whole_pool(pool: Pool, shares: Ints) -> KeptRows:
    """Keep every eligible row. Nothing balances the labels, so only one that has no row at all counts as short."""
    quotas = apportion(len(pool), shares)
    lacking = np.where(pool.eligible_by_label() == 0, quotas, 0)
    return KeptRows(pool.eligible, lacking)
