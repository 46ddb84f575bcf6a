"""Whole records, which a batch carries in its column `record` if the reading asks for them.

That column holds each record as JSON, or as a struct if the source is a table, whose types JSON might not keep.
"""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import from_json, to_json

from sentsift.corpus.text.clean import redact

RECORD = "record"

as_json = partial(to_json, bytes_mode="base64", inf_nan_mode="null", fallback=str)
"""One value as JSON in UTF-8. Bytes become base64, and dates ISO 8601."""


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
    """Every text in a record, at any depth, but for the names of its fields."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            waiting += reversed(value.values())
        elif isinstance(value, list | tuple):
            waiting += reversed(value)


def redact_records(records: pa.Array) -> pa.Array:
    """Records in JSON with each of their texts redacted. One with nothing to redact stays as it was written."""
    parsed = parsed_records(records)
    texts = pa.array([text for record in parsed for text in strings_in(record)], pa.string()).unique()
    redacted = redact(texts)
    has_changed = pc.not_equal(texts, redacted)
    changes = dict(zip(texts.filter(has_changed).to_pylist(), redacted.filter(has_changed).to_pylist(), strict=True))
    written = records.to_pylist()
    for place, record in enumerate(parsed):
        if not changes.keys().isdisjoint(strings_in(record)):
            written[place] = json.dumps(_with_changes(record, changes), ensure_ascii=False)
    return pa.array(written, pa.string())


def _with_changes(value: Any, changes: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return changes.get(value, value)
    if isinstance(value, dict):
        return {name: _with_changes(inner, changes) for name, inner in value.items()}
    if isinstance(value, list):
        return [_with_changes(inner, changes) for inner in value]
    return value


def is_strict_json(line: str) -> bool:
    """Whether any reader would take it. Ours also allows control characters in strings, and any depth."""
    try:
        from_json(line)
    except ValueError:
        return False
    return True
