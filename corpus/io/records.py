"""Whole records, which a batch carries in its column `record` if the reading asks for them.

That column holds each record as JSON, or as a struct if the source is a table, whose types JSON might not keep.
"""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from pydantic_core import from_json, to_json

from sentsift.corpus.io.json_text import parsed_if_json

RECORD = "record"
LONGEST_PLAIN_NAME = 16

as_json = partial(to_json, bytes_mode="base64", inf_nan_mode="null", fallback=str)
"""One value as JSON in UTF-8. Bytes become URL-safe base64, and dates ISO 8601."""


def json_records(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A column of records as JSON."""
    if not pa.types.is_struct(column.type):
        return column
    return pa.array(map(as_json, column.to_pylist()), pa.string(), size=len(column))


def parsed_records(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """A column of records as dicts. A row with no record gives None."""
    if pa.types.is_struct(column.type):
        return list(column.to_pylist())
    return [from_json(text) if text else None for text in column.to_pylist()]


def record_as_json(record: dict[str, Any], line: str | None = None) -> str | None:
    """A parsed record as JSON: the line that it came from, if any reader would take that. None if none would."""
    if line is not None and line.startswith("{") and is_strict_json(line):
        return line
    try:
        written = json.dumps(record, ensure_ascii=False).encode().decode()
    except (UnicodeEncodeError, RecursionError):  # an escape can spell half a surrogate pair
        return None
    return written if is_strict_json(written) else None


def strings_in(value: Any) -> Iterator[str]:
    """Every text in a record, at any depth, even within a text that holds JSON. A long name of a field is one too."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
            if value.startswith(("{", "[")):
                waiting.append(parsed_if_json(value))
        elif isinstance(value, dict):
            waiting += reversed(value.values())
            waiting += [name for name in value if len(name) > LONGEST_PLAIN_NAME]
        elif isinstance(value, list | tuple):
            waiting += reversed(value)


def is_strict_json(line: str) -> bool:
    """Whether any reader would take it. Ours also allows control characters in strings, and any depth."""
    try:
        from_json(line)
    except ValueError:
        return False
    return True
