"""Measuring the answers against the labels, and against chance."""

from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Ints

ChoiceScores = list[list[float]]
"""For each question, the score of each of its choices."""

GIVEAWAY_MARGIN = 0.1
"""If the choices alone score this far above chance, and clearly above it, they give the answers away."""
CLEARING_MARGIN = 1.5 * GIVEAWAY_MARGIN
"""They are said not to give them away only if the whole interval lies less than this far above chance."""


@dataclass(frozen=True)
class ChoiceAccuracy:
    """How often the right choice scored highest, over the questions that have a label."""

    labelled: int
    accuracy: float
    interval: tuple[float, float]
    """The 95% Wilson interval."""
    chance: float

    def gives_answers_away(self) -> bool | None:
        """What a probe with this accuracy shows, or None if there are too few questions to tell."""
        low, high = self.interval
        if self.accuracy >= self.chance + GIVEAWAY_MARGIN and low > self.chance:
            return True
        if high < self.chance + CLEARING_MARGIN:
            return False
        return None


def best_choices(scores: ChoiceScores) -> Ints:
    """The index of each question's highest score. The first wins a tie."""
    return np.array([np.argmax(choice_scores) for choice_scores in scores], np.int64)


def measure_accuracy(scores: ChoiceScores, labels: list[int | None]) -> ChoiceAccuracy | None:
    """The accuracy, or None if no question has a label."""
    from scipy.stats import binomtest

    rows = [row for row, label in enumerate(labels) if label is not None]
    if not rows:
        return None
    predictions = best_choices(scores)[rows]
    right = int(np.count_nonzero(predictions == [labels[row] for row in rows]))
    interval = binomtest(right, len(rows)).proportion_ci(method="wilson")
    chance = np.mean([1 / len(scores[row]) for row in rows])
    return ChoiceAccuracy(len(rows), right / len(rows), (interval.low, interval.high), float(chance))
