import numpy as np
import pytest

from sentsift import InputError
from sentsift.selection.modes.queries import Queries


def test_vectors_are_scaled_to_length_one():
    queries = Queries.of(np.array([[3.0, 4.0], [0.0, 0.5]]), np.array([0, 1]))
    assert np.allclose(queries.vectors, [[0.6, 0.8], [0, 1]])


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_a_vector_with_no_direction_is_refused(value):
    with pytest.raises(InputError, match="A query has no direction"):
        Queries.of(np.array([[3.0, 4.0], [value, value]]), np.array([0, 1]))
