"""What a teacher is."""

import os
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from sentsift.arrays import Floats
from sentsift.files import printable


@runtime_checkable
class Teacher(Protocol):
    """A model that labels texts. Any object with these two members is one, and need not inherit from this class.

    Its labels are matched to the examples' by name, in any order and case. If it has a `name`, manifests and
    reports call it by that.

    Example:
        >>> import numpy as np
        >>> class CookOrSail:
        ...     labels = ["cook", "sail"]
        ...     def probabilities(self, texts):
        ...         return np.array([[0.9, 0.1] if "cook" in text.lower() else [0.1, 0.9] for text in texts])
        >>> isinstance(CookOrSail(), sentsift.Teacher)
        True
        >>> sentsift.Bank.open("bank").select("train.jsonl", 10, teacher=CookOrSail()).summary.labels
        {'cook': 5, 'sail': 5}
    """

    @property
    def labels(self) -> Sequence[str]:
        """The labels that it gives, in the order of the columns of `probabilities`."""

    def probabilities(self, texts: list[str]) -> Floats:
        """Say how likely each label is for each text.

        Args:
            texts: The texts to label. sentsift passes at most 4,096 at once.

        Returns:
            An array of shape (texts, labels), in which each row adds up to one. A row of NaN abstains.

        Example:
            >>> teacher = sentsift.load_teacher("ngram", "train.jsonl")
            >>> teacher.probabilities(["One text.", "Another."]).sum(axis=1).round(6)
            array([1., 1.])
        """


@runtime_checkable
class PoolTeacher(Protocol):
    """A teacher that does better if it first sees all the candidates together."""

    def for_pool(self, texts: list[str], wanted: int) -> Teacher:
        """Study a pool of which `wanted` rows are to be kept, and return the teacher for these rows and their like.

        That teacher studies no other pool, and its answer for a text does not depend on the other texts of a call.
        """


def name_of(teacher: object) -> str:
    """What a manifest or a report calls a teacher, which may be a name, a path, a model or a function."""
    if isinstance(teacher, str | os.PathLike):
        return printable(teacher)
    name = getattr(teacher, "name", None) or getattr(teacher, "__name__", None)
    return name if isinstance(name, str) else type(teacher).__name__


def size_of(teacher: object) -> int | None:
    """The bytes of a model's weights, if it tells them in `size_bytes`."""
    size: int | None = getattr(teacher, "size_bytes", None)
    return size
