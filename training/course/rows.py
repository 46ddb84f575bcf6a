"""Which rows of the bank a course takes, and how many."""

from functools import cached_property

import numpy as np

from sentsift.corpus.text.words import word_counts
from sentsift.selection.example import Example
from sentsift.selection.request import Request
from sentsift.selection.topics import find_examples
from sentsift.training.selftrain.trial import Trial

WORDS = 100_000
"""The default size is so many words' worth of rows, since a transformer's time goes with the words."""
FEWEST_ROWS = 500
MOST_ROWS = 6000
ROWS_PER_LABEL = 120
"""With many labels the size grows, up to the next figure."""
MOST_ROWS_FOR_MANY_LABELS = 20_000
TABLE_TIMES = 3
"""A table of tokens learns from this many times the rows."""
MEASURED_ROWS = 2000
LONGEST_COUNTED = 200
"""A model reads no more words of a text than about this."""
WORDS_FOR_ROW_ITSELF = 2
"""What a row's special tokens cost."""


class RowSource:
    """Selects for one trial, without a teacher, and gathers the warnings."""

    def __init__(self, trial: Trial, mode: str) -> None:
        self._trial = trial
        self._mode = mode
        self._backend = trial.experiment.bank.backend
        self.warnings: list[str] = []

    def texts(self, request: Request, size: int) -> list[str]:
        """The rows for a trial's request. Only the warnings of the latest selection are kept."""
        changes: dict[str, object] = {"size": size, "mode": self._mode}
        if self._trial.experiment.has_only_names:
            unlabelled = [example for example in request.examples if example.label is None]
            changes |= {"examples": (*unlabelled, *self._found_examples), "exclude_examples": False}
        selection = self._backend.select(request.model_copy(update=changes).without_teacher(), None)
        # Unless the user asked for this size, a bank that has fewer rows is no cause for a warning.
        tells_shortfall = self._trial.experiment.options.size is not None or len(selection) == 0
        self.warnings = selection.summary.notices() if tells_shortfall else selection.summary.warnings
        texts: list[str] = selection.table["text"].to_pylist()
        return texts

    def default_size(self) -> int:
        sample = self.texts(self._trial.request, MEASURED_ROWS)
        if not sample:
            return FEWEST_ROWS
        words_per_row = word_counts(sample).clip(max=LONGEST_COUNTED).mean() + WORDS_FOR_ROW_ITSELF
        for_labels = min(ROWS_PER_LABEL * len(self._trial.gold.labels), MOST_ROWS_FOR_MANY_LABELS)
        return max(int(np.clip(round(WORDS / words_per_row, -2), FEWEST_ROWS, MOST_ROWS)), for_labels)

    def size_for_table(self, size: int | None) -> int:
        return TABLE_TIMES * (size or self.default_size())

    @cached_property
    def _found_examples(self) -> tuple[Example, ...]:
        return tuple(find_examples(self._backend, self._trial.request, self._trial.experiment.options.device))
