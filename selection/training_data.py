"""Texts with their labels' probabilities: what a teacher or a student is fitted on."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import xxhash

from sentsift.arrays import Floats, Ints, Mask
from sentsift.corpus.labels import describe_scores
from sentsift.errors import InputError
from sentsift.selection.example import Example
from sentsift.selection.request import MAX_LABELS

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
"""A whole number in its one plain spelling, and short enough for 64 bits."""


@dataclass(frozen=True)
class TrainingData:
    """Texts and their targets. Adding two that have the same `labels` joins their texts."""

    texts: list[str]
    labels: list[str]
    """The names of all labels, in the order of the columns of `targets`."""
    targets: Floats
    """(texts, labels). Each text's probabilities. A hard label is a row with a single one."""
    repeats: Ints
    """(texts,). How many times each text counts."""

    @classmethod
    def hard(cls, texts: list[str], labels: list[str], places: Ints) -> "TrainingData":
        """Give each text one label. `places` holds that label's place among `labels`."""
        return cls.soft(texts, labels, one_hot(places, len(labels)))

    @classmethod
    def soft(cls, texts: list[str], labels: list[str], targets: Floats) -> "TrainingData":
        """Give each text a probability of each label. Every text counts once."""
        return cls(texts, labels, targets, repeats=np.ones(len(texts), np.int64))

    @classmethod
    def from_examples(cls, examples: Sequence[Example], labels: list[str] | None = None) -> "TrainingData":
        """Take the examples that have a text and a label. `labels` defaults to those that they have."""
        usable = with_labels(examples)
        labels = labels or labels_of(usable)
        if len(labels) < 2:
            found = f'all have the label "{labels[0]}"' if labels else 'none has a "label" field'
            raise InputError(
                f"Training a classifier needs examples of two labels or more, and {found}. "
                "Add some, or name the labels' column with --label-field."
            )
        if scores := describe_scores(Counter(example.label or "" for example in usable)):
            raise InputError(scores)
        texts = [example.text for example in usable]
        return cls.hard(texts, labels, places_of(usable, labels))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: Ints | Mask) -> "TrainingData":
        places = np.arange(len(self))[rows]
        texts = [self.texts[place] for place in places]
        return TrainingData(texts, self.labels, self.targets[places], self.repeats[places])

    def digest(self) -> str:
        """A hash of all that a model could learn from it."""
        digest = xxhash.xxh3_128(json.dumps([self.texts, self.labels]).encode())
        digest.update(self.targets.astype(np.float32).tobytes())
        digest.update(self.repeats.astype(np.int64).tobytes())
        return digest.hexdigest()

    def __add__(self, other: "TrainingData") -> "TrainingData":
        return TrainingData(
            texts=[*self.texts, *other.texts],
            labels=self.labels,
            targets=np.vstack([self.targets, other.targets]),
            repeats=np.concatenate([self.repeats, other.repeats]),
        )


def with_labels(examples: Iterable[Example]) -> list[Example]:
    """Keep the examples that have a label and are not blank."""
    return [example for example in examples if example.label and example.text.strip()]


def labels_of(examples: Iterable[Example]) -> list[str]:
    """Return the distinct labels in scikit-learn's order: by value if all are whole numbers, or else as text."""
    labels = {example.label for example in with_labels(examples) if example.label is not None}
    if len(labels) > MAX_LABELS:
        raise too_many_labels(len(labels))
    if all(_WHOLE_NUMBER.fullmatch(label) for label in labels):
        return sorted(labels, key=int)
    return sorted(labels)


def places_of(examples: Iterable[Example], labels: Sequence[str]) -> Ints:
    """Return the place among `labels` of each example's label, or -1 where it has none of them."""
    places: dict[str | None, int] = {label: place for place, label in enumerate(labels)}
    return np.array([places.get(example.label, -1) for example in examples], np.int64)


def one_hot(places: Ints, count: int) -> Floats:
    """Return (places, count) zeros, with a one in each row at its place. The place -1 leaves its row at zero."""
    return np.asarray(places[:, None] == np.arange(count), np.float32)


def too_many_labels(count: int) -> InputError:
    """Return the error for examples with more labels than the limit, which mostly means a wrong column."""
    return InputError(
        f"The examples have {count:,} labels, and the limit is {MAX_LABELS:,}. "
        "Check that --label-field names the right column."
    )
