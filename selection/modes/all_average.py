"""The mode all-average: one query, for the average of all examples."""

from sentsift.arrays import Ints
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.queries import Queries


class AllAverage(Mode):
    description = "What is typical of all examples. The quickest."
    has_label_shares = False

    def queries(self, quotas: Ints) -> Queries:
        return self.maker.task_average()
