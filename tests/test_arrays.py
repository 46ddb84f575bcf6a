from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sentsift.arrays import KeySet, best_first, first_positions, narrowed
from sentsift.indexer.storage.idset import IdSet
from sentsift.scratch import Scratch

small_sets = st.sets(st.integers(0, 40))


def array(values, kind=np.int64):
    return np.array(list(values), kind)


@given(st.lists(st.integers(0, 9)))
def test_first_positions(values):
    assert first_positions(array(values)).tolist() == sorted(map(values.index, set(values)))


@given(st.dictionaries(st.integers(0, 2**53), st.sampled_from([-1, -0.25, -0.0, 0.0, 1e-30, 0.5, 1])))
def test_best_first_orders_by_score_and_then_id(scores):
    ids = array(scores)
    assert ids[best_first(ids, array(scores.values(), "f4"))].tolist() == sorted(scores, key=lambda i: (-scores[i], i))


@given(st.lists(st.integers(0, 2**64 - 1)), st.lists(st.integers(0, 2**64 - 1)))
def test_key_set(keys, others):
    asked = [*keys, *others]
    assert KeySet(array(keys, "u8")).contains(array(asked, "u8")).tolist() == [key in keys for key in asked]


@given(small_sets, small_sets)
def test_id_set_is_a_set(one, other):
    first = IdSet.from_ids(array(one))
    second = IdSet.from_ids(array(other))
    span = np.arange(45)
    assert len(first) == len(one)
    assert set(span[IdSet.from_ranges(first.ranges() + second.ranges()).contains(span)]) == one | other
    assert set(span[first.without(second).contains(span)]) == one - other
    assert first.mask(7, 20).tolist() == [row in one for row in range(7, 27)]
    assert first.below(span).tolist() == [sum(member < row for member in one) for row in span]


@given(st.lists(st.lists(st.integers(0, 2**31 - 1), max_size=9), max_size=9))
def test_scratch_gives_back_what_it_held_and_what_it_filed(lists):
    with patch("sentsift.scratch.HELD_BYTES", 64):
        scratch = Scratch()
        expected = []
        for values in lists:
            dtype = np.int32 if len(values) % 2 else np.uint64
            scratch.append(array(values, dtype))
            expected.append((dtype, values))
            assert [(stored.dtype, stored.tolist()) for stored in scratch] == expected


def test_ids_are_narrowed_only_if_they_fit():
    assert [narrowed(np.array([top])).tolist() for top in (2**31 - 1, 2**31)] == [[2**31 - 1], [2**31]]
    assert narrowed(np.array([5])).nbytes == 4
