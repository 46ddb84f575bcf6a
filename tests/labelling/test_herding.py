"""Choosing rows that stand for many uncertain ones."""

import numpy as np
import pytest

from sentsift.labelling.learning.herding import herded


def closeness_of(points):
    return np.exp(-np.abs(np.subtract.outer(points, points)))


def test_a_crowd_comes_before_a_more_uncertain_loner_unless_it_is_known():
    closeness = closeness_of(np.array([0.0, 0.1, 0.2, 9.0]))
    weights = np.array([1, 1, 1, 2.0])
    assert herded(closeness, np.zeros(4), weights, 2).tolist() == [1, 3]
    assert herded(closeness, closeness[1], weights, 1).tolist() == [3]
    assert sorted(herded(closeness, np.ones(4), weights, 9)) == [0, 1, 2, 3]


@pytest.mark.parametrize("seed", range(5))
def test_it_takes_what_trying_every_row_at_every_step_would(seed):
    chance = np.random.default_rng(seed)
    closeness = closeness_of(chance.uniform(0, 20, 60))
    coverage, weights = chance.uniform(0, 0.5, (2, 60))
    taken = herded(closeness, coverage, weights, 10)
    for place in taken:
        assert place == (np.maximum(closeness, coverage) @ weights).argmax()
        coverage = np.maximum(coverage, closeness[place])
    assert len(taken) == 10
