"""A selection as the plain data that a report is made from, here or on a service."""

from collections.abc import Sequence

import numpy as np

from sentsift.arrays import Ints
from sentsift.selection.contents import SelectionContents
from sentsift.selection.quotas import NO_LABEL
from sentsift.selection.report.model import READ_ROWS, TEST_ROWS, SelectedRow, Subject
from sentsift.selection.result import Selection


def subject_of(selection: Selection, test: Sequence[str]) -> Subject:
    """The selection's request and summary, with an even sample of its rows and of the test texts."""
    places = evenly_spaced(len(selection.contents.picks), READ_ROWS)
    picks = selection.contents.picks[places]
    ids = picks.ids.tolist()
    scores = picks.rounded_scores().tolist()
    labels = _labels_at(selection.contents, places)
    rows = [
        SelectedRow(id=row_id, score=score, label=label)
        for row_id, score, label in zip(ids, scores, labels, strict=True)
    ]

    test_sample = [test[place] for place in evenly_spaced(len(test), TEST_ROWS)]
    request_fields = {name: getattr(selection.request, name) for name in selection.request.model_fields_set}
    return Subject.from_keywords({**request_fields, "rows": rows, "summary": selection.summary, "test": test_sample})


def evenly_spaced(count: int, most: int) -> Ints:
    """Up to `most` places among `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _labels_at(contents: SelectionContents, places: Ints) -> list[str | None]:
    """The teacher's labels of these rows if there is a teacher, and otherwise those of the queries that found them."""
    pseudo_labels = contents.pseudo_labels
    if pseudo_labels is not None:
        return [pseudo_labels.labels[label] for label in pseudo_labels[places].places]
    return [None if group == NO_LABEL else contents.query_labels[group] for group in contents.picks.groups[places]]
