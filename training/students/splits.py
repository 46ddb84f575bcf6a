"""Training and test rows that are kept apart."""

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
from sentsift.selection.labelled import Labelled, places_of, with_labels
from sentsift.selection.quotas import shuffled_ranks
from sentsift.selection.request import Example

NO_FOLD = -1


@dataclass(frozen=True)
class Splits:
    train: list[Example]
    """No copy or near-copy of a test text is among them."""
    labels: list[str]
    test: list[Example]
    """The test rows that have a label."""
    test_texts: list[str]
    """All of them, which retrieval must not return."""
    warnings: list[str]

    @classmethod
    def read(cls, train: Any, test: Any, reading: ExampleOptions) -> "Splits":
        examples = list(map(Example.model_validate, read_examples(train, reading)))
        tests = [] if test is None else list(map(Example.model_validate, read_test(test, reading)))
        texts, warnings = [row.text for row in tests], []
        apart = ~Copies(texts).blocks(copy_keys([example.text for example in examples]))
        if not apart.any():
            raise InputError(
                "Every training row is also a test row, or nearly, so a score would mean nothing. Name another file "
                "for --test, or leave it out of compare to cross-validate."
            )
        if copies := int((~apart).sum()):
            warnings.append(
                f"Left out {counted(copies, 'training row')} that the test set also has, or has one word apart."
            )
        examples = list(compress(examples, apart))
        labels, scored = Labelled.from_examples(examples).labels, with_labels(tests)
        if test is not None:
            warnings += _test_warnings(scored, len(tests), labels)
        return cls(examples, labels, scored, texts, warnings)


def sampled(examples: Sequence[Example], shots: int | None, seed: int) -> list[Example]:
    """At most `shots` examples of each label, in their own order."""
    if shots is None:
        return list(examples)
    names, places = np.unique([example.label or "" for example in examples], return_inverse=True)
    return list(compress(examples, (shuffled_ranks(places, seed) < shots) & (names[places] != "")))


def folds(examples: Sequence[Example], labels: list[str], count: int, seed: int) -> Ints:
    """Each example's fold. Labels are spread evenly and copies and near-copies stay together.

    An example that cannot be scored has NO_FOLD: it has no label, or a fold without it would lack its label.
    """
    places = np.where([bool(example.text.strip()) for example in examples], places_of(examples, labels), -1)
    _, firsts, groups = np.unique(
        _families([example.text for example in examples]), return_index=True, return_inverse=True
    )
    own = places[firsts]
    lone = np.flatnonzero(np.bincount(own[own >= 0], minlength=len(labels)) < 2)
    order = np.lexsort((shuffled_ranks(own, seed), own))
    found = np.empty(len(own), np.int64)
    found[order] = np.arange(len(own)) % count
    found[groups[(places < 0) | np.isin(places, lone)]] = NO_FOLD
    return found[groups]


def _families(texts: list[str]) -> Ints:
    """A number for each text, shared by those that a chain of copies and near-copies joins."""
    keys = copy_keys(texts)
    owners = np.concatenate([np.arange(len(texts)), keys.near_text])
    _, firsts, places = np.unique(np.concatenate([keys.whole, keys.near]), return_index=True, return_inverse=True)
    links = sparse.coo_array((np.ones(len(owners), bool), (owners, owners[firsts[places]])), (len(texts), len(texts)))
    return np.asarray(connected_components(links, directed=False)[1])


def _test_warnings(scored: list[Example], rows: int, labels: list[str]) -> list[str]:
    found = sorted({row.label or "" for row in scored})
    unseen = [label for label in found if label not in set(labels)]
    if not scored:
        raise InputError("The test set has no labels. Name their column with --label-field, or leave --test out.")
    if unseen == found:
        raise InputError(
            f"The test set's labels ({listed(found)}) are not the training set's ({listed(labels)}). Spell them alike."
        )
    warnings = [f"Only the test set has the labels {listed(unseen, 10)}. Their rows count as errors."] * bool(unseen)
    return warnings + [f"Not scored: {counted(rows - len(scored), 'test row')} with no label or no text."] * (
        rows > len(scored)
    )
