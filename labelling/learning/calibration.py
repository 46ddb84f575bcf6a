"""How likely a row is to have a label, given its margin, as the randomly drawn answers show.

The probability is taken to be sigmoid(offset + slope × margin). The labels share the slope, and their offsets lie near
a common one, so that a label with few draws of its own learns from the others'. The posterior is worked out on a grid.
Each draw counts with the margin that it would have if it were not known.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit, softmax

from sentsift.arrays import Floats, Ints, Mask
from sentsift.labelling.learning.classifier import margins_of
from sentsift.labelling.learning.knowledge import Knowledge

OFFSETS = np.linspace(-5, 5, 41)
SLOPES = np.geomspace(1.5, 60, 40)
USUAL_SLOPE = 7.0
LOG_SLOPE_SPREAD = 0.5
OFFSET_SPREAD = 1.0
LABEL_OFFSET_SPREAD = 0.7

MARGINS = np.linspace(-1.5, 1.5, 151)
"""Margins are rounded to these."""


@dataclass(frozen=True)
class Calibration:
    posteriors: Floats
    """(labels, offsets, slopes)"""

    @classmethod
    def of(cls, knowledge: Knowledge) -> "Calibration":
        drawn = knowledge.drawn
        label_count = knowledge.evidence.label_count
        margins = margins_of(knowledge.classifier.left_out_scores[drawn])
        has_label = knowledge.labels[drawn, None] == np.arange(label_count)
        logits = (OFFSETS[:, None, None] + SLOPES[:, None] * MARGINS).reshape(-1, len(MARGINS))
        likelihoods = (
            binned(margins, has_label) @ log_expit(logits).T + binned(margins, ~has_label) @ log_expit(-logits).T
        )
        likelihoods = likelihoods.reshape(label_count, len(OFFSETS), len(SLOPES))

        # `nearness` leads from the common offset to a label's own, and back.
        nearness = softmax(-0.5 * ((OFFSETS[:, None] - OFFSETS) / LABEL_OFFSET_SPREAD) ** 2, axis=1)
        on_common = _log_product(nearness, likelihoods)
        prior = (
            -0.5 * (OFFSETS[:, None] / OFFSET_SPREAD) ** 2
            - 0.5 * (np.log(SLOPES / USUAL_SLOPE) / LOG_SLOPE_SPREAD) ** 2
        )
        from_others = _log_product(nearness.T, prior + on_common.sum(axis=0) - on_common)
        return cls(softmax(likelihoods + from_others, axis=(1, 2)))

    def curves(self, label: int, count: int, chance: np.random.Generator) -> Floats:
        """(count, MARGINS): probabilities by margin, drawn from the posterior."""
        drawn = chance.choice(self.posteriors[label].size, count, p=self.posteriors[label].ravel())
        offsets, slopes = np.unravel_index(drawn, self.posteriors[label].shape)
        return np.asarray(expit(OFFSETS[offsets, None] + SLOPES[slopes, None] * MARGINS))

    def probabilities(self, margins: Floats) -> Floats:
        """From margins, (rows, labels), to the mean probability that each row has each label."""
        curves = expit(OFFSETS[:, None, None] + SLOPES[:, None] * MARGINS)
        mean_curves = np.tensordot(self.posteriors, curves, 2)
        return np.asarray(mean_curves[np.arange(margins.shape[1]), bins_of(margins)])

    def confidences(self, margins: Floats) -> Floats:
        """Like a probability, but one half where the prediction changes."""
        return np.asarray(expit(self._slope * margins))

    def margin_at(self, confidence: float) -> float:
        return float(logit(confidence) / self._slope)

    @property
    def _slope(self) -> float:
        return float(np.exp(self.posteriors.sum(axis=1).mean(axis=0) @ np.log(SLOPES)))


def bins_of(margins: Floats) -> Ints:
    """The place of each among `MARGINS`."""
    places: Ints = np.rint((margins - MARGINS[0]) / (MARGINS[1] - MARGINS[0])).astype(np.int64)
    return places.clip(0, len(MARGINS) - 1)


def binned(margins: Floats, weights: Floats | Mask) -> Floats:
    """From margins and weights, both (rows, labels), to each label's total weight at each of `MARGINS`."""
    label_count = margins.shape[1]
    cells = bins_of(margins) + len(MARGINS) * np.arange(label_count)
    totals = np.bincount(cells.ravel(), weights.ravel(), label_count * len(MARGINS))
    return np.asarray(totals, np.float64).reshape(label_count, -1)


def _log_product(matrix: Floats, logarithms: Floats) -> Floats:
    """log(matrix @ exp(logarithms)), for each label's (offsets, slopes)."""
    largest = logarithms.max(axis=1, keepdims=True)
    return np.asarray(largest + np.log(matrix @ np.exp(logarithms - largest)))
