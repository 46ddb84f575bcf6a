"""The batches of a stage. Each is a function of its number, so resuming and sharing among processes need no state."""

import math
from functools import lru_cache

import numpy as np

from sentsift.arrays import Ints, slices_by_weight
from sentsift.corpus.io.spooled import RaggedRows
from sentsift.encoders.neural.vocabulary import Vocabulary
from sentsift.training.pretraining.corruption import CorruptedBatch, corrupt
from sentsift.training.pretraining.objectives import Objective

SPECIAL_TOKENS_PER_ROW = 2
"""The usual number of opening and closing tokens, for estimating the size of a batch."""
MIN_WINDOW_BATCHES = 24

# Each use of the seed has a stream of random numbers to itself.
_CORRUPTION_STREAM = 0
_BATCH_ORDER_STREAM = 1
_ROW_ORDER_STREAM = 2


class BatchSchedule:
    """Which rows each batch of a stage holds.

    The rows of several steps in a row, a window, are sorted by length and cut into batches of about equal tokens,
    which are then shuffled. So a batch needs little padding, and a step has `rows_per_step` rows only on average.
    """

    def __init__(self, stored: RaggedRows, *, steps: int, rows_per_step: int, batches_per_step: int, seed: int) -> None:
        self.stored = stored
        self.seed = seed
        self._steps = steps
        self._rows_per_step = rows_per_step
        self._batches_per_step = batches_per_step
        # A window is no longer than an epoch, or sorting would fill a batch with copies of one row.
        steps_per_epoch = stored.rows // rows_per_step
        self._window_steps = max(1, min(math.ceil(MIN_WINDOW_BATCHES / batches_per_step), steps_per_epoch))
        self._cached_window = lru_cache(maxsize=1)(self._window)

    def __len__(self) -> int:
        return self._steps * self._batches_per_step

    def rows(self, number: int) -> Ints:
        """The rows of the batch with this number."""
        window, place = divmod(number, self._window_steps * self._batches_per_step)
        return self._cached_window(window)[place]

    def _window(self, window: int) -> list[Ints]:
        """The rows of each of a window's batches."""
        first_step = window * self._window_steps
        end_step = min(first_step + self._window_steps, self._steps)
        rows = self._shuffled_rows(np.arange(first_step * self._rows_per_step, end_step * self._rows_per_step))
        rows = _by_length(self.stored, rows)
        batch_count = (end_step - first_step) * self._batches_per_step
        batches = np.split(rows, _even_cuts(_framed_lengths(self.stored, rows), batch_count))
        random = np.random.default_rng([self.seed, _BATCH_ORDER_STREAM, window])
        return [batches[place] for place in random.permutation(batch_count)]

    def _shuffled_rows(self, places: Ints) -> Ints:
        """The rows at these places in the sequence of all epochs.

        Each epoch walks through the rows with a start and a stride of its own. Unlike a permutation, that takes no
        memory. A stride that shares no factor with the number of rows visits each of them once.
        """
        row_count = self.stored.rows
        epochs, places_in_epoch = np.divmod(places, row_count)
        rows = np.empty(len(places), np.int64)
        for epoch in np.unique(epochs).tolist():
            random = np.random.default_rng([self.seed, _ROW_ORDER_STREAM, epoch])
            start = int(random.uniform(0.1, 0.9) * row_count)
            stride = int(random.uniform(0.1, 0.9) * row_count)
            while math.gcd(stride, row_count) != 1:
                stride += 1
            in_epoch = epochs == epoch
            strides_taken = places_in_epoch[in_epoch].astype(object)  # Python's integers cannot overflow
            rows[in_epoch] = (start + stride * strides_taken) % row_count
        return rows


class TrainingBatches:
    """A data set for the Hugging Face Trainer, each of whose items is a whole batch with masks of its own."""

    def __init__(self, schedule: BatchSchedule, objective: Objective, vocabulary: Vocabulary) -> None:
        self._schedule = schedule
        self._objective = objective
        self._vocabulary = vocabulary

    def __len__(self) -> int:
        return len(self._schedule)

    def __getitem__(self, number: int) -> CorruptedBatch:
        schedule = self._schedule
        random = np.random.default_rng([schedule.seed, _CORRUPTION_STREAM, number])
        return corrupt(schedule.stored, schedule.rows(number), self._objective, self._vocabulary, random)


def fixed_batches(
    stored: RaggedRows, objective: Objective, vocabulary: Vocabulary, batch_tokens: int
) -> list[CorruptedBatch]:
    """Every row once, with masks that do not depend on the run's seed, so that any two runs can be compared."""
    if stored.rows == 0:
        return []
    rows = _by_length(stored, np.arange(stored.rows))
    return [
        corrupt(stored, rows[part], objective, vocabulary, np.random.default_rng(part.start))
        for part in slices_by_weight(_framed_lengths(stored, rows), batch_tokens)
    ]


def _by_length(stored: RaggedRows, rows: Ints) -> Ints:
    return rows[np.argsort(stored.lengths(rows), kind="stable")]


def _framed_lengths(stored: RaggedRows, rows: Ints) -> Ints:
    return stored.lengths(rows) + SPECIAL_TOKENS_PER_ROW


def _even_cuts(lengths: Ints, batch_count: int) -> Ints:
    """Where to cut rows of these lengths into batches of about equal tokens, none of them empty."""
    ends = np.cumsum(lengths)
    cut_numbers = np.arange(1, batch_count)
    ideal_cuts = np.searchsorted(ends, ends[-1] * cut_numbers / batch_count, side="right")
    # One row is reserved for each batch. The cuts decide only how many of the spare rows come before them.
    spare_rows = len(lengths) - batch_count
    spare_before = np.maximum.accumulate(np.clip(ideal_cuts - cut_numbers, 0, spare_rows))
    cuts: Ints = cut_numbers + spare_before
    return cuts
