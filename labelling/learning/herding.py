"""Uncertainty herding (Bae et al. 2024, arXiv 2412.20644): a few rows that stand for many uncertain ones."""

import numpy as np

from sentsift.arrays import Floats, Ints


def herded(closeness: Floats, coverage: Floats, weights: Floats, count: int) -> Ints:
    """The places of up to `count` rows. Each is the one that most raises the weighted sum of all rows' coverage.

    Args:
        closeness: (rows, rows)
        coverage: (rows,) How close each is to the nearest row that is known already.
        weights: (rows,)
        count: How many to take.
    """
    taken: list[int] = []
    # A row's gain can only fall, so its last one is a bound, and few need working out again.
    bounds = np.full(len(weights), np.inf)
    while len(taken) < min(count, len(weights)):
        best = int(bounds.argmax())
        gain = (np.maximum(closeness[best] - coverage, 0) * weights).sum()
        if gain < bounds[best]:
            bounds[best] = gain
        else:
            taken.append(best)
            bounds[best] = -np.inf
            coverage = np.maximum(coverage, closeness[best])
    return np.array(taken, np.int64)
