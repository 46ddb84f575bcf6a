"""The keep rule `confident`: each label keeps the rows of a larger pool that the teacher is most sure of."""

from sentsift.selection.keep.balancing import best_of_each_label, grow_pool
from sentsift.selection.keep.protocol import FindPool, Goal, KeepRule, KeptRows


class KeepConfident(KeepRule):
    chooses = True

    def keep(self, find_pool: FindPool, goal: Goal) -> KeptRows:
        pool = grow_pool(find_pool, goal)
        confidences = pool.probabilities.max(axis=1)
        return best_of_each_label(pool, confidences, goal)
