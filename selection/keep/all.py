"""The keep rule `all`: the teacher labels the rows that would be selected without it, and all of them stay."""

import numpy as np

from sentsift.arrays import Ints
from sentsift.selection.keep.protocol import FindPool, Goal, KeepRule, KeptRows, Pool
from sentsift.selection.quotas import apportion


class KeepAll(KeepRule):
    chooses = False

    def keep(self, find_pool: FindPool, goal: Goal) -> KeptRows:
        return whole_pool(find_pool(goal.size), goal.shares)


def whole_pool(pool: Pool, shares: Ints) -> KeptRows:
    """Keep every eligible row. Nothing balances the labels, so only one that has no row at all counts as short."""
    quotas = apportion(len(pool), shares)
    lacking = np.where(pool.eligible_by_label() == 0, quotas, 0)
    return KeptRows(pool.eligible, lacking)
