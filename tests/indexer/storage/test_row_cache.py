"""Remembering things about rows by id."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sentsift.indexer.storage.row_cache import RowCache, RowPositions


def test_ids_keep_the_positions_at_which_they_were_added():
    positions = RowPositions(np.array([70, 10]))
    positions.add(np.array([2**40, 30]))
    assert positions.of(np.array([30, 70, 2**40, 10, 70])).tolist() == [3, 0, 2, 1, 0]
    assert positions.missing(np.array([99, 10, 5])).tolist() == [99, 5]


@given(st.lists(st.lists(st.integers(0, 30), unique=True), max_size=6))
def test_each_row_is_computed_once_and_in_the_order_asked(requests):
    computed = []

    def with_square(ids):
        assert 0 < len(ids) <= 4
        computed.extend(ids.tolist())
        return np.column_stack([ids, ids**2])

    cache = RowCache(with_square, np.empty((0, 2)), batch_rows=4)
    for ids in requests:
        assert cache.get(np.array(ids, np.int64)).tolist() == [[row, row**2] for row in ids]
    assert computed == list(dict.fromkeys(row for ids in requests for row in ids))
