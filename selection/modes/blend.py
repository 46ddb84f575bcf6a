"""The mode blend: examples and label averages find a pool, of which the rows worded most like the examples are kept."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from sentsift.arrays import Floats, Ints, unit
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.inputs import EncodedExamples, ModeOptions
from sentsift.selection.modes.queries import Queries
from sentsift.selection.modes.wording import Wording
from sentsift.selection.picks import Picks
from sentsift.selection.rows import Rows

EXAMPLE_QUERIES = 64
"""More would bring no better rows. Every example still counts in the averages and in the wording."""
POOL_FACTOR_FOR_TOKENS = 4
"""The search cannot see how a row is written, so most of a smaller pool may be in the wrong case."""


class Blend(Mode):
    description = "Examples and label averages together, and then the wording. The best in most cases."
    finds_neighbours = True
    pool_factor = 2
    task_weight = 1.0
    whitens_averages = True

    def __init__(self, examples: EncodedExamples, rows: Rows, options: ModeOptions) -> None:
        super().__init__(examples, rows, options)
        self._wording = Wording([*examples.texts, *options.like], rows, options.tokenizer)
        if options.tokenizer is not None:
            self.pool_factor = POOL_FACTOR_FOR_TOKENS

    def queries(self, quotas: Ints) -> Queries:
        examples = self.maker.sampled_examples(EXAMPLE_QUERIES)
        # A label's examples offer only its quota between them. The averages, which are cheap, may go deeper.
        share_of_quota = np.ceil(quotas[examples.groups] * examples.paces)
        limits = np.minimum(share_of_quota, examples.limits).astype(np.int64)
        return replace(examples, limits=limits) + self._averages

    def guides(self) -> Queries:
        return self._averages

    @cached_property
    def _averages(self) -> Queries:
        return self.maker.label_averages()

    def second_look(self, pool: Picks, quotas: Ints) -> Picks:
        return self._wording.best(pool, quotas)

    def rerank_queries(self, label_vectors: Floats, all_vectors: Floats, bank_mean: Callable[[], Floats]) -> Floats:
        examples = unit(label_vectors - bank_mean())
        label_average = unit(label_vectors.mean(axis=0) - bank_mean())
        task_average = unit(all_vectors.mean(axis=0) - bank_mean())
        return unit(np.vstack([examples, label_average]) + task_average)
