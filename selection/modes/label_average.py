"""The mode label-average: a query for the average of each label's examples."""

from sentsift.arrays import Ints
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.queries import Queries


class LabelAverage(Mode):
    description = "What is typical of each label."
    needs_labels = True

    def queries(self, quotas: Ints) -> Queries:
        return self.maker.label_averages()
