"""Sharing rows out among labels."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sentsift.selection.quotas import apportion, take_in_rounds


@given(st.integers(0, 10**7), st.lists(st.integers(1, 10**6), min_size=1))
def test_quotas_add_up_and_are_within_one_of_fair(total, weights):
    quotas = apportion(total, np.array(weights))
    assert quotas.sum() == total
    assert np.abs(quotas - total * np.array(weights) / sum(weights)).max() < 1


def test_a_large_label_cannot_take_all_that_a_small_one_wants():
    same_wishes = [np.arange(2000), np.arange(2000)]
    large, small = take_in_rounds(same_wishes, np.array([1000, 100]), free=np.ones(2000, bool))
    assert sorted([*large, *small]) == list(range(1100))
    assert small.tolist() == list(range(10, 1100, 11))  # one after every ten of the other's
