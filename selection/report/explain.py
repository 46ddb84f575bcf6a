"""Which query found each row of a selection.

A search does not keep that. But a row's score is its cosine to that query, so the queries are made again and the one
whose cosine is the row's score is taken.
"""

import numpy as np

from sentsift.arrays import Floats, Ints, slices
from sentsift.indexer.storage.store import Store
from sentsift.parallel import with_checkpoints
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.queries import NO_TEXT, Queries
from sentsift.selection.quotas import NO_LABEL
from sentsift.selection.record_rows import rows_of
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.retrieval.retrieval import make_mode
from sentsift.selection.summary import Finder
from sentsift.selection.task import Task

COSINES_AT_ONCE = 1 << 22


def finders(store: Store, selection: Selection) -> list[Finder]:
    """For each row that came from the bank, the kind of query that found it and the example that is behind that."""
    request = selection.request.model_copy(update={"mode": selection.summary.mode})
    rows = rows_of(store, request.documents, request.records)
    task = Task.from_request(request, store)
    mode = make_mode(request, task, rows)
    queries = _all_queries(mode, request)
    picks = selection.contents.picks

    found = []
    batch_size = max(1, min(rows.batch, COSINES_AT_ONCE // len(task.vectors)))
    for part in with_checkpoints(slices(len(picks), batch_size)):
        vectors = rows.vectors(picks.ids[part])
        cosines = vectors @ queries.vectors.T.astype(np.float64)
        if request.rerank:
            # The scores are another encoder's, so the nearest query is the best guess.
            finding_queries = cosines.argmax(axis=1)
        else:
            finding_queries = np.abs(cosines - picks.scores[part, None]).argmin(axis=1)
        text_places = queries.text_places[finding_queries]
        groups = queries.groups[finding_queries]

        by_example = text_places != NO_TEXT
        kinds = np.where(by_example, "example", _kinds_of_average(groups, mode))
        examples = task.owners[np.where(by_example, text_places, _nearest_texts(vectors, groups, task))]
        found += [Finder(by=kind, example=place) for kind, place in zip(kinds.tolist(), examples.tolist(), strict=True)]
    return found


def _all_queries(mode: Mode, request: Request) -> Queries:
    if request.searches_neighbours:
        return mode.maker.every_example()
    any_quotas = np.ones(len(mode.examples.labels), np.int64)  # they limit only how deep the queries go
    queries = mode.queries(any_quotas)
    for fallback in mode.fallback_queries():
        queries += fallback
    return queries


def _kinds_of_average(groups: Ints, mode: Mode) -> list[str]:
    """What `Finder.by` calls the averages of these groups."""
    of_all = "all-average" if mode.ranks_rows else "random"
    if len(mode.examples.labels) < 2:
        return [of_all] * len(groups)
    return [of_all if group == NO_LABEL else "label-average" for group in groups.tolist()]


def _nearest_texts(vectors: Floats, groups: Ints, task: Task) -> Ints:
    """For each row, the place of the nearest of the task's texts that went into the average of its group."""
    in_average = (task.groups == groups[:, None]) | (groups[:, None] == NO_LABEL)
    cosines = np.where(in_average, vectors @ task.vectors.T, -np.inf)
    return np.asarray(cosines.argmax(axis=1))
