"""Labelling texts with a model, and scoring it against any labels that they came with."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import NO_IDS, Floats, Ints
from sentsift.corpus.options import ExampleKeywords, ExampleOptions
from sentsift.devices import Device
from sentsift.errors import listed
from sentsift.progress import progress
from sentsift.selection.inputs import example_batches
from sentsift.selection.quotas import NO_LABEL
from sentsift.selection.teachers.matching import MatchedTeacher, plain_label
from sentsift.selection.teachers.pseudo_labels import PseudoLabels
from sentsift.selection.teachers.specs import load_teacher
from sentsift.training.students.metrics import accuracy, macro_f1
from sentsift.training.students.reports import PredictionSummary


def predict(
    model: Any,
    texts: Any,
    *,
    device: Device = "auto",
    teacher_label: Sequence[str] = (),
    **options: Unpack[ExampleKeywords],
) -> pa.Table:
    """Label texts with a model.

    Args:
        model: A saved model's folder, a Hugging Face classifier's name, or anything else that `teacher=` takes and
            that needs no training.
        texts: The texts, given like the examples of `Bank.select`. They may have labels of their own.
        device: "auto", "cpu" or "cuda", for a model that is loaded here.
        teacher_label: A new name for each of the model's labels, in its order. A function needs these.
        **options: `text_field`, `label_field`, `format` and `encoding` say how to read the texts.

    Returns:
        A table with a row for each text. `input_label` is the label that the text came with, if any. An empty text
        gets no label.

    Example:
        >>> model = sentsift.load_teacher("ngram", "train.jsonl")
        >>> table = sentsift.predict(model, "test.jsonl")
        >>> table.column_names
        ['text', 'label', 'confidence', 'probabilities', 'input_label', 'line']
        >>> len(table)
        20
    """
    predictor = Predictor(model, device, teacher_label)
    return pa.concat_tables(predictor.batches(texts, ExampleOptions.from_keywords(options)))


class Predictor:
    """Labels texts a batch at a time, so that a file of any size can be streamed, and then sums up."""

    def __init__(self, model: Any, device: Device, renamed: Sequence[str]) -> None:
        if isinstance(model, str | os.PathLike):
            model = load_teacher(model, device=device)
        self._model = MatchedTeacher.of(model, labels=(), renamed=renamed)
        self._tally = _Tally(self._model.labels)

    @property
    def schema(self) -> pa.Schema:
        no_rows = pa.table({"text": [], "line": []})
        return self._labelled(no_rows, np.empty((0, len(self._model.labels)))).schema

    def batches(self, texts: Any, options: ExampleOptions) -> Iterator[pa.Table]:
        with progress("Predicting", None) as advance:
            for batch in example_batches(texts, options, "texts"):
                has_text = np.asarray(pc.not_equal(batch["text"], ""))
                probabilities = np.full((len(batch), len(self._model.labels)), np.nan)
                probabilities[has_text] = self._model.probabilities(batch["text"].filter(has_text).to_pylist())
                table = self._labelled(batch, probabilities)
                self._tally.add(table["input_label"].filter(has_text), table["label"].filter(has_text))
                advance(len(batch))
                yield table

    def summary(self) -> PredictionSummary:
        """Sum up the batches that have been yielded so far."""
        return self._tally.summary()

    def _labelled(self, batch: pa.Table, probabilities: Floats) -> pa.Table:
        input_labels = batch["label"] if "label" in batch.schema.names else pa.nulls(len(batch))
        return pa.table(
            {
                "text": batch["text"].cast(pa.string()),
                **PseudoLabels.of(self._model.labels, probabilities).columns(),
                "input_label": input_labels.cast(pa.string()),
                "line": batch["line"].cast(pa.int64()),
            }
        )


class _Tally:
    """The true and the predicted label of every row so far, kept as numbers.

    The model's labels are numbered from zero, and labels that only the input has come after them.
    """

    def __init__(self, model_labels: list[str]) -> None:
        self._model_labels = model_labels
        self._unknown_labels: list[str] = []
        self._numbers = {label: number for number, label in enumerate(model_labels)}
        self._numbers_by_plain_label = {plain_label(label): number for number, label in enumerate(model_labels)}
        self._truth: list[Ints] = [NO_IDS]
        self._predicted: list[Ints] = [NO_IDS]

    def add(self, true_labels: pa.ChunkedArray, predicted_labels: pa.ChunkedArray) -> None:
        self._truth.append(self._numbered(true_labels))
        self._predicted.append(self._numbered(predicted_labels))

    def summary(self) -> PredictionSummary:
        labels = self._model_labels
        all_truth = np.concatenate(self._truth)
        all_predicted = np.concatenate(self._predicted)
        counts = np.bincount(all_predicted, minlength=len(labels))

        has_label = all_truth != NO_LABEL
        truth = all_truth[has_label]
        predicted = all_predicted[has_label]
        # If the model knows none of the input's labels, they are of another task, and a score would mean nothing.
        can_score = bool((truth < len(labels)).any())
        warnings = []
        if self._unknown_labels:
            warnings.append(
                f"The file has labels ({listed(self._unknown_labels, 10)}) that the model ({listed(labels, 10)}) lacks."
            )
        return PredictionSummary(
            rows=len(all_predicted),
            labels=dict(zip(labels, counts.tolist(), strict=True)),
            scored=len(truth) if can_score else 0,
            accuracy=accuracy(truth, predicted) if can_score else None,
            macro_f1=macro_f1(truth, predicted) if can_score else None,
            warnings=warnings,
        )

    def _numbered(self, labels: pa.ChunkedArray) -> Ints:
        for label in labels.drop_null().unique().to_pylist():
            if label not in self._numbers:
                self._numbers[label] = self._number_new_spelling(label)
        positions = pc.index_in(labels, pa.array(list(self._numbers)))
        numbers = pa.array(list(self._numbers.values()), pa.int64()).take(positions)
        return np.asarray(numbers.fill_null(NO_LABEL), np.int64)

    def _number_new_spelling(self, label: str) -> int:
        """The number of the model's label that this one stands for, or else the next free number."""
        if plain_label(label) in self._numbers_by_plain_label:
            return self._numbers_by_plain_label[plain_label(label)]
        number = len(self._model_labels) + len(self._unknown_labels)
        self._unknown_labels.append(label)
        return number
