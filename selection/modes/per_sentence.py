"""The mode per-sentence: a query for each example."""

from collections.abc import Callable

from sentsift.arrays import Floats, Ints
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.queries import Queries


class PerSentence(Mode):
    description = "The neighbours of each example, in turn."
    finds_neighbours = True
    warns_if_typical = False  # it uses averages only as a fallback

    def queries(self, quotas: Ints) -> Queries:
        return self.maker.sampled_examples()

    def fallback_queries(self) -> list[Queries]:
        return [self.maker.label_averages(), self.maker.task_average()]

    def rerank_queries(self, label_vectors: Floats, all_vectors: Floats, bank_mean: Callable[[], Floats]) -> Floats:
        return label_vectors
