"""Conditions on a row's fields, as in `--where licence=cc-by` or `--where "year>=2020"`."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Mask
from sentsift.corpus.text.normalise import as_mask
from sentsift.errors import InputError

_CONDITION = re.compile(
    r"""
    \s* (?P<field> [^=!<>~]*[^=!<>~\s] )
    \s* (?P<operator> != | <= | >= | ==? | < | > | ~ )
    \s* (?P<value> .*? ) \s*
    """,
    re.DOTALL | re.VERBOSE,
)
_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_COMPARISONS = {"<": pc.less, "<=": pc.less_equal, ">": pc.greater, ">=": pc.greater_equal}


class Condition(NamedTuple):
    """One --where, such as year >= 2020."""

    field: str
    operator: str
    """One of = != < <= > >= and ~, which means "contains"."""
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        match = _CONDITION.fullmatch(text)
        if match is None:
            raise InputError(
                f'--where "{text}" is no condition. Write FIELD=VALUE, or use != < <= > >= or ~ (contains).'
            )
        operator = "=" if match["operator"] == "==" else match["operator"]
        return cls(match["field"], operator, _unquoted(match["value"]))

    def test(self, values: pa.Array) -> Mask:
        """Whether each of the field's values meets the condition.

        For = and !=, a missing value counts as empty. It meets no other condition.
        """
        if isinstance(values, pa.DictionaryArray):
            return self._test_dictionary(values)
        if self.operator == "~":
            return as_mask(pc.match_substring(values, self.value))
        if self.operator in _COMPARISONS:
            return self._compare(values)
        is_equal = as_mask(pc.equal(pc.fill_null(values, ""), self.value))
        return is_equal if self.operator == "=" else ~is_equal

    def _test_dictionary(self, values: pa.DictionaryArray) -> Mask:
        """Test each distinct value once. A missing value is added as the last of them."""
        distinct = pa.concat_arrays([values.dictionary, pa.nulls(1, pa.string())])
        places = pc.fill_null(values.indices.cast(pa.int64()), len(distinct) - 1).to_numpy()
        passed: Mask = self.test(distinct)[places]
        return passed

    def _compare(self, values: pa.Array) -> Mask:
        """Compare as text, unless the condition's value is a number. Then only numbers can meet it."""
        compare = _COMPARISONS[self.operator]
        if not re.match(_NUMBER, self.value):
            return as_mask(compare(values, self.value))
        numbers = pc.if_else(pc.match_substring_regex(values, _NUMBER), values, None).cast(pa.float64())
        return as_mask(compare(numbers, float(self.value)))


def satisfying(conditions: Sequence[Condition], column: Callable[[str], pa.Array]) -> Mask:
    """Whether each row meets every condition, where several = on one field are alternatives.

    `column` gives the rows' values for a field's name.
    """
    requirements: list[Mask] = []
    alternatives_by_field: defaultdict[str, list[Mask]] = defaultdict(list)
    for condition in conditions:
        passed = condition.test(column(condition.field))
        if condition.operator == "=":
            alternatives_by_field[condition.field].append(passed)
        else:
            requirements.append(passed)
    requirements += [np.logical_or.reduce(alternatives) for alternatives in alternatives_by_field.values()]
    passed_all: Mask = np.logical_and.reduce(requirements)
    return passed_all


def _unquoted(value: str) -> str:
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if is_quoted else value
