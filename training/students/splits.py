"""Keeping the rows that a model is scored on apart from those that it is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sentsift.arrays import Ints
from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.text.words import Copies, copy_keys
from sentsift.errors import InputError, counted, listed
from sentsift.selection.inputs import read_examples, read_test
from sentsift.selection.quotas import NO_LABEL, shuffled_ranks
from sentsift.selection.request import Example
from sentsift.selection.training_data import TrainingData, places_of, with_labels

NO_FOLD = -1


@dataclass(frozen=True)
class Splits:
    """A task's training rows and its test rows."""

    train: list[Example]
    """No copy or near-copy of a test text is among them."""
    labels: list[str]
    """The labels of the training rows, sorted."""
    test: list[Example]
    """The test rows that have a label, and so can be scored."""
    test_texts: list[str]
    """The texts of all the test rows. Retrieval must not return them."""
    warnings: list[str]

    @classmethod
    def read(cls, train: Any, test: Any, reading: ExampleOptions) -> "Splits":
        """Read both sets, each given like examples. `test` may be None."""
        examples = [Example.model_validate(row) for row in read_examples(train, reading)]
        test_rows = []
        if test is not None:
            test_rows = [Example.model_validate(row) for row in read_test(test, reading)]
        test_texts = [row.text for row in test_rows]

        kept = _without_copies(examples, test_texts)
        warnings = []
        if len(kept) < len(examples):
            left_out = counted(len(examples) - len(kept), "training row")
            warnings.append(f"Left out {left_out} that the test set also has, or has one word apart.")

        labels = TrainingData.from_examples(kept).labels
        scored_rows = with_labels(test_rows)
        if test is not None:
            warnings += _check_test_labels(scored_rows, len(test_rows), labels)
        return cls(kept, labels, scored_rows, test_texts, warnings)


def sampled(examples: Sequence[Example], shots: int | None, seed: int) -> list[Example]:
    """A seeded sample of at most `shots` examples of each label, in their own order. With None, all the examples."""
    if shots is None:
        return list(examples)
    labels = np.array([example.label or "" for example in examples])
    _, label_numbers = np.unique(labels, return_inverse=True)
    is_drawn = shuffled_ranks(label_numbers, seed) < shots
    return list(compress(examples, is_drawn & (labels != "")))


def folds(examples: Sequence[Example], labels: list[str], count: int, seed: int) -> Ints:
    """The fold of each example. Labels are spread evenly over the folds, and copies and near-copies stay together.

    An example gets NO_FOLD, and so is always trained on, if it has no label, or if holding it out would leave
    nothing of its label to train on.
    """
    has_text = [bool(example.text.strip()) for example in examples]
    example_labels = np.where(has_text, places_of(examples, labels), NO_LABEL)

    # Whole families of copies are dealt out to the folds. A family counts as having its first member's label.
    families = _copy_families([example.text for example in examples])
    _, first_members, example_families = np.unique(families, return_index=True, return_inverse=True)
    family_labels = example_labels[first_members]
    dealing_order = np.lexsort((shuffled_ranks(family_labels, seed), family_labels))
    family_folds = np.empty(len(family_labels), np.int64)
    family_folds[dealing_order] = np.arange(len(family_labels)) % count

    families_per_label = np.bincount(family_labels[family_labels != NO_LABEL], minlength=len(labels))
    scarce_labels = np.flatnonzero(families_per_label < 2)
    cannot_be_scored = (example_labels == NO_LABEL) | np.isin(example_labels, scarce_labels)
    family_folds[example_families[cannot_be_scored]] = NO_FOLD
    return family_folds[example_families]


def _copy_families(texts: list[str]) -> Ints:
    """A number for each text, which it shares with all the texts that a chain of copies and near-copies leads to."""
    keys = copy_keys(texts)
    all_keys = np.concatenate([keys.whole, keys.near])
    key_texts = np.concatenate([np.arange(len(texts)), keys.near_text])
    # In the graph, a text is linked to the first text that has each of its keys.
    _, first_occurrences, key_numbers = np.unique(all_keys, return_index=True, return_inverse=True)
    first_texts = key_texts[first_occurrences[key_numbers]]
    links = np.ones(len(key_texts), bool)
    graph = sparse.coo_array((links, (key_texts, first_texts)), shape=(len(texts), len(texts)))
    _, families = connected_components(graph, directed=False)
    return np.asarray(families)


def _without_copies(examples: list[Example], test_texts: list[str]) -> list[Example]:
    is_copy = Copies(test_texts).blocks(copy_keys([example.text for example in examples]))
    if is_copy.all():
        raise InputError(
            "Every training row is also a test row, or nearly, so a score would mean nothing. Name another file "
            "for --test, or leave it out of compare to cross-validate."
        )
    return list(compress(examples, ~is_copy))


def _check_test_labels(scored_rows: list[Example], test_row_count: int, labels: list[str]) -> list[str]:
    """Refuse a test set that shares no label with the training set, and return warnings of lesser faults."""
    if not scored_rows:
        raise InputError("The test set has no labels. Name their column with --label-field, or leave --test out.")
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
