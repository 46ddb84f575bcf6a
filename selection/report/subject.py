"""A selection as the plain data that a report is made from, here or on a service."""

from collections.abc import Sequence

import numpy as np

from sentsift.arrays import Ints
from sentsift.selection.report.model import READ_ROWS, TEST_ROWS, Picked, Subject
from sentsift.selection.result import Selection


def subject_of(selection: Selection, test: Sequence[str]) -> Subject:
    picks, names = selection._picks, [*selection._labels, None]
    places = evenly(len(picks), READ_ROWS)
    labels = [names[group] for group in picks.groups[places]]
    if pseudo := selection._pseudo:
        labels = [pseudo.labels[place] for place in pseudo[places].places]
    ids, scores = picks.ids[places].tolist(), picks.scores[places].astype(np.float64).round(6).tolist()
    rows = [Picked(id=row, score=score, label=label) for row, score, label in zip(ids, scores, labels, strict=True)]
    request = {name: getattr(selection.request, name) for name in selection.request.model_fields_set}
    tests = [test[place] for place in evenly(len(test), TEST_ROWS)]
    return Subject(**request, rows=rows, summary=selection.summary, test=tests)  # type: ignore[arg-type]


def evenly(count: int, most: int) -> Ints:
    """At most so many places, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
