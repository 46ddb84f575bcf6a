"""Whether the selection beats random rows by more than the noise of what was measured."""

import math

import numpy as np
from scipy.special import bdtr, stdtrit

from sentsift.arrays import Floats, Ints
from sentsift.selection.report.model import Verdict

CONFIDENCE = 0.975
"""On either side, so an interval holds the truth 95 times in 100."""
LEAST_GAIN = math.log(1.1)
"""A perplexity that is surely not this much lower than random rows' is no better than theirs."""


def verdict_on_perplexity(gains: Floats, tokens: Ints) -> Verdict:
    """Judge by a confidence interval for the gain for each token. A text's tokens go together, so texts are the units.

    Args:
        gains: (texts,) How much higher each text's log-probability is under the selection than under random rows.
        tokens: (texts,) How many tokens each has.
    """
    count = len(gains)
    if count < 2:
        return "unclear"
    gain = gains.sum() / tokens.sum()
    standard_error = np.std(gains - gain * tokens, ddof=1) * math.sqrt(count) / tokens.sum()
    margin = stdtrit(count - 1, CONFIDENCE) * standard_error
    if gain + margin < 0:
        return "worse"
    if gain + margin < LEAST_GAIN:
        return "level"
    return "better" if gain - margin > 0 else "unclear"


def verdict_on_counts(wins: int, losses: int) -> Verdict:
    """A sign test, on how many things the selection has and how many the random rows have."""
    if wins == losses or bdtr(min(wins, losses), wins + losses, 0.5) > 1 - CONFIDENCE:
        return "unclear"
    return "better" if wins > losses else "worse"


def median_interval(values: Floats) -> tuple[float, float]:
    """Two of the values, between which the median of their population lies at least 9 times in 10. It takes five."""
    count = len(values)
    chances_of_fewer = bdtr(np.arange(count), count, 0.5)
    outside = max(0, int(np.searchsorted(chances_of_fewer, 0.05, "right")) - 1)
    ordered = np.sort(values)
    return float(ordered[outside]), float(ordered[-1 - outside])
