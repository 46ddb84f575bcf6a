"""Checking a teacher's answers, and matching its labels to those of a task."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from inspect import ismethod
from typing import Any

import numpy as np

from sentsift.arrays import Floats, bounded_slices
from sentsift.corpus.labels import plain_label
from sentsift.corpus.text.words import lengths
from sentsift.errors import InputError, SentsiftError, counted, cut, listed, warn
from sentsift.parallel import checkpoint
from sentsift.progress import progress
from sentsift.selection.teachers.answer_shapes import label_names, names_and_numbers, plain_labels
from sentsift.selection.teachers.protocol import PoolTeacher, Teacher, name_of
from sentsift.selection.training_data import one_hot

TEXTS_AT_ONCE = 4096
"""A teacher is given at most this many texts in one call."""
CHARACTERS_AT_ONCE = 2 << 20
"""And of long texts, about this much."""
SUM_TOLERANCE = 0.02
"""Half precision can leave the sum of a row of probabilities this far from one."""
ROWS_TO_JUDGE_BY = 16
MAX_CAUSE_CHARACTERS = 200


@dataclass
class _FailureRecord:
    """Tells a teacher that fails on a few odd rows from one that is broken."""

    rows: int = 0
    failures: int = 0
    last_error: Exception | None = None

    def add(self, rows: int, failures: int, error: Exception) -> None:
        self.rows += rows
        self.failures += failures
        if failures > 0:
            self.last_error = error
            self.raise_if_mostly_failures(least_rows=ROWS_TO_JUDGE_BY)

    def raise_if_mostly_failures(self, least_rows: int) -> None:
        if self.last_error is not None and self.rows >= least_rows and 2 * self.failures > self.rows:
            raise self.last_error


@dataclass(frozen=True)
class MatchedTeacher:
    """A `Teacher` that wraps whatever the user gave, checks its answers, and puts them in the task's order."""

    labels: list[str]
    """The task's labels."""
    wrapped: Any
    _ask: Callable[[list[str]], Any]
    _columns: Sequence[str]
    """What the columns of an answer are called, unless the answer names them itself."""
    _user_named_columns: bool
    """If true, `_columns` overrules even the names in an answer."""
    _record: _FailureRecord = field(default_factory=_FailureRecord)

    @classmethod
    def of(cls, teacher: Any, labels: Sequence[str], renamed: Sequence[str] = ()) -> "MatchedTeacher":
        """Wrap a `Teacher`, a scikit-learn classifier, or a function from texts to labels or probabilities.

        `labels` are the task's. If there are none, the task takes the teacher's. `renamed` is `--teacher-label`: a
        new name for each of the teacher's labels, in its order.
        """
        ask, own_labels = _function_and_labels(teacher)
        if renamed and len(own_labels) > 0 and len(renamed) != len(own_labels):
            raise InputError(
                f"--teacher-label is given {counted(len(renamed), 'time')}, and the teacher has "
                f"{counted(len(own_labels), 'label')}: {listed(own_labels)}. Give a name for each, in that order."
            )
        columns = label_names(renamed or own_labels) or list(labels)
        if not columns:
            raise InputError("Nothing says what the teacher's labels are. Name them with teacher_label=[...].")
        task_labels = list(labels) or list(dict.fromkeys(columns))
        _columns_to_labels(columns, task_labels)  # This refuses a mismatch before any work is done.
        return cls(task_labels, teacher, ask, columns, _user_named_columns=bool(renamed))

    @property
    def name(self) -> str:
        return name_of(self.wrapped)

    def probabilities(self, texts: list[str]) -> Floats:
        """An array of shape (texts, the task's labels). A row is NaN if the teacher abstained, or failed on it."""
        parts: list[Floats] = [np.empty((0, len(self.labels)))]
        failures_before = self._record.failures
        with progress("Labelling", len(texts)) as advance:
            for part in bounded_slices(
                len(texts), TEXTS_AT_ONCE, lambda part: lengths(texts[part]), CHARACTERS_AT_ONCE
            ):
                parts.append(self._answers_around_failures(texts[part]))
                advance(len(parts[-1]))
        failures = self._record.failures - failures_before
        if failures > 0:
            self._record.raise_if_mostly_failures(least_rows=1)
            cause = cut(f"{type(self._record.last_error).__name__}: {self._record.last_error}", MAX_CAUSE_CHARACTERS)
            warn(f"The teacher failed on {counted(failures, 'row')}, which got no label ({cause}).")
        return np.vstack(parts)

    def _answers_around_failures(self, texts: list[str]) -> Floats:
        """If a user's function raises, halve the texts until the row that it cannot take is found."""
        checkpoint()
        try:
            answer = self._ask(texts)
        except (SentsiftError, Warning, CancelledError, MemoryError):
            raise
        except Exception as error:
            if isinstance(self.wrapped, Teacher):  # A model takes any text, so its error is not about one row.
                raise
            if len(texts) > 1:
                middle = len(texts) // 2
                return np.vstack([self._answers_around_failures(half) for half in (texts[:middle], texts[middle:])])
            self._record.add(rows=1, failures=1, error=error)
            return np.full((1, len(self.labels)), np.nan)
        return self._checked(list(answer) if isinstance(answer, Iterator) else answer, len(texts))

    def _checked(self, answer: Any, text_count: int) -> Floats:
        labels = plain_labels(answer)
        if labels is not None and len(labels) == text_count:
            return self._from_labels(labels)
        try:
            names_in_answer, table = names_and_numbers(answer)
        except (TypeError, ValueError, LookupError):
            raise InputError(
                "The teacher's answer is not a table of numbers, nor a label for each text. For each text, return a "
                "label, a row of probabilities, a dict from every label to its probability, or None."
            ) from None
        columns = self._columns
        if names_in_answer and not self._user_named_columns:
            columns = names_in_answer
        if table.shape != (text_count, len(columns)):
            raise InputError(
                f"For {counted(text_count, 'text')} the teacher gave the shape {table.shape}. Return a row for each "
                f"text and a column for each label: {listed(columns)}."
            )
        return np.asarray(self._normalised(table) @ _columns_to_labels(columns, self.labels))

    def _normalised(self, table: Floats) -> Floats:
        is_sound = np.all(table >= 0, axis=1) & np.isclose(table.sum(axis=1), 1, atol=SUM_TOLERANCE)
        is_abstention = np.isnan(table).all(axis=1)
        error = InputError(
            "The teacher's answer is not probabilities: a row has NaN or a negative number, or does not add up "
            "to one. If these are logits, apply a softmax."
        )
        self._record.add(len(table), int(np.sum(~is_sound & ~is_abstention)), error)
        sound = np.where(is_sound[:, None], table, np.nan)
        return np.asarray(sound / sound.sum(axis=1, keepdims=True))

    def _from_labels(self, labels: list[str | None]) -> Floats:
        places: dict[str | None, int] = {plain_label(label): place for place, label in enumerate(self.labels)}
        places |= {label: place for place, label in enumerate(self.labels)}
        found = np.array([places.get(label, places.get(plain_label(label or ""), -1)) for label in labels])
        unknown = [label for label, place in zip(labels, found, strict=True) if label is not None and place < 0]
        error = InputError(
            f"The teacher answered {listed(dict.fromkeys(unknown), 5)}. For each text, return None, a label, or "
            f"probabilities with a column for each label: {listed(self.labels)}."
        )
        self._record.add(len(labels), len(unknown), error)
        return np.where(found[:, None] < 0, np.nan, one_hot(found, len(self.labels)))


def studies_pools(teacher: object) -> bool:
    """Whether a teacher, matched or not, is a `PoolTeacher`."""
    if isinstance(teacher, MatchedTeacher):
        return studies_pools(teacher.wrapped)
    return isinstance(teacher, PoolTeacher)


def for_pool(teacher: Teacher, texts: list[str], wanted: int) -> Teacher:
    """Let a `PoolTeacher`, matched or not, study the candidates. Any other teacher stays as it is."""
    if isinstance(teacher, PoolTeacher):
        return teacher.for_pool(texts, wanted)
    if isinstance(teacher, MatchedTeacher) and studies_pools(teacher):
        wrapped = for_pool(teacher.wrapped, texts, wanted)
        return replace(teacher, wrapped=wrapped, _ask=wrapped.probabilities)
    return teacher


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
