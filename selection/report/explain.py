"""Which query found each row. A search does not keep that, but a row's score is its cosine to that query."""

import numpy as np

from sentsift.arrays import slices
from sentsift.indexer.storage.store import Store
from sentsift.selection.modes.queries import Queries, QueryMaker
from sentsift.selection.result import Selection
from sentsift.selection.rows import rows_of
from sentsift.selection.summary import Finder
from sentsift.selection.task import NO_LABEL, Task

CELLS = 1 << 22


def finders(store: Store, selection: Selection) -> list[Finder]:
    request = selection.request.model_copy(update={"mode": selection.summary.mode})
    rows, ids, scores = rows_of(store, request.documents), selection._picks.ids, selection._picks.scores
    task = Task.from_request(request, store)
    maker = QueryMaker(task, request, store)
    if request.searches_neighbours:
        queries = Queries.of(maker.every_example(), task.groups, 0, np.arange(len(task.groups)))
    else:
        first, *later = maker.stages(np.ones_like(task.counts))
        queries = sum(later, first)
    found = []
    for part in slices(len(ids), max(1, min(rows.batch, CELLS // len(task.vectors)))):
        vectors = rows.vectors(ids[part])
        cosines = vectors @ queries.vectors.T.astype(np.float64)
        query = cosines.argmax(axis=1) if request.rerank else np.abs(cosines - scores[part, None]).argmin(axis=1)
        own, groups = queries.texts[query], queries.groups[query]
        had_a_part = (task.groups == groups[:, None]) | (groups[:, None] == NO_LABEL)
        texts = np.where(own >= 0, own, np.where(had_a_part, vectors @ task.vectors.T, -np.inf).argmax(axis=1))
        whole = "random" if request.mode == "random" else "all-average"
        kinds = np.where(
            own >= 0, "example", np.where((groups == NO_LABEL) | (len(task.labels) < 2), whole, "label-average")
        )
        found += [Finder(by=by, example=at) for by, at in zip(kinds.tolist(), task.owners[texts].tolist(), strict=True)]
    return found
