"""Verdicts beyond the noise, against SciPy's own tests and the tables of textbooks."""

import numpy as np
import pytest
from scipy import stats

from sentsift.selection.report.verdicts import median_interval, verdict_on_counts, verdict_on_perplexity


def test_for_texts_of_one_length_the_verdict_is_that_of_a_t_interval():
    chance = np.random.default_rng(0)
    seen = set()
    for _ in range(200):
        gains = chance.normal(chance.uniform(-0.4, 0.4), 0.3, chance.integers(3, 60))
        low, high = stats.ttest_1samp(gains, 0).confidence_interval(0.95)
        wanted = "worse" if high < 0 else "level" if high < np.log(1.1) else "better" if low > 0 else "unclear"
        assert verdict_on_perplexity(20 * gains, np.full(len(gains), 20)) == wanted
        seen.add(wanted)
    assert len(seen) == 4


@pytest.mark.parametrize(
    ("wins", "losses", "wanted"), [(0, 0, "unclear"), (5, 0, "unclear"), (6, 0, "better"), (1, 8, "worse")]
)
def test_counts_go_by_the_sign_test(wins, losses, wanted):
    assert verdict_on_counts(wins, losses) == wanted


@pytest.mark.parametrize(("count", "wanted"), [(5, (1, 5)), (10, (2, 9)), (20, (6, 15))])
def test_the_medians_interval_is_between_the_tabulated_ranks(count, wanted):
    assert median_interval(np.arange(count, 0, -1.0)) == wanted
