"""Spelling the values of a column as strings, in the same way whichever format they came from."""

import json
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.text.normalise import trim

Cells: TypeAlias = "pa.Array | list[Any]"
"""A column's values, from Arrow or as Python objects."""

_MISSING_VALUES = ("nan", "<NA>", "NaT")  # as NumPy's and pandas' missing values print


def as_string(value: Any) -> str | None:
    """Spell one value: 1 and 1.0 as "1", booleans, lists and objects as JSON, and NaN as missing."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode()
    if str(value) in _MISSING_VALUES:
        return None
    return str(value).removesuffix(".0")


def as_strings(column: Cells) -> pa.Array:
    """Spell a whole column as `as_string` would, with Arrow's cast wherever that gives the same."""
    if isinstance(column, list):
        return pa.array([as_string(value) for value in column], pa.string())
    column = _decoded(column)
    if pa.types.is_floating(column.type) or pa.types.is_nested(column.type):
        return as_strings(column.to_pylist())
    return column.cast(pa.string())


def as_typed(column: Cells) -> pa.Array:
    """The values in their own type, or as strings if they have no one type."""
    if not isinstance(column, list):
        return _decoded(column)
    try:
        return pa.array(column)
    except UnicodeError:  # an escape in JSON can spell half a surrogate pair
        return as_typed(json.loads(json.dumps(column, ensure_ascii=False, default=str).encode(errors="replace")))
    except (pa.ArrowException, OverflowError):
        return as_strings(column)


def as_list(column: Cells) -> list[Any]:
    return column if isinstance(column, list) else list(column.to_pylist())


def as_field(column: Cells) -> pa.Array:
    """Trimmed strings, of which an empty one is missing."""
    values = trim(as_strings(column))
    return pc.if_else(pc.equal(values, ""), None, values)


def is_nested(column: Cells) -> bool:
    """Whether the column holds lists or objects."""
    if isinstance(column, list):
        types = set(map(type, column))
        return list in types or dict in types
    return bool(pa.types.is_nested(_decoded(column[:0]).type))


def _decoded(column: pa.Array) -> pa.Array:
    """The values of a column that is stored as a dictionary, as runs or as views, which few of Arrow's kernels take."""
    kind = column.type
    if pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    if pa.types.is_run_end_encoded(kind):
        return _decoded(pa.array(column.to_pylist(), kind.value_type))
    if not pa.types.is_dictionary(kind):
        return column
    if isinstance(column, pa.ChunkedArray):
        return pa.chunked_array([_decoded(chunk) for chunk in column.chunks or [pa.nulls(0, kind)]])
    return _decoded(column.dictionary).take(column.indices)
