"""Labelling texts with a model, and scoring it against any labels that they came with."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import NO_IDS, Ints, slices
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.corpus.io.uneven import joined
from sentsift.corpus.labels import spellings_like
from sentsift.corpus.options import ExampleKeywords, ExampleOptions
from sentsift.devices import Device
from sentsift.errors import InputError, listed
from sentsift.progress import progress, showing_progress
from sentsift.selection.inputs import class_names_of
from sentsift.selection.quotas import NO_LABEL
from sentsift.selection.teachers.matching import TEXTS_AT_ONCE, MatchedTeacher
from sentsift.selection.teachers.pseudo_labels import PseudoLabels
from sentsift.selection.teachers.specs import load_teacher
from sentsift.training.students.metrics import accuracy, macro_f1
from sentsift.training.students.reports import PredictionSummary
from sentsift.training.students.rows_to_label import rows_to_label


def predict(
    model: Any,
    texts: Any,
    *,
    device: Device = "auto",
    teacher_label: Sequence[str] = (),
    top: int | None = None,
    **options: Unpack[ExampleKeywords],
) -> pa.Table:
    """Label texts with a model.

    Args:
        model: A saved model's folder, a Hugging Face classifier's name, or anything else that `teacher=` takes and
            that needs no training.
        texts: The texts, given like the examples of `Bank.select`. They may have labels of their own. It may
            also be a `Bank`, or the path of one.
        device: "auto", "cpu" or "cuda", for a model that is loaded here.
        teacher_label: A new name for each of the model's labels, in its order. A function needs these.
        top: List this many of the likeliest labels in a column `top`, in place of `probabilities`.
        **options: `text_field`, `label_field`, `format` and `encoding` say how to read the texts.

    Returns:
        A table with a row for each text. `input_label` is the label that the text came with, if any. An empty text
        gets no label, and a file's wholly blank rows are skipped. The input's other columns come last.

    Example:
        >>> model = sentsift.load_teacher("ngram", "train.jsonl")
        >>> table = sentsift.predict(model, "test.jsonl")
        >>> table.column_names
        ['text', 'label', 'confidence', 'probabilities', 'input_label', 'line']
        >>> len(table)
        20
    """
    predictor = Predictor(model, device, teacher_label, top)
    return joined(list(predictor.batches(texts, ExampleOptions.from_keywords(options))))


class Predictor:
    """Labels texts a batch at a time, so that a file or a bank of any size can be streamed, and then sums up."""

    def __init__(self, model: Any, device: Device, renamed: Sequence[str], top: int | None = None) -> None:
        if top is not None and (isinstance(top, bool) or not isinstance(top, int) or top < 1):
            raise InputError(f"--top is {top!r}. Pass how many labels to list for each text: 1 or more.")
        if isinstance(model, str | os.PathLike):
            model = load_teacher(model, device=device)
        self._model = MatchedTeacher.of(model, labels=(), renamed=renamed)
        self._top = top
        self._tally = _Tally(self._model.labels)

    def batches(self, texts: Any, options: ExampleOptions) -> Iterator[pa.Table]:
        """At least one table. Their columns may differ, as the records of JSON may."""
        rows, total = rows_to_label(texts, options)
        with progress("Predicting", total) as advance:
            for batch in rows:
                for part in slices(len(batch), TEXTS_AT_ONCE):
                    with showing_progress(False):
                        table = self._labelled(batch[part])
                    self._tally.add(table["input_label"], table["label"], class_names_of(batch))
                    advance(len(table))
                    yield table

    def summary(self) -> PredictionSummary:
        """Sum up the batches that have been yielded so far."""
        return self._tally.summary()

    def _labelled(self, batch: pa.Table) -> pa.Table:
        input_labels = batch["label"] if "label" in batch.schema.names else pa.nulls(len(batch))
        columns = {
            "text": batch["text"].cast(pa.string()),
            **label_columns(self._model, batch["text"], self._top),
            "input_label": input_labels.cast(pa.string()),
            "line": batch["line"].cast(pa.int64()),
        }
        if "source" in batch.schema.names:
            columns["source"] = batch["source"]
        for field in batch.schema.names:
            if field.startswith(FIELD_PREFIX):
                name = field.removeprefix(FIELD_PREFIX)
                while name in columns:
                    name = f"input_{name}"
                columns[name] = batch[field]
        return pa.table(columns)


def label_columns(model: MatchedTeacher, texts: pa.Array, top: int | None) -> dict[str, pa.Array]:
    """The columns that a model adds to trimmed texts. An empty text gets no label."""
    has_text = np.asarray(pc.not_equal(texts, ""))
    probabilities = np.full((len(texts), len(model.labels)), np.nan)
    probabilities[has_text] = model.probabilities(texts.filter(has_text).to_pylist())
    return PseudoLabels.of(model.labels, probabilities).columns(top)


class _Tally:
    """What was predicted so far, and the true labels to score it against.

    The model's labels are numbered from zero, and labels that only the input has come after them.
    """

    def __init__(self, model_labels: list[str]) -> None:
        self._model_labels = model_labels
        self._unknown_labels: list[str] = []
        self._numbers = {label: number for number, label in enumerate(model_labels)}
        self._counts = np.zeros(len(model_labels), np.int64)
        # Only the rows that came with a label are kept, so labelling a bank takes no memory for each row.
        self._truth: list[Ints] = [NO_IDS]
        self._predicted: list[Ints] = [NO_IDS]

    def add(self, true_labels: pa.ChunkedArray, predicted_labels: pa.ChunkedArray, class_names: list[str]) -> None:
        self._number_new_labels(true_labels, class_names)
        was_labelled = predicted_labels.is_valid()
        truth = self._numbered(true_labels.filter(was_labelled))
        predicted = self._numbered(predicted_labels.filter(was_labelled))
        self._counts += np.bincount(predicted, minlength=len(self._counts))
        has_truth = truth != NO_LABEL
        if has_truth.any():
            self._truth.append(truth[has_truth])
            self._predicted.append(predicted[has_truth])

    def summary(self) -> PredictionSummary:
        labels = self._model_labels
        truth = np.concatenate(self._truth)
        predicted = np.concatenate(self._predicted)
        # If the model knows none of the input's labels, they are of another task, and a score would mean nothing.
        can_score = bool((truth < len(labels)).any())
        warnings = []
        if self._unknown_labels:
            warnings.append(
                f"The file has labels ({listed(self._unknown_labels, 10)}) that the model ({listed(labels, 10)}) lacks."
            )
        return PredictionSummary(
            rows=int(self._counts.sum()),
            labels=dict(zip(labels, self._counts.tolist(), strict=True)),
            scored=len(truth) if can_score else 0,
            accuracy=accuracy(truth, predicted) if can_score else None,
            macro_f1=macro_f1(truth, predicted) if can_score else None,
            warnings=warnings,
        )

    def _numbered(self, labels: pa.ChunkedArray) -> Ints:
        positions = pc.index_in(labels, pa.array(list(self._numbers)))
        numbers = pa.array(list(self._numbers.values()), pa.int64()).take(positions)
        return np.asarray(numbers.fill_null(NO_LABEL), np.int64)

    def _number_new_labels(self, labels: pa.ChunkedArray, class_names: list[str]) -> None:
        """Give each the number of the model's label that it stands for, or else the next free number."""
        new_labels = [label for label in labels.drop_null().unique().to_pylist() if label not in self._numbers]
        spellings = spellings_like(new_labels, self._model_labels, class_names)
        for label in new_labels:
            if label in spellings:
                self._numbers[label] = self._numbers[spellings[label]]
            else:
                self._numbers[label] = len(self._model_labels) + len(self._unknown_labels)
                self._unknown_labels.append(label)
