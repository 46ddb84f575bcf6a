"""Texts with their labels' probabilities: what a teacher or a student is fitted on."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.errors import InputError
from sentsift.selection.request import MAX_LABELS, Example


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    labels: list[str]
    targets: Floats
    """(texts, labels). A hard label is a row with a single one."""
    repeats: Ints
    """How many times each text counts."""

    @classmethod
    def hard(cls, texts: list[str], labels: list[str], places: Ints) -> "Labelled":
        return cls.soft(texts, labels, one_hot(places, len(labels)))

    @classmethod
    def soft(cls, texts: list[str], labels: list[str], targets: Floats) -> "Labelled":
        return cls(texts, labels, targets, np.ones(len(texts), np.int64))

    @classmethod
    def from_examples(cls, examples: Sequence[Example], labels: list[str] | None = None) -> "Labelled":
        """The examples that have a text and a label."""
        examples = with_labels(examples)
        labels = labels or labels_of(examples)
        if len(labels) < 2:
            found = f'all have the label "{labels[0]}"' if labels else 'none has a "label" field'
            raise InputError(
                f"Training a classifier needs examples of two labels or more, and {found}. "
                "Add some, or name the labels' column with --label-field."
            )
        return cls.hard([example.text for example in examples], labels, places_of(examples, labels))

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Labelled") -> "Labelled":
        targets, repeats = np.vstack([self.targets, other.targets]), np.concatenate([self.repeats, other.repeats])
        return Labelled([*self.texts, *other.texts], self.labels, targets, repeats)


def with_labels(examples: Iterable[Example]) -> list[Example]:
    return [example for example in examples if example.label and example.text.strip()]


def labels_of(examples: Iterable[Example]) -> list[str]:
    """The distinct labels in scikit-learn's order: whole numbers by value, and words by their characters."""
    labels = sorted({example.label or "" for example in with_labels(examples)})
    if len(labels) > MAX_LABELS:
        raise too_many_labels(len(labels))
    return sorted(labels, key=int) if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels) else labels


def places_of(examples: Iterable[Example], labels: Sequence[str]) -> Ints:
    """Each example's place among the labels, or -1."""
    places: dict[str | None, int] = {label: place for place, label in enumerate(labels)}
    return np.array([places.get(example.label, -1) for example in examples], np.int64)


def one_hot(places: Ints, count: int) -> Floats:
    return np.asarray(places[:, None] == np.arange(count), np.float32)


def too_many_labels(count: int) -> InputError:
    return InputError(
        f"The examples have {count:,} labels, and the limit is {MAX_LABELS:,}. "
        "Check that --label-field names the right column."
    )
