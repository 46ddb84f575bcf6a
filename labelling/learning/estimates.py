"""How many rows of each label the bank holds, and how good the present result is."""

from typing import NamedTuple

import numpy as np

from sentsift.arrays import Floats
from sentsift.labelling.learning.calibration import Calibration, binned
from sentsift.labelling.learning.classifier import FAR_MARGIN, margins_of
from sentsift.labelling.learning.frame import Frame
from sentsift.labelling.learning.knowledge import Knowledge

SIMULATIONS = 1000
CURVE_POINTS = 8


class Simulated(NamedTuple):
    """What the truth may be for one label. Each array has the shape (SIMULATIONS,)."""

    answered: int
    found: float
    """The rows of the present result, with those that were answered."""
    total: Floats
    precision: Floats
    recall: Floats


def simulate(knowledge: Knowledge, frame: Frame, calibration: Calibration) -> list[Simulated]:
    """For each label, count the rows that have no answer under curves that the drawn answers allow."""
    chance = np.random.default_rng(knowledge.seed)
    margins = margins_of(frame.scores)
    weights = _counted_weights(frame, margins)
    sides = [margins > 0, margins <= 0]
    rows = [binned(margins, weights * is_on_side) for is_on_side in sides]
    squares = [binned(margins, weights**2 * is_on_side) for is_on_side in sides]

    results = []
    for label, answered in enumerate(knowledge.evidence.answers_by_label.tolist()):
        curves = calibration.curves(label, SIMULATIONS, chance)
        # The rows that a sample stands for may be more or fewer, whichever labels they have.
        scales = [_sampling_error(curves, rows[side][label], squares[side][label], chance) for side in (0, 1)]
        predicted = rows[0][label].sum()
        right = chance.binomial(round(predicted), (curves @ rows[0][label] / max(predicted, 1)).clip(0, 1))
        hits = answered + scales[0] * right
        total = hits + scales[1] * chance.poisson(curves @ rows[1][label])
        found = answered + scales[0] * round(predicted)
        results.append(Simulated(answered, answered + predicted, total, _share(hits, found), _share(hits, total)))
    return results


def learning_curve(knowledge: Knowledge, frame: Frame, calibration: Calibration) -> dict[int, float]:
    """For some numbers of answers, the labels' mean F1 that the result had then, by all that is known now."""
    evidence = knowledge.evidence
    margins = margins_of(frame.scores)
    expected = _counted_weights(frame, margins) * calibration.probabilities(margins)
    totals = evidence.answers_by_label + expected.sum(axis=0)
    has_label = evidence.labels[:, None] == np.arange(evidence.label_count)
    answers = np.flatnonzero(knowledge.answer_numbers >= 0)

    curve = {}
    for count in np.unique(np.linspace(0, len(evidence.ids), CURVE_POINTS + 1).round().astype(int)).tolist():
        coefficients = knowledge.classifier_after(count).coefficients
        is_predicted = margins_of(frame.similarities @ coefficients) > 0
        # An answer that came later was only a prediction then.
        was_given = has_label.copy()
        later = answers[knowledge.answer_numbers[answers] >= count]
        was_given[knowledge.answer_numbers[later]] = margins_of(knowledge.similarities[later] @ coefficients) > 0
        hits = (was_given & has_label).sum(axis=0) + (expected * is_predicted).sum(axis=0)
        found = was_given.sum(axis=0) + frame.weights @ is_predicted
        curve[count] = float(np.mean(2 * hits / np.maximum(found + totals, 1)))
    return curve


def _counted_weights(frame: Frame, margins: Floats) -> Floats:
    """(rows, labels). A far row that stands for many counts as not having the label."""
    is_far = (margins < FAR_MARGIN) & (frame.weights[:, None] > 1)
    return np.where(is_far, 0, frame.weights[:, None])


def _sampling_error(curves: Floats, rows: Floats, squares: Floats, chance: np.random.Generator) -> Floats:
    """Factors around one, by which the frame's expected count may differ from the bank's."""
    variance = ((curves**2 @ (squares - rows)) / np.maximum(curves @ rows, 1e-9) ** 2).clip(min=1e-9)
    return np.asarray(chance.gamma(1 / variance, variance))


def _share(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
