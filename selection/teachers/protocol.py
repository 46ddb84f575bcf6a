"""What labels rows, and matching its labels to a task's."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from inspect import ismethod
from typing import Any, Protocol, runtime_checkable

import numpy as np

from sentsift.arrays import Floats, slices
from sentsift.errors import InputError, counted, listed
from sentsift.files import printable
from sentsift.progress import progress
from sentsift.selection.labelled import one_hot
from sentsift.selection.request import spelled

BATCH = 4096
"""A teacher is given at most this many texts at once."""


@runtime_checkable
class Teacher(Protocol):
    @property
    def labels(self) -> Sequence[str]: ...

    def probabilities(self, texts: list[str]) -> Floats:
        """(texts, labels), each row adding up to one."""


@dataclass(frozen=True)
class MatchedTeacher:
    """Any teacher, function or scikit-learn classifier, checked, and answering in the task's order of labels."""

    labels: list[str]
    _ask: Callable[[list[str]], Any]
    _columns: Sequence[str]
    """What the columns of an answer are called, unless the answer says so itself."""
    _renamed: bool
    """Whether the user named them, which overrules the answer."""

    @classmethod
    def of(cls, teacher: Any, labels: Sequence[str], renamed: Sequence[str] = ()) -> "MatchedTeacher":
        """A task with no labels takes the teacher's. `renamed` gives the teacher's outputs other names."""
        if ismethod(teacher) and teacher.__name__ in ("probabilities", "predict_proba"):
            teacher = teacher.__self__  # which knows its labels
        if isinstance(teacher, Teacher):
            ask, own = teacher.probabilities, teacher.labels
        else:
            ask, own = getattr(teacher, "predict_proba", teacher), getattr(teacher, "classes_", ())
        if not callable(ask):
            raise InputError(
                f"A {type(teacher).__name__} is no teacher. Pass a function from a list of texts to probabilities."
            )
        if renamed and len(own) and len(renamed) != len(own):
            raise InputError(
                f"--teacher-label is given {counted(len(renamed), 'time')}, and the teacher has "
                f"{counted(len(own), 'label')}: {listed(own)}. Give a name for each, in that order."
            )
        columns = _names(renamed or own) or list(labels)
        if not columns:
            raise InputError("Nothing says what the teacher's labels are. Name them with teacher_label=[...].")
        matched = cls(list(labels) or list(dict.fromkeys(columns)), ask, columns, bool(renamed))
        matched._matrix(columns)  # a mismatch is refused before any work is done
        return matched

    def probabilities(self, texts: list[str]) -> Floats:
        parts: list[Floats] = [np.empty((0, len(self.labels)))]
        with progress("Labelling", len(texts)) as advance:
            for part in slices(len(texts), BATCH):
                parts.append(self._checked(self._ask(texts[part]), len(texts[part])))
                advance(len(texts[part]))
        return np.vstack(parts)

    def _checked(self, answer: Any, count: int) -> Floats:
        try:
            names, table = _tabled(answer)
        except (TypeError, ValueError, KeyError):
            raise InputError(
                "The teacher's answer is not a table of numbers. For each text, return a row of probabilities, or a "
                "dict from every label to its probability."
            ) from None
        columns = self._columns if self._renamed or not names else names
        if table.shape != (count, len(columns)):
            raise InputError(
                f"For {counted(count, 'text')} the teacher gave the shape {table.shape}. Return a row for each text "
                f"and a column for each label: {listed(columns)}."
            )
        # Half precision leaves a sum this far from one.
        if not (np.all(table >= 0) and np.allclose(table.sum(axis=1), 1, atol=0.02)):
            raise InputError(
                "The teacher's answer is not probabilities: a row has NaN or a negative number, or does not add up "
                "to one. If these are logits, apply a softmax."
            )
        return np.asarray(table / table.sum(axis=1, keepdims=True) @ self._matrix(columns))

    def _matrix(self, columns: Sequence[str]) -> Floats:
        """(columns, labels). Names match exactly, or else whatever their case, with LABEL_0 standing for 0."""
        for plain in str, plain_label:
            places = {plain(label): place for place, label in enumerate(self.labels)}
            if len(places) == len(self.labels) and set(places) == set(map(plain, columns)):
                return one_hot(np.array([places[plain(column)] for column in columns]), len(places))
        raise InputError(
            f"The teacher's labels ({listed(columns)}) are not the task's ({listed(self.labels)}). Say which of the "
            "task's each stands for, by repeating --teacher-label in the teacher's order. If the examples have only "
            "some of its labels, give them with none."
        )


def name_of(teacher: Any) -> str:
    """What a manifest or a report calls a teacher."""
    if isinstance(teacher, str | os.PathLike):
        return printable(teacher)
    name = getattr(teacher, "name", None) or getattr(teacher, "__name__", None)
    return name if isinstance(name, str) else type(teacher).__name__


def _tabled(answer: Any) -> tuple[list[str], Floats]:
    """An array, a data frame, a dict of columns or a list of dicts, as its columns' names and its numbers."""
    if isinstance(answer, Mapping):
        return _names(answer), np.array(list(answer.values()), np.float64).T
    if isinstance(answer, list) and answer and isinstance(answer[0], Mapping):
        return _names(answer[0]), np.array([[row[name] for name in answer[0]] for row in answer], np.float64)
    if hasattr(answer, "detach"):
        answer = answer.detach().cpu().double().numpy()
    names = getattr(answer, "columns", ())
    return ([] if type(names).__name__ == "RangeIndex" else _names(names)), np.asarray(answer, np.float64)


def _names(labels: Any) -> list[str]:
    return [str(spelled(label.item() if isinstance(label, np.generic) else label)) for label in labels]


def plain_label(label: str) -> str:
    """How labels are compared when they do not match as they are."""
    return re.sub(r"^label_(?=[0-9]+$)", "", label.casefold())
