"""Conditions on fields."""

import pyarrow as pa
import pytest

from sentsift import InputError
from sentsift.corpus.where import Condition, satisfying


@pytest.mark.parametrize("encode", [lambda values: values, pa.Array.dictionary_encode])
@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["x=9"], [0]),
        (["x = 9", "x=='b c'"], [0, 2]),
        (["x!=9"], [1, 2, 3]),
        (["x>9"], [1]),
        (["x>=9", "x<10"], [0]),
        (["x>a"], [2]),
        (["x~ c"], [2]),
        (["x="], [3]),
    ],
)
def test_conditions(conditions, expected, encode):
    values = encode(pa.array(["9", "10", "b c", None]))
    assert satisfying(list(map(Condition.parse, conditions)), lambda _: values).nonzero()[0].tolist() == expected


def test_a_condition_needs_an_operator():
    with pytest.raises(InputError, match="FIELD=VALUE"):
        Condition.parse("licence")
