"""The keep rule `uncertain`: each label keeps the rows of a larger pool that the teacher is least sure of."""

import numpy as np

from sentsift.selection.keep.balancing import best_of_each_label, grow_pool
from sentsift.selection.keep.protocol import FindPool, Goal, KeepRule, KeptRows


class KeepUncertain(KeepRule):
    chooses = True

    def keep(self, find_pool: FindPool, goal: Goal) -> KeptRows:
        pool = grow_pool(find_pool, goal)
        likeliest = np.sort(pool.probabilities, axis=1)[:, -2:]
        return best_of_each_label(pool, merit=likeliest[:, 0] - likeliest[:, -1], goal=goal)
