"""Pseudo-labels: a teacher labels a pool of candidates, and each label keeps its most confident rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from sentsift.arrays import NO_IDS, Floats, Ints, slices
from sentsift.errors import counted, listed
from sentsift.selection.labelled import places_of, with_labels
from sentsift.selection.quotas import apportion, fill
from sentsift.selection.request import MAX_SIZE, Request
from sentsift.selection.retrieval.retrieval import Candidates
from sentsift.selection.teachers.protocol import MatchedTeacher

POOL = 4
"""Candidates for each row that is kept, unless the request says otherwise."""
BALANCING = 4
"""For the sake of a label that is short, the pool grows to this many times its first size, or to SMALL_POOL."""
SMALL_POOL = 2000
DEEPEST = 100
"""For the sake of the total, it grows to this many times the size, or to LARGE_POOL."""
LARGE_POOL = 100_000
HOPELESS = 5000
"""A confidence that none of this many candidates reaches is taken to be out of the teacher's reach."""
FETCHED_ROWS = 1 << 16

Texts = Callable[[Ints], list[str]]


@dataclass(frozen=True)
class PseudoLabels:
    labels: Sequence[str]
    probabilities: Floats
    """(rows, labels), to six decimals, which read the same from every format. NaN where a row has no label."""

    @classmethod
    def of(cls, labels: Sequence[str], probabilities: Floats) -> "PseudoLabels":
        return cls(labels, probabilities.astype(np.float64).round(6))

    def __getitem__(self, rows: Ints | slice) -> "PseudoLabels":
        return replace(self, probabilities=self.probabilities[rows])

    @property
    def places(self) -> Ints:
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def confidences(self) -> Floats:
        return np.asarray(self.probabilities.max(axis=1))

    def counts(self) -> dict[str, int]:
        return dict(zip(self.labels, np.bincount(self.places, minlength=len(self.labels)).tolist(), strict=True))

    def columns(self) -> dict[str, pa.Array]:
        absent = np.isnan(self.confidences)
        each = [pa.array(column, mask=absent) for column in self.probabilities.T]
        return {
            "label": pa.array(self.labels, pa.string()).take(pa.array(self.places, mask=absent)),
            "confidence": pa.array(self.confidences, mask=absent),
            "probabilities": pa.StructArray.from_arrays(each, list(self.labels), mask=pa.array(absent)),
        }


@dataclass(frozen=True)
class PseudoLabelledPool:
    found: Candidates
    pseudo: PseudoLabels
    pool: int
    """How many candidates the rows were chosen from."""
    short_labels: dict[str, int]


def teach(
    find: Callable[[int | None], Candidates], size: int | None, teacher: MatchedTeacher, texts: Texts, request: Request
) -> PseudoLabelledPool:
    """Label what `find` gives. With no size, or with all to be kept, nothing is ranked by confidence."""
    pool = _Pool(teacher, texts, request.min_confidence or 0)
    counts = np.bincount(places_of(with_labels(request.examples), teacher.labels), minlength=len(teacher.labels))
    shares = counts if counts.any() and request.shares == "examples" else np.ones_like(counts)
    if size is None or request.keep == "all":
        pool.take(find(size))
        return pool.keep(pool.sure, np.where(pool.have == 0, apportion(len(pool.found.picks), shares), 0))

    quotas = apportion(size, shares)
    wanted = first = min(MAX_SIZE, size * (request.pool or POOL))
    while True:
        pool.take(find(wanted))
        have, limit = pool.have, max(BALANCING * first, SMALL_POOL)
        if have.sum() < size:
            limit = max(limit, DEEPEST * size, LARGE_POOL) if have.any() else HOPELESS
        if (have >= quotas).all() or len(pool.found.picks) < wanted or wanted >= min(limit, MAX_SIZE):
            break
        growth = np.clip(1.2 * (quotas / np.maximum(have, 0.1)).max(), 1.5, 4)
        wanted = min(limit, MAX_SIZE, round(wanted * growth))
    kept = pool.sure[fill(pool.pseudo.places[pool.sure], pool.certainty[pool.sure], quotas)]
    return pool.keep(np.sort(kept), quotas - have)


class _Pool:
    """The candidates of the latest search, labelled. No row goes to the teacher twice."""

    def __init__(self, teacher: MatchedTeacher, texts: Texts, least: float) -> None:
        self._teacher, self._texts, self._least = teacher, texts, least
        self._ids, self._answers = NO_IDS, np.empty((0, len(teacher.labels)))

    def take(self, found: Candidates) -> None:
        new = np.setdiff1d(found.picks.ids, self._ids, assume_unique=True)
        answers = [self._teacher.probabilities(self._texts(new[part])) for part in slices(len(new), FETCHED_ROWS)]
        self._ids, self._answers = np.concatenate([self._ids, new]), np.vstack([self._answers, *answers])
        order = np.argsort(self._ids)
        probabilities = self._answers[order[np.searchsorted(self._ids[order], found.picks.ids)]]
        self.found, self.pseudo = found, PseudoLabels.of(self._teacher.labels, probabilities)
        self.certainty = probabilities.max(axis=1)  # unrounded, since a transformer's best rows all round to one
        self.sure = np.flatnonzero(self.pseudo.confidences >= self._least)
        self.have = np.bincount(self.pseudo.places[self.sure], minlength=len(self._teacher.labels))

    def keep(self, kept: Ints, gaps: Ints) -> PseudoLabelledPool:
        found, size = self.found, len(self.found.picks)
        short = {label: int(gap) for label, gap in zip(self._teacher.labels, gaps, strict=True) if gap > 0}
        removed = found.removed | ({"unconfident": size - len(self.sure)} if self._least else {})
        notes = [*found.notes, *[_short_labels(short, size, self._least)] * bool(short)]
        return PseudoLabelledPool(Candidates(found.picks[kept], removed, notes), self.pseudo[kept], size, short)


def _short_labels(short: dict[str, int], pool: int, least: float) -> str:
    gaps = listed((f'"{label}" by {counted(gap, "row")}' for label, gap in short.items()), 10)
    remedy = "Lower --min-confidence" if least else "Try another teacher"
    return (
        f"Labels fell short of their share: {gaps}. The teacher gave them to too few of {counted(pool, 'candidate')}, "
        f"so other labels' rows stand in where there are any. {remedy}, or give more examples of them."
    )
