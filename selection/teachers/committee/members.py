"""The members of a committee. Each scores any text, and knows how it scores the examples when they are held out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.selection.folds import NO_FOLD
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.kernel_ridge import KernelRidge, fit_kernel_ridge
from sentsift.selection.teachers.protocol import Teacher, size_of
from sentsift.selection.teachers.vectors import SentenceVectors
from sentsift.selection.training_data import TrainingData

RIDGE_TO_LOGITS = 10
"""This puts a head's scores on about the scale of other members' log-probabilities."""
LEAST_PROBABILITY = 1e-3
"""Shared out among the labels, so that no member is infinitely sure."""


class Member(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def size_bytes(self) -> int | None: ...

    @property
    def held_out_logits(self) -> Floats:
        """(examples, labels). What it says of each example when it has not seen that example."""

    def logits(self, texts: Sequence[str]) -> Floats:
        """(texts, labels)"""


class Features(Protocol):
    """What a head reads of a text."""

    @property
    def size_bytes(self) -> int | None: ...

    def of(self, texts: Sequence[str]) -> Floats: ...


@dataclass(frozen=True)
class Openings:
    """The `Features` that are a model's states of the texts' first tokens."""

    vectors: SentenceVectors

    @property
    def size_bytes(self) -> int | None:
        return self.vectors.size_bytes

    def of(self, texts: Sequence[str]) -> Floats:
        return self.vectors.openings_of(texts)


@dataclass(frozen=True)
class HeadMember:
    """Kernel ridge regression on vectors."""

    name: str
    features: Features
    ridge: KernelRidge
    held_out_logits: Floats

    @classmethod
    def fit(cls, name: str, features: Features, data: TrainingData) -> "HeadMember":
        ridge, left_out_scores = fit_kernel_ridge(features.of(data.texts), data)
        return cls(name, features, ridge, RIDGE_TO_LOGITS * left_out_scores)

    @property
    def size_bytes(self) -> int | None:
        return self.features.size_bytes

    def logits(self, texts: Sequence[str]) -> Floats:
        return RIDGE_TO_LOGITS * self.ridge.scores(self.features.of(texts))


@dataclass(frozen=True)
class CrossValidatedMember:
    """Any other teacher. It is made once more for each fold, to score the examples of that fold."""

    name: str
    teacher: Teacher
    held_out_logits: Floats

    @classmethod
    def fit(
        cls, name: str, make: Callable[[TeacherContext], Teacher], context: TeacherContext, folds: Ints
    ) -> "CrossValidatedMember":
        data = context.training_data()
        held_out_logits = np.zeros(data.targets.shape)
        for fold in np.unique(folds[folds != NO_FOLD]):
            teacher = make(replace(context, data=data[folds != fold]))
            held_out_logits[folds == fold] = as_logits(teacher.probabilities(data[folds == fold].texts))
        return cls(name, make(context), held_out_logits)

    @property
    def size_bytes(self) -> int | None:
        return size_of(self.teacher)

    def logits(self, texts: Sequence[str]) -> Floats:
        return as_logits(self.teacher.probabilities(list(texts)))


def as_logits(probabilities: Floats) -> Floats:
    return np.asarray(np.log(probabilities + LEAST_PROBABILITY / probabilities.shape[1]))
