"""Checking a teacher's answers, and matching its labels to those of a task."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import ismethod
from typing import Any

import numpy as np

from sentsift.arrays import Floats, slices
from sentsift.errors import InputError, counted, listed
from sentsift.progress import progress
from sentsift.selection.request import spelled
from sentsift.selection.training_data import one_hot

TEXTS_AT_ONCE = 4096
"""A teacher is given at most this many texts in one call."""
SUM_TOLERANCE = 0.02
"""Half precision can leave the sum of a row of probabilities this far from one."""


@dataclass(frozen=True)
class MatchedTeacher:
    """A `Teacher` that wraps whatever the user gave, checks its answers, and puts them in the task's order."""

    labels: list[str]
    """The task's labels."""
    _ask: Callable[[list[str]], Any]
    _columns: Sequence[str]
    """What the columns of an answer are called, unless the answer names them itself."""
    _user_named_columns: bool
    """If true, `_columns` overrules even the names in an answer."""

    @classmethod
    def of(cls, teacher: Any, labels: Sequence[str], renamed: Sequence[str] = ()) -> "MatchedTeacher":
        """Wrap a `Teacher`, a scikit-learn classifier, or a function from texts to probabilities.

        `labels` are the task's. If there are none, the task takes the teacher's. `renamed` is `--teacher-label`: a
        new name for each of the teacher's labels, in its order.
        """
        ask, own_labels = _function_and_labels(teacher)
        if renamed and len(own_labels) > 0 and len(renamed) != len(own_labels):
            raise InputError(
                f"--teacher-label is given {counted(len(renamed), 'time')}, and the teacher has "
                f"{counted(len(own_labels), 'label')}: {listed(own_labels)}. Give a name for each, in that order."
            )
        columns = _label_names(renamed or own_labels) or list(labels)
        if not columns:
            raise InputError("Nothing says what the teacher's labels are. Name them with teacher_label=[...].")
        task_labels = list(labels) or list(dict.fromkeys(columns))
        _columns_to_labels(columns, task_labels)  # This refuses a mismatch before any work is done.
        return cls(task_labels, ask, columns, _user_named_columns=bool(renamed))

    def probabilities(self, texts: list[str]) -> Floats:
        """An array of shape (texts, the task's labels)."""
        parts: list[Floats] = [np.empty((0, len(self.labels)))]
        with progress("Labelling", len(texts)) as advance:
            for part in slices(len(texts), TEXTS_AT_ONCE):
                batch = texts[part]
                parts.append(self._checked(self._ask(batch), len(batch)))
                advance(len(batch))
        return np.vstack(parts)

    def _checked(self, answer: Any, text_count: int) -> Floats:
        try:
            names_in_answer, table = _names_and_numbers(answer)
        except (TypeError, ValueError, KeyError):
            raise InputError(
                "The teacher's answer is not a table of numbers. For each text, return a row of probabilities, or a "
                "dict from every label to its probability."
            ) from None
        columns = self._columns
        if names_in_answer and not self._user_named_columns:
            columns = names_in_answer
        if table.shape != (text_count, len(columns)):
            raise InputError(
                f"For {counted(text_count, 'text')} the teacher gave the shape {table.shape}. Return a row for each "
                f"text and a column for each label: {listed(columns)}."
            )
        if not (np.all(table >= 0) and np.allclose(table.sum(axis=1), 1, atol=SUM_TOLERANCE)):
            raise InputError(
                "The teacher's answer is not probabilities: a row has NaN or a negative number, or does not add up "
                "to one. If these are logits, apply a softmax."
            )
        normalised = table / table.sum(axis=1, keepdims=True)
        return np.asarray(normalised @ _columns_to_labels(columns, self.labels))


def plain_label(label: str) -> str:
    """The form in which labels are compared if they do not match exactly: in lower case, and with LABEL_0 as 0."""
    return re.sub(r"^label_(?=[0-9]+$)", "", label.casefold())


def _function_and_labels(teacher: Any) -> tuple[Callable[[list[str]], Any], Sequence[Any]]:
    """The function that labels texts, and the teacher's own labels if it says what they are."""
    if ismethod(teacher) and teacher.__name__ in ("probabilities", "predict_proba"):
        teacher = teacher.__self__  # The model knows its labels, which its method does not.
    if hasattr(teacher, "probabilities") and hasattr(teacher, "labels"):
        ask = teacher.probabilities
        labels = teacher.labels
    else:
        ask = getattr(teacher, "predict_proba", teacher)
        labels = getattr(teacher, "classes_", ())
    if not callable(ask):
        raise InputError(
            f"A {type(teacher).__name__} is no teacher. Pass a function from a list of texts to probabilities."
        )
    return ask, labels


def _columns_to_labels(columns: Sequence[str], labels: Sequence[str]) -> Floats:
    """A matrix of shape (columns, labels), with a one where a column stands for a label.

    Names are compared exactly, and failing that in their plain form. Several columns may stand for one label.
    """
    for spelling in (str, plain_label):
        label_numbers = {spelling(label): number for number, label in enumerate(labels)}
        column_names = [spelling(column) for column in columns]
        labels_stay_distinct = len(label_numbers) == len(labels)
        if labels_stay_distinct and set(column_names) == set(label_numbers):
            return one_hot(np.array([label_numbers[name] for name in column_names]), len(labels))
    raise InputError(
        f"The teacher's labels ({listed(columns)}) are not the task's ({listed(labels)}). Say which of the "
        "task's each stands for, by repeating --teacher-label in the teacher's order. If the examples have only "
        "some of its labels, give them with none."
    )


def _names_and_numbers(answer: Any) -> tuple[list[str], Floats]:
    """Read a dict of columns, a list of dicts, a tensor, a data frame or an array. Only some name their columns."""
    if isinstance(answer, Mapping):
        return _label_names(answer), np.array(list(answer.values()), np.float64).T
    if isinstance(answer, list) and answer and isinstance(answer[0], Mapping):
        names = list(answer[0])
        rows = [[row[name] for name in names] for row in answer]
        return _label_names(names), np.array(rows, np.float64)
    if hasattr(answer, "detach"):  # A PyTorch tensor.
        answer = answer.detach().cpu().double().numpy()
    frame_columns = getattr(answer, "columns", ())
    if type(frame_columns).__name__ == "RangeIndex":  # pandas numbers the columns that nobody has named.
        frame_columns = ()
    return _label_names(frame_columns), np.asarray(answer, np.float64)


def _label_names(labels: Iterable[Any]) -> list[str]:
    """Spell labels of any type as an example's label is spelt."""
    python_values = [label.item() if isinstance(label, np.generic) else label for label in labels]
    return [str(spelled(value)) for value in python_values]
