import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from sentsift.training.students.metrics import gain, macro_f1


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_macro_f1_is_scikit_learns(pairs):
    truth, predicted = np.array(pairs).T
    assert macro_f1(truth, predicted) == pytest.approx(f1_score(truth, predicted, average="macro", zero_division=0))


@pytest.mark.parametrize(("rows", "seed_deviation"), [(30, 0), (500, 0), (500, 0.03)])
def test_the_interval_covers_a_known_gain(rows, seed_deviation):
    """Over three seeds, one model is right on 70% of the rows and its baseline on 60%."""
    chance = np.random.default_rng(0)
    truth = np.ones(rows, int)
    covered = []
    for _ in range(400):
        model_draws, baseline_draws = chance.random((2, 1, rows))
        luck_of_seeds = chance.normal(0, seed_deviation, (3, 1))
        predicted = (model_draws < 0.7 + luck_of_seeds).astype(int)
        baseline = np.tile(baseline_draws < 0.6, (3, 1)).astype(int)
        found = gain(truth, predicted, baseline)
        covered.append(found.low <= 0.1 <= found.high)
    assert 0.93 <= np.mean(covered) <= 0.99


def test_the_best_of_several_modes_needs_a_clearer_gain():
    truth = np.ones(200, int)
    baseline = np.array([[0] * 30 + [1] * 170])
    lucky = np.array([[1] * 30 + [0] * 15 + [1] * 155])
    assert gain(truth, lucky, baseline).low > 0
    assert gain(truth, lucky, baseline, tries=4).low < 0
