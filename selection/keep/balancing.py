"""The two steps of a rule that chooses: growing a pool until each label has its quota, and filling the quotas."""

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.selection.keep.protocol import FindPool, Goal, KeptRows, Pool
from sentsift.selection.quotas import apportion, fill

# While only some labels are short, the pool may grow to the larger of these two.
BALANCING_TIMES_FIRST_POOL = 4
BALANCING_CANDIDATES = 2000

# While the total is short, it may grow to the larger of these two as well.
FILLING_TIMES_SIZE = 100
FILLING_CANDIDATES = 100_000

HOPELESS_CANDIDATES = 5000
"""A confidence that none of this many candidates reaches is taken to be out of the teacher's reach."""

GROWTH_MARGIN = 1.2
"""Searching a little too deep is cheaper than searching again."""
LEAST_GROWTH = 1.5
MOST_GROWTH = 4


def grow_pool(find_pool: FindPool, goal: Goal) -> Pool:
    """Find ever larger pools until each label has its quota, the bank is used up, or a limit is reached."""
    quotas = apportion(goal.size, goal.shares)
    wanted = goal.first_pool
    while True:
        pool = find_pool(wanted)
        eligible = pool.eligible_by_label()
        limit = min(_pool_limit(int(eligible.sum()), goal), goal.largest_pool)
        quotas_are_met = (eligible >= quotas).all()
        bank_is_used_up = len(pool) < wanted
        if quotas_are_met or bank_is_used_up or wanted >= limit:
            return pool
        wanted = min(limit, round(wanted * _growth(eligible, quotas)))


def best_of_each_label(pool: Pool, merit: Floats, goal: Goal) -> KeptRows:
    """Keep each label's quota of its eligible rows of highest `merit`, which has the shape (candidates,).

    Where a label is short, the best of the other labels' spare rows stand in.
    """
    quotas = apportion(goal.size, goal.shares)
    chosen = fill(pool.labels[pool.eligible], merit[pool.eligible], quotas)
    return KeptRows(positions=np.sort(pool.eligible[chosen]), lacking=quotas - pool.eligible_by_label())


def _pool_limit(eligible_rows: int, goal: Goal) -> int:
    """Say how large a pool is worth labelling, given how many of its rows are eligible so far."""
    if eligible_rows == 0:
        return HOPELESS_CANDIDATES
    for_balancing = max(BALANCING_TIMES_FIRST_POOL * goal.first_pool, BALANCING_CANDIDATES)
    if eligible_rows >= goal.size:
        return for_balancing
    return max(for_balancing, FILLING_TIMES_SIZE * goal.size, FILLING_CANDIDATES)


def _growth(eligible: Ints, quotas: Ints) -> float:
    """Estimate how many times larger the pool must be for the label that is furthest from its quota."""
    # A label with no row counts as having a tenth of one, which asks for the most growth and divides by no zero.
    needed = (quotas / np.maximum(eligible, 0.1)).max()
    return float(np.clip(GROWTH_MARGIN * needed, LEAST_GROWTH, MOST_GROWTH))
