"""Selecting with a teacher: it labels candidates, and a keep rule decides which of them stay.

The candidates are themselves a selection, made without a teacher. So a bank and a client go the same way from here,
and differ only in how they make that selection.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sentsift.arrays import Floats, Ints, Mask
from sentsift.errors import counted, listed
from sentsift.indexer.storage.row_cache import RowCache
from sentsift.selection.contents import SelectionContents
from sentsift.selection.keep.all import whole_pool
from sentsift.selection.keep.protocol import Goal, KeptRows, Pool
from sentsift.selection.keep.table import KEEP_RULES
from sentsift.selection.origin import batches_of, leading_ids
from sentsift.selection.request import MAX_SIZE, Request
from sentsift.selection.retrieval.retrieval import kept_labels, label_shares
from sentsift.selection.shortfall import too_few_confident, too_few_labelled, too_few_of_label, used_up
from sentsift.selection.teachers.matching import MatchedTeacher, for_pool, studies_pools
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.teachers.pseudo_labels import PseudoLabels
from sentsift.selection.training_data import labels_of, places_of, with_labels

DEFAULT_POOL = 4
"""Candidates for each row that is kept, unless the request says otherwise."""
FETCHED_ROWS = 1 << 16
"""The most texts that are held for the teacher at once."""
FETCHED_BYTES = 32 << 20
"""And about the most text."""
LISTED_LABELS = 10

FindCandidates = Callable[[int | None], SelectionContents]
"""Selects so many rows without a teacher. Given None, it selects the union of the examples' neighbours."""


def select_with_teacher(find: FindCandidates, size: int | None, request: Request, teacher: object) -> SelectionContents:
    """Select `size` labelled rows. With no size, all the examples' neighbours are labelled, and no rule chooses."""
    matched = MatchedTeacher.of(teacher, labels_of(request.examples), request.teacher_label)
    labeller = _Labeller(find, matched, size, request.min_confidence or 0, kept_labels(request, matched.labels))
    shares = _label_shares(request, matched.labels)
    if size is None:
        kept = whole_pool(labeller.find_pool(None), shares)
    else:
        first_pool = min(MAX_SIZE, size * (request.pool or DEFAULT_POOL))
        goal = Goal(size=size, shares=shares, first_pool=first_pool, largest_pool=MAX_SIZE)
        rule = KEEP_RULES[request.keep]()
        kept = rule.keep(labeller.find_pool, goal)
    return _kept_contents(labeller, kept, size, request)


class _Labeller:
    """Finds candidates and has the teacher label them. However often it searches, no row goes to the teacher twice."""

    # All three are of the latest search.
    candidates: SelectionContents
    pseudo_labels: PseudoLabels
    pool: Pool

    def __init__(
        self,
        find: FindCandidates,
        teacher: MatchedTeacher,
        wanted: int | None,
        min_confidence: float,
        is_label_kept: Mask,
    ) -> None:
        self._find = find
        self._teacher: Teacher = teacher
        self._wanted = wanted
        self._must_study_pool = studies_pools(teacher)
        self._min_confidence = min_confidence
        self._is_label_kept = is_label_kept
        self._answers = RowCache(self._ask_teacher, np.empty((0, len(teacher.labels))), FETCHED_ROWS)

    def find_pool(self, size: int | None) -> Pool:
        self.candidates = self._find(size)
        if self._must_study_pool:
            self._study_first_pool()
        probabilities = self._answers.get(self.candidates.picks.ids)
        self.pseudo_labels = PseudoLabels.of(self._teacher.labels, probabilities)
        is_sure = self.pseudo_labels.confidences >= self._min_confidence
        eligible = np.flatnonzero(is_sure & self._is_label_kept[self.pseudo_labels.places])
        self.pool = Pool(probabilities, self.pseudo_labels.places, eligible)
        return self.pool

    def _study_first_pool(self) -> None:
        origin = self.candidates.origin
        texts = origin.texts(leading_ids(origin, self.candidates.picks.ids[:FETCHED_ROWS], FETCHED_BYTES))
        self._teacher = for_pool(self._teacher, texts, self._wanted or len(texts))
        self._must_study_pool = False

    def _ask_teacher(self, ids: Ints) -> Floats:
        origin = self.candidates.origin
        parts = batches_of(origin, ids, FETCHED_ROWS, FETCHED_BYTES)
        return np.vstack([self._teacher.probabilities(origin.texts(ids[part])) for part in parts])


def _label_shares(request: Request, labels: Sequence[str]) -> Ints:
    """Return the proportions that the labels should have, as (labels,). They are equal if no example has a label."""
    examples = with_labels(request.examples)
    counts = (
        np.bincount(places_of(examples, labels), minlength=len(labels)) if examples else np.ones(len(labels), np.int64)
    )
    return label_shares(request, labels, counts)


def _kept_contents(labeller: _Labeller, kept: KeptRows, size: int | None, request: Request) -> SelectionContents:
    """Narrow the latest candidates to the rows that were kept, and say in the summary what the teacher did."""
    candidates = labeller.candidates
    pool_size = len(labeller.pool)
    picks = candidates.picks[kept.positions]
    pseudo_labels = labeller.pseudo_labels[kept.positions]

    removed = dict(candidates.summary.removed)
    abstentions = int(np.isnan(labeller.pseudo_labels.confidences).sum())
    if abstentions > 0:
        removed["abstained"] = abstentions
    unconfident = int((labeller.pseudo_labels.confidences < (request.min_confidence or 0)).sum())
    if request.min_confidence:
        removed["unconfident"] = unconfident
    if request.keep_label:
        removed["other_label"] = pool_size - len(labeller.pool.eligible) - abstentions - unconfident

    lacking = zip(pseudo_labels.labels, kept.lacking.tolist(), strict=True)
    short_labels = {label: rows for label, rows in lacking if rows > 0 and request.min_score is None}
    warnings = list(candidates.summary.warnings)
    if short_labels:
        warnings.append(_short_labels_warning(short_labels, pool_size, request))

    if size is None or len(picks) >= size or request.min_score is not None:
        shortfall = None
    elif pool_size >= size and removed.get("other_label"):
        shortfall = too_few_of_label(len(picks), size, pool_size)
    elif pool_size >= size and not removed.get("unconfident"):
        shortfall = too_few_labelled(len(picks), size, pool_size)
    elif pool_size >= size:
        shortfall = too_few_confident(len(picks), size, pool_size)
    else:
        shortfall = used_up(len(picks), size, candidates.origin.stamp().rows, removed)

    changes = {
        "requested": size,
        "rows": len(picks),
        "labels": pseudo_labels.counts(),
        "removed": removed,
        "shortfall": shortfall,
        "warnings": warnings,
        "teacher": request.teacher,
        "pool": pool_size,
        "short_labels": short_labels,
    }
    summary = candidates.summary.model_copy(update=changes)
    return replace(candidates, request=request, summary=summary, picks=picks, pseudo_labels=pseudo_labels)


def _short_labels_warning(short_labels: dict[str, int], pool_size: int, request: Request) -> str:
    gaps = [f'"{label}" by {counted(rows, "row")}' for label, rows in short_labels.items()]
    remedy = "Lower --min-confidence" if request.min_confidence else "Try another teacher"
    return (
        f"Labels fell short of their share: {listed(gaps, LISTED_LABELS)}. The teacher gave them to too few of "
        f"{counted(pool_size, 'candidate')}, so other labels' rows stand in where there are any. {remedy}, or give "
        "more examples of them."
    )
