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

_CONDITION = re.compile(r"(?s)\s*([^=!<>~]*[^=!<>~\s])\s*(!=|<=|>=|==?|<|>|~)\s*(.*?)\s*")
_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_ORDERS = {"<": pc.less, "<=": pc.less_equal, ">": pc.greater, ">=": pc.greater_equal}


class Condition(NamedTuple):
    field: str
    operator: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        if not (match := _CONDITION.fullmatch(text)):
            raise InputError(
                f'--where "{text}" is no condition. Write FIELD=VALUE, or use != < <= > >= or ~ (contains).'
            )
        field, operator, value = match.groups()
        quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        return cls(field, "=" if operator == "==" else operator, value[1:-1] if quoted else value)

    def test(self, values: pa.Array) -> Mask:
        """A missing value counts as empty. An order compares numbers as numbers, and other text as text."""
        if isinstance(values, pa.DictionaryArray):
            verdicts = self.test(pa.concat_arrays([values.dictionary, pa.nulls(1, pa.string())]))
            found: Mask = verdicts[pc.fill_null(values.indices.cast(pa.int64()), -1).to_numpy()]
            return found
        if self.operator == "~":
            return as_mask(pc.match_substring(values, self.value))
        if self.operator not in _ORDERS:
            equal = as_mask(pc.equal(pc.fill_null(values, ""), self.value))
            return equal if self.operator == "=" else ~equal
        if re.match(_NUMBER, self.value):
            numbers = pc.if_else(pc.match_substring_regex(values, _NUMBER), values, None).cast(pa.float64())
            return as_mask(_ORDERS[self.operator](numbers, float(self.value)))
        return as_mask(_ORDERS[self.operator](values, self.value))


def satisfying(conditions: Sequence[Condition], column: Callable[[str], pa.Array]) -> Mask:
    """Every condition must hold, but several `=` on one field are alternatives."""
    groups = defaultdict(list)
    for condition in conditions:
        key = condition.field if condition.operator == "=" else condition
        groups[key].append(condition.test(column(condition.field)))
    passed: Mask = np.all([np.any(tests, axis=0) for tests in groups.values()], axis=0)
    return passed
