"""Labelling texts with a model."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import NO_IDS, Ints
from sentsift.corpus.options import ExampleOptions
from sentsift.devices import Device
from sentsift.errors import listed
from sentsift.progress import progress
from sentsift.selection.inputs import example_batches
from sentsift.selection.teachers.protocol import MatchedTeacher, plain_label
from sentsift.selection.teachers.pseudo_labels import PseudoLabels
from sentsift.selection.teachers.specs import load_teacher
from sentsift.training.students.metrics import accuracy, macro_f1
from sentsift.training.students.reports import Predicted


def predict(
    model: Any, texts: Any, *, device: Device = "auto", teacher_label: Sequence[str] = (), **options: Any
) -> pa.Table:
    """Label texts, given like examples, with a teacher or with a model by its folder or name."""
    labeller = Labeller(model, device, teacher_label)
    return pa.concat_tables(labeller.batches(texts, ExampleOptions(**options)))


class Labeller:
    """Labels a batch at a time, and keeps score on the rows that come with a label."""

    def __init__(self, model: Any, device: Device, renamed: Sequence[str]) -> None:
        teacher = load_teacher(model, device=device) if isinstance(model, str | os.PathLike) else model
        self._model = MatchedTeacher.of(teacher, (), renamed)
        self._places = {label: place for place, label in enumerate(self._model.labels)}
        self._unknown: list[str] = []
        self._truth: list[Ints] = [NO_IDS]
        self._predicted: list[Ints] = [NO_IDS]

    @property
    def schema(self) -> pa.Schema:
        return self._table(pa.table({"text": [], "line": []}), np.empty((0, len(self._model.labels)))).schema

    def batches(self, given: Any, options: ExampleOptions) -> Iterator[pa.Table]:
        with progress("Predicting", None) as advance:
            for batch in example_batches(given, options, "texts"):
                filled = np.asarray(pc.not_equal(batch["text"], ""))
                probabilities = np.full((len(batch), len(self._model.labels)), np.nan)
                probabilities[filled] = self._model.probabilities(batch["text"].filter(filled).to_pylist())
                table = self._table(batch, probabilities)
                self._truth.append(self._numbered(table["input_label"].filter(filled)))
                self._predicted.append(self._numbered(table["label"].filter(filled)))
                advance(len(batch))
                yield table

    def summary(self) -> Predicted:
        truth, predicted, labels = np.concatenate(self._truth), np.concatenate(self._predicted), self._model.labels
        counts = dict(zip(labels, np.bincount(predicted, minlength=len(labels)).tolist(), strict=True))
        rows, predicted, truth = len(predicted), predicted[truth >= 0], truth[truth >= 0]
        unknown = self._unknown
        scored = bool((truth < len(labels)).any())
        return Predicted(
            rows=rows,
            labels=counts,
            scored=len(truth) * scored,
            accuracy=accuracy(truth, predicted) if scored else None,
            macro_f1=macro_f1(truth, predicted) if scored else None,
            warnings=[f"The file has labels ({listed(unknown, 10)}) that the model ({listed(labels, 10)}) lacks."]
            * bool(unknown),
        )

    def _table(self, batch: pa.Table, probabilities: np.ndarray) -> pa.Table:
        own = batch["label"] if "label" in batch.schema.names else pa.nulls(len(batch))
        return pa.table(
            {
                "text": batch["text"].cast(pa.string()),
                **PseudoLabels.of(self._model.labels, probabilities).columns(),
                "input_label": own.cast(pa.string()),
                "line": batch["line"].cast(pa.int64()),
            }
        )

    def _numbered(self, labels: pa.ChunkedArray) -> Ints:
        """Each label's place, with those that the model lacks after its own, and -1 for none."""
        own = {plain_label(label): place for place, label in enumerate(self._model.labels)}
        for label in labels.drop_null().unique().to_pylist():
            if label not in self._places:
                self._places[label] = own.get(plain_label(label), len(self._model.labels) + len(self._unknown))
                self._unknown += [label] * (plain_label(label) not in own)
        found = pc.index_in(labels, pa.array(list(self._places))).fill_null(-1)
        return np.array([*self._places.values(), -1], np.int64).take(np.asarray(found, np.int64))
