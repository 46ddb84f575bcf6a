"""All the rows of a bank that the model gives a label."""

from typing import NamedTuple

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.labelling.learning.calibration import Calibration
from sentsift.labelling.learning.classifier import FAR_MARGIN, margins_of
from sentsift.labelling.learning.frame import Frame, compare
from sentsift.labelling.learning.knowledge import Knowledge
from sentsift.parallel import in_parallel
from sentsift.progress import progress
from sentsift.selection.origin import batches_of
from sentsift.selection.retrieval.blocklist import RowBlocklist
from sentsift.selection.rows import Rows

FIRST_ROWS = 30_000
"""For all queries together. A bank of no more is scored whole."""
LEAST_YIELD = 0.005
"""A query's list is doubled until its further half adds no more than this share of the list's found rows."""
MOST_SEARCHED_SHARE = 0.25
"""Once the lists hold this much of the bank, it is as quick to score the rest."""


class Predictions(NamedTuple):
    """Each array has the shape (rows,)."""

    ids: Ints
    labels: Ints
    margins: Floats


def predictions_of(knowledge: Knowledge, excluded: RowBlocklist | None, thresholds: Floats, exact: bool) -> Predictions:
    """The rows with no answer whose best label has a margin above its threshold. Those have the shape (labels,)."""
    scope = Scope(knowledge.store)
    scorer = _Scorer(knowledge, excluded, thresholds)
    if exact or scope.rows <= FIRST_ROWS or not _search(knowledge, scope, scorer):
        scorer.score_all(scope)
    return scorer.predictions()


def thresholds_for_precision(knowledge: Knowledge, frame: Frame, calibration: Calibration, precision: float) -> Floats:
    """(labels,): the lowest margin down to which each label's result is expected to have that precision."""
    margins = margins_of(frame.scores)
    probabilities = calibration.probabilities(margins)
    best_labels = margins.argmax(axis=1)
    thresholds = np.full(knowledge.evidence.label_count, np.inf)
    for label, answered in enumerate(knowledge.evidence.answers_by_label):
        rows = np.flatnonzero((best_labels == label) & (margins[:, label] > FAR_MARGIN))
        rows = rows[np.argsort(-margins[rows, label])]
        right = answered + np.cumsum(frame.weights[rows] * probabilities[rows, label])
        reaching = rows[right >= precision * (answered + np.cumsum(frame.weights[rows]))]
        if len(reaching) > 0:
            thresholds[label] = margins[reaching[-1], label] - 1e-4  # so that rounding does not lose that row itself
    return thresholds


class _Scorer:
    def __init__(self, knowledge: Knowledge, excluded: RowBlocklist | None, thresholds: Floats) -> None:
        self._knowledge = knowledge
        self._coefficients = knowledge.classifier.coefficients
        self._excluded = excluded
        self.thresholds = thresholds
        self._seen = knowledge.evidence.ids
        self._parts = [Predictions(NO_IDS, NO_IDS, np.empty(0, np.float32))]

    def score(self, ids: Ints) -> None:
        new = np.setdiff1d(ids, self._seen)
        self._seen = np.concatenate([self._seen, new])
        with progress("Scoring", len(new)) as advance:
            batches = [new[part] for part in batches_of(Rows(self._knowledge.store), new, rows=1000)]
            for batch, found in zip(batches, in_parallel(self._predict, batches), strict=True):
                self._parts.append(found)
                advance(len(batch))

    def score_all(self, scope: Scope) -> None:
        seen = np.sort(self._seen)

        def predict_new(ids: Ints) -> tuple[int, Predictions]:
            nearby = seen[slice(*np.searchsorted(seen, [ids[0], ids[-1] + 1]))]
            return len(ids), self._predict(np.setdiff1d(ids, nearby))

        with progress("Scoring", scope.rows) as advance:
            for count, found in in_parallel(predict_new, filter(len, scope.batches())):
                self._parts.append(found)
                advance(count)

    def predictions(self) -> Predictions:
        return Predictions(*map(np.concatenate, zip(*self._parts, strict=True)))

    def _predict(self, ids: Ints) -> Predictions:
        similarities, is_allowed = compare(self._knowledge, self._excluded, ids)
        margins = margins_of(similarities @ self._coefficients)
        labels = margins.argmax(axis=1)
        best = margins.max(axis=1)
        is_found = is_allowed & (best > self.thresholds[labels])
        return Predictions(ids[is_found], labels[is_found], best[is_found])


def _search(knowledge: Knowledge, scope: Scope, scorer: _Scorer) -> bool:
    """Score each query's list ever deeper, until it runs dry. Returns False if that would take much of the bank."""
    queries, query_labels = knowledge.queries()
    depths = np.full(len(queries), FIRST_ROWS // len(queries) + 1)
    is_open = np.isfinite(scorer.thresholds[query_labels])
    while is_open.any():
        if depths[is_open].sum() > max(2 * FIRST_ROWS, MOST_SEARCHED_SHARE * scope.rows):
            return False
        searched = np.flatnonzero(is_open)
        lists = [hits.ids for hits in Search(knowledge.store, scope, queries[searched]).roughly(depths[searched])]
        scorer.score(np.concatenate(lists))
        found = scorer.predictions()
        for query, ids in zip(searched, lists, strict=True):
            is_found = np.isin(ids, found.ids[found.labels == query_labels[query]])
            runs_dry = is_found[len(ids) // 2 :].sum() <= LEAST_YIELD * is_found.sum()
            is_open[query] = not runs_dry and len(ids) < scope.rows
        depths *= 2
    return True
