"""The quick model: kernel ridge regression, which also tells how each known row would score if it were not known.

A row's *scores* estimate its probability of each label, and last of `other`. Its *margin* for a label is that label's
score less the highest of the rest, so it is above zero for the row's predicted label alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from sentsift.arrays import Floats, Ints, Mask

PENALTY = 0.1
BACKGROUND_PENALTY = 0.3
"""Random rows stand in for `other` until it has been seen. They are not sure to be, so they count for less."""
FAR_MARGIN = -0.5
"""Nearly all of a bank lies below this margin, and no few answers can bound what so many rows hide."""
DOUBTED_SCORE = 0.3
"""A background row that would score this much for the labels together is left out."""


@dataclass(frozen=True)
class Classifier:
    coefficients: Floats
    """(known rows, labels + 1). Times a row's similarities to the known rows, they give its scores."""
    left_out_scores: Floats
    """(known rows, labels + 1)"""

    @classmethod
    def fit(cls, similarities: Floats, targets: Floats, is_background: Mask, is_used: Mask) -> "Classifier":
        """Fit those of the known rows that are used. The others get coefficients and scores of zero.

        Args:
            similarities: (known rows, known rows)
            targets: (known rows, labels + 1), with a one for each row's label.
            is_background: (known rows,)
            is_used: (known rows,)
        """
        first = cls._solve(similarities, targets, is_background, np.flatnonzero(is_used))
        is_doubted = is_background & (first.left_out_scores[:, :-1].sum(axis=1) > DOUBTED_SCORE)
        if not is_doubted.any():
            return first
        return cls._solve(similarities, targets, is_background, np.flatnonzero(is_used & ~is_doubted))

    @classmethod
    def _solve(cls, similarities: Floats, targets: Floats, is_background: Mask, rows: Ints) -> "Classifier":
        penalties = np.where(is_background[rows], BACKGROUND_PENALTY, PENALTY)
        inverse = cho_solve(cho_factor(similarities[np.ix_(rows, rows)] + np.diag(penalties)), np.eye(len(rows)))
        coefficients = np.zeros_like(targets)
        coefficients[rows] = inverse @ targets[rows]
        left_out_scores = np.zeros_like(targets)
        left_out_scores[rows] = targets[rows] - coefficients[rows] / np.diag(inverse)[:, None]
        return cls(coefficients, left_out_scores)


def margins_of(scores: Floats) -> Floats:
    """From scores, (rows, labels + 1), to margins, (rows, labels)."""
    top_two = np.partition(scores, -2, axis=1)[:, -2:]
    second, first = top_two[:, :1], top_two[:, 1:]
    return np.asarray(scores - np.where(scores >= first, second, first))[:, :-1]
