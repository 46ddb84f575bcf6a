"""Choosing the rows to ask about: most are uncertain, some are drawn for the estimates, and some explore."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit

from sentsift.arrays import Floats, Ints, Mask
from sentsift.corpus.text.copies import Copies, copy_keys
from sentsift.labelling.learning.classifier import FAR_MARGIN, margins_of
from sentsift.labelling.learning.features import Features, Landmarks
from sentsift.labelling.learning.frame import Frame
from sentsift.labelling.learning.herding import herded
from sentsift.labelling.learning.knowledge import Knowledge
from sentsift.selection.retrieval.near_copies import later_near_copies

Reason = Literal["uncertain", "drawn", "exploring"]

DRAWN_SHARE = 0.3
"""For one label. Labels share their draws, so with more of them it falls towards `LEAST_DRAWN_SHARE`."""
LEAST_DRAWN_SHARE = 0.1
EXPLORING_SHARE = 0.1
"""For one label. With many, the uncertain rows are spread wide enough by themselves."""
DRAWING_SLOPE = 5.0
FAR_WEIGHT = 1e-3
"""A far row of a sample is drawn only once hardly any other is left."""
DOUBT_WIDTH = 0.2
"""A row's uncertainty falls by the factor e for each such gap between its two best scores."""
CANDIDATES_A_ROW = 6
SPARE_CANDIDATES = 100
MOST_CANDIDATES = 5000
COVERED_ROWS = 1500


class Question(NamedTuple):
    id: int
    reason: Reason
    suggestion: int
    """The place of the predicted label, which may be that of `other`."""
    margin: float
    """How far that label's score is above the next."""


def choose_questions(
    knowledge: Knowledge, frame: Frame, asked: Copies, size: int, chance: np.random.Generator
) -> list[Question]:
    """Up to `size` rows of the frame in a random order. None is a near-copy of another, or of one that was `asked`."""
    label_count = knowledge.evidence.label_count
    shares = [LEAST_DRAWN_SHARE + (DRAWN_SHARE - LEAST_DRAWN_SHARE) / label_count, EXPLORING_SHARE / label_count]
    # Rounding at random keeps the shares in batches of any size.
    drawn, with_exploring = (size * np.cumsum(shares) + chance.random()).astype(int)
    chooser = _Chooser(knowledge, frame, asked)
    chooser.take_in_order("drawn", _drawing_order(frame, chance), drawn)
    chooser.take_varied("exploring", _novelty(knowledge, frame), with_exploring - len(chooser.reasons))
    # With many labels each gets only a few answers, so every one must stand for many rows.
    take_uncertain = chooser.take_varied if label_count == 1 else chooser.take_covering
    take_uncertain("uncertain", _uncertainty(knowledge, frame), size - len(chooser.reasons))

    rows = chance.permutation(np.array(list(chooser.reasons), np.int64)).tolist()
    ordered = np.sort(frame.scores[rows], axis=1)
    margins = (ordered[:, -1] - ordered[:, -2]).tolist()
    return [
        Question(int(frame.ids[row]), chooser.reasons[row], int(frame.scores[row].argmax()), margin)
        for row, margin in zip(rows, margins, strict=True)
    ]


def _drawing_order(frame: Frame, chance: np.random.Generator) -> Ints:
    """A random order. A row's chance depends on its margin alone, so its answer is fair evidence for that margin.

    A third of the chance goes by what the result holds, a third by what it may be missing, and a third by doubt.
    """
    margins = margins_of(frame.scores).max(axis=1).astype(np.float64)
    likelihoods = expit(DRAWING_SLOPE * margins)
    weights = np.where((margins < FAR_MARGIN) & (frame.weights > 1), FAR_WEIGHT, frame.weights)
    parts = [
        weights * (margins > 0),
        weights * (margins <= 0) * likelihoods,
        weights * (likelihoods * (1 - likelihoods)) ** 2,
    ]
    chances = sum(part / max(part.sum(), 1e-300) for part in parts)
    return np.argsort(chance.exponential(size=len(margins)) / chances)


def _uncertainty(knowledge: Knowledge, frame: Frame) -> Floats:
    """High where a row's two best scores are close.

    Among several labels, a row teaches more if its label has few known rows, and less if it may be `other`.
    """
    scores = frame.scores
    top_two = np.partition(scores, -2, axis=1)[:, -2:]
    uncertainty: Floats = np.exp((top_two[:, 0] - top_two[:, 1]) / DOUBT_WIDTH)
    if knowledge.evidence.label_count == 1:
        return uncertainty
    known_rows = np.bincount(knowledge.labels, minlength=scores.shape[1]).clip(min=1)
    is_not_other = 1 - scores[:, -1].clip(0, 0.99)
    return np.asarray(uncertainty * is_not_other**4 / known_rows[scores[:, :-1].argmax(axis=1)])


def _novelty(knowledge: Knowledge, frame: Frame) -> Floats:
    """High where a row leans towards the labels, and yet is unlike every known row."""
    leaning = (1 - frame.scores[:, -1]).clip(0.01, 0.5 if knowledge.evidence.label_count == 1 else 1)
    return np.asarray(leaning * (1 - frame.similarities.max(axis=1)).clip(min=0.01) ** 4)


class _Chooser:
    def __init__(self, knowledge: Knowledge, frame: Frame, asked: Copies) -> None:
        self._store = knowledge.store
        self._frame = frame
        self._asked = asked
        self.reasons: dict[int, Reason] = {}
        """For each row that has been chosen, by its place in the frame."""

    def take_in_order(self, reason: Reason, order: Ints, count: int) -> None:
        rows, _ = self._first_new(order, count)
        self.reasons.update(dict.fromkeys(rows.tolist(), reason))

    def take_varied(self, reason: Reason, merits: Floats, count: int) -> None:
        """Take the best rows one by one, and each time lower the merit of those that are like it."""
        if count <= 0:
            return
        wanted = max(count, min(MOST_CANDIDATES, CANDIDATES_A_ROW * count + SPARE_CANDIDATES))
        rows, texts = self._first_new(np.argsort(-merits, kind="stable"), wanted)
        features = Features.of_rows(self._store, self._frame.ids[rows], texts)
        unlikeness = (1 - Landmarks(features).similarities(features)).clip(min=1e-3)
        least_unlikeness = np.ones(len(rows))
        is_left = np.ones(len(rows), bool)
        for _ in range(min(count, len(rows))):
            best = int(np.argmax(np.where(is_left, merits[rows] * least_unlikeness, -1)))
            self.reasons[int(rows[best])] = reason
            is_left[best] = False
            np.minimum(least_unlikeness, unlikeness[best], out=least_unlikeness)

    def take_covering(self, reason: Reason, merits: Floats, count: int) -> None:
        """Take rows that are like many of the best, and above all like those that no known row is like."""
        if count <= 0:
            return
        rows, texts = self._first_new(np.argsort(-merits, kind="stable"), max(count, COVERED_ROWS))
        features = Features.of_rows(self._store, self._frame.ids[rows], texts)
        # Squaring narrows what a row counts as like, to about its own label.
        closeness = Landmarks(features).similarities(features) ** 2
        coverage = self._frame.similarities[rows].max(axis=1) ** 2
        self.reasons.update(dict.fromkeys(rows[herded(closeness, coverage, merits[rows], count)].tolist(), reason))

    def _first_new(self, order: Ints, count: int) -> tuple[Ints, list[str]]:
        """The first so many rows that are like none that was asked or chosen, nor like each other, and their texts."""
        chosen = np.array(list(self.reasons), np.int64)
        order = order[~np.isin(order, chosen)]
        looked_at = 2 * count
        while True:
            rows = np.concatenate([chosen, order[:looked_at]])
            texts = self._store.texts(self._frame.ids[rows])
            is_new = _are_new(texts, self._asked)
            places = np.flatnonzero(is_new[len(chosen) :])[:count] + len(chosen)
            if len(places) == count or looked_at >= len(order):
                return rows[places], [texts[place] for place in places]
            looked_at *= 4


def _are_new(texts: Sequence[str], asked: Copies) -> Mask:
    keys = copy_keys(texts)
    is_new = ~asked.blocks(keys)
    all_keys = np.concatenate([keys.whole, keys.near])
    is_new[later_near_copies(all_keys, np.concatenate([np.arange(len(texts)), keys.near_text]))] = False
    return is_new
