"""A teacher's answers for the rows of a selection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from sentsift.arrays import Floats, Ints

PROBABILITY_DECIMALS = 6
"""Probabilities that are rounded to so many read the same from every file format."""


@dataclass(frozen=True)
class PseudoLabels:
    """The probability of each label for each row."""

    labels: Sequence[str]
    probabilities: Floats
    """(rows, labels), rounded. A row that has no label is NaN throughout."""

    @classmethod
    def of(cls, labels: Sequence[str], probabilities: Floats) -> "PseudoLabels":
        """Round a teacher's answers, which have the shape (rows, labels)."""
        return cls(labels, probabilities.astype(np.float64).round(PROBABILITY_DECIMALS))

    def __getitem__(self, rows: Ints | slice) -> "PseudoLabels":
        return replace(self, probabilities=self.probabilities[rows])

    @property
    def places(self) -> Ints:
        """The place among `labels` of each row's likeliest label."""
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def confidences(self) -> Floats:
        """The probability of each row's likeliest label."""
        return np.asarray(self.probabilities.max(axis=1))

    def counts(self) -> dict[str, int]:
        """Count the rows that each label was given to."""
        counts = np.bincount(self.places, minlength=len(self.labels))
        return dict(zip(self.labels, counts.tolist(), strict=True))

    def columns(self, top: int | None = None) -> dict[str, pa.Array]:
        """Return the three columns that a teacher adds to a selection. They are null where a row has no label.

        With `top`, the last column lists so many of the likeliest labels, in place of every label's probability.
        """
        unlabelled = np.isnan(self.confidences)
        columns = {
            "label": pa.array(self.labels, pa.string()).take(pa.array(self.places, mask=unlabelled)),
            "confidence": pa.array(self.confidences, mask=unlabelled),
        }
        if top is not None:
            return columns | {"top": self._likeliest(min(top, len(self.labels)), pa.array(unlabelled))}
        by_label = [pa.array(column, mask=unlabelled) for column in self.probabilities.T]
        probabilities = pa.StructArray.from_arrays(by_label, list(self.labels), mask=pa.array(unlabelled))
        return columns | {"probabilities": probabilities}

    def _likeliest(self, count: int, unlabelled: pa.Array) -> pa.Array:
        places = np.argsort(-self.probabilities, axis=1, kind="stable")[:, :count]
        labels = pa.array(self.labels, pa.string()).take(places.ravel())
        probabilities = pa.array(np.take_along_axis(self.probabilities, places, axis=1).ravel())
        entries = pa.StructArray.from_arrays([labels, probabilities], ["label", "probability"])
        return pa.ListArray.from_arrays(count * np.arange(len(places) + 1, dtype=np.int32), entries, mask=unlabelled)
