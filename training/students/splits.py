"""Keeping the rows that a model is scored on apart from those that it is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from sentsift.arrays import Ints
from sentsift.corpus.labels import spellings_like
from sentsift.corpus.options import SplitOptions
from sentsift.corpus.text.copies import Copies, copy_keys
from sentsift.errors import InputError, counted, listed
from sentsift.selection.example import Example
from sentsift.selection.folds import folds_of
from sentsift.selection.inputs import LabelledRows, read_labelled, read_test
from sentsift.selection.label_names import LabelNames
from sentsift.selection.quotas import NO_LABEL, shuffled_ranks
from sentsift.selection.training_data import TrainingData, labels_of, places_of, with_labels

NO_ROWS = LabelledRows([], [])


@dataclass(frozen=True)
class Splits:
    """A task's training rows and its test rows."""

    train: list[Example]
    """None of them is a copy or a near-copy of a row of `test`."""
    labels: list[str]
    """The labels of the training rows, sorted."""
    test: list[Example]
    """The test rows that have a label, and so can be scored."""
    test_texts: list[str]
    """The texts of all the test rows. Retrieval must not return them."""
    warnings: list[str]
    names: LabelNames
    class_names: list[str]
    """If the training set stores its labels as numbers, the name that each number was read as."""

    @classmethod
    def read(
        cls, train: Any, test: Any, reading: SplitOptions, label_names: Any = None, keep_examples: bool = False
    ) -> "Splits":
        """Read both sets, each given like examples. `test` may be None, and so may `train` if there are names.

        A text that is in both is left out of the training rows, or with `keep_examples` out of the test rows.
        """
        names = LabelNames.read(label_names, reading.encoding)
        if train is None and not names:
            raise InputError("There is nothing to learn from. Give labelled examples, or --label-names.")
        read_train = NO_ROWS if train is None else read_labelled(train, reading)
        read_scored = NO_ROWS if test is None else read_test(test, reading)
        examples = [Example.model_validate(row) for row in read_train.rows]
        test_rows = [Example.model_validate(row) for row in read_scored.rows]
        test_texts = [row.text for row in test_rows]

        warnings = _warnings_of_examples(examples, reading)
        if keep_examples:
            kept = _without_copies(
                test_rows, [example.text for example in examples], "Every test row is also an example"
            )
            if len(kept) < len(test_rows):
                left_out = counted(len(test_rows) - len(kept), "test row")
                warnings.append(f"Not scored: {left_out} that the examples also have, or have one word apart.")
            test_rows = kept
        else:
            kept = _without_copies(examples, test_texts, "Every training row is also a test row")
            if len(kept) < len(examples):
                left_out = counted(len(examples) - len(kept), "training row")
                warnings.append(f"Left out {left_out} that the test set also has, or has one word apart.")
            examples = kept

        names = names.spelt_like(labels_of(examples), read_train.class_names)
        labels = TrainingData.from_examples([*examples, *names.as_examples()]).labels
        test_rows = _spelt_like(test_rows, labels, read_scored.class_names or read_train.class_names)
        scored_rows = with_labels(test_rows)
        if test is not None:
            warnings += _check_test_labels(scored_rows, len(test_rows), labels)
        return cls(examples, labels, scored_rows, test_texts, warnings, names, read_train.class_names)


def sampled(examples: Sequence[Example], shots: int | None, seed: int) -> list[Example]:
    """A seeded sample of at most `shots` examples of each label, in their own order. With None, all the examples."""
    if shots is None:
        return list(examples)
    labels = np.array([example.label or "" for example in examples])
    _, label_numbers = np.unique(labels, return_inverse=True)
    is_drawn = shuffled_ranks(label_numbers, seed) < shots
    return list(compress(examples, is_drawn & (labels != "")))


def folds(examples: Sequence[Example], labels: list[str], count: int, seed: int) -> Ints:
    """The fold of each example, as `folds_of` gives it."""
    has_text = [bool(example.text.strip()) for example in examples]
    example_labels = np.where(has_text, places_of(examples, labels), NO_LABEL)
    return folds_of([example.text for example in examples], example_labels, count, seed)


def _without_copies(examples: list[Example], other_texts: list[str], overlap: str) -> list[Example]:
    if not examples or not other_texts:
        return examples
    is_copy = Copies(other_texts).blocks(copy_keys([example.text for example in examples]))
    if is_copy.all():
        raise InputError(
            f"{overlap}, or nearly, so a score would mean nothing. Name another file for --test, or leave it out: "
            "train and compare then score on examples that they hold out."
        )
    return list(compress(examples, ~is_copy))


def _warnings_of_examples(examples: list[Example], reading: SplitOptions) -> list[str]:
    warnings = []
    if len(reading.text_field) > 1:
        warnings.append(
            f"The columns {listed(reading.text_field)} are joined into one text. That suits a title and its body. "
            "Tasks on pairs of sentences are not supported: single rows of the bank would get the pairs' labels."
        )
    unlabelled = sum(example.label is None for example in examples)
    if 0 < unlabelled < len(examples):
        warnings.append(f"No label on {counted(unlabelled, 'training row')}. They serve for searching alone.")
    return warnings


def _spelt_like(rows: list[Example], labels: list[str], class_names: list[str]) -> list[Example]:
    """A test set may have "true" for the label "True", or a class's number for its name."""
    spellings = spellings_like({row.label for row in rows if row.label}, labels, class_names)
    return [Example(text=row.text, label=spellings.get(row.label or "", row.label)) for row in rows]


def _check_test_labels(scored_rows: list[Example], test_row_count: int, labels: list[str]) -> list[str]:
    """Refuse a test set that shares no label with the training set, and return warnings of lesser faults."""
    if not scored_rows:
        raise InputError("The test set has no labels. Name their column with --test-label-field, or leave it out.")
    test_labels = sorted({row.label or "" for row in scored_rows})
    unseen_labels = sorted(set(test_labels) - set(labels))
    if unseen_labels == test_labels:
        raise InputError(
            f"The test set's labels ({listed(test_labels)}) are not the training set's ({listed(labels)}). "
            "Spell them alike."
        )
    warnings = []
    if unseen_labels:
        warnings.append(f"Only the test set has the labels {listed(unseen_labels, 10)}. Their rows count as errors.")
    unscored_count = test_row_count - len(scored_rows)
    if unscored_count > 0:
        warnings.append(f"Not scored: {counted(unscored_count, 'test row')} with no label or no text.")
    return warnings
