"""JSON Lines and JSON arrays."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from sentsift.arrays import Ints, slices
from sentsift.corpus.io.columns import RECORDS_REMEDY, Columns, MissingColumnError, as_string, nested_column
from sentsift.corpus.io.lines import ENCODING_REMEDY, as_utf8, joined_bytes, read_lines
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.text.normalise import SPACES, as_mask
from sentsift.errors import InputError

MAX_ARRAY_BYTES = 256 << 20
"""An array has to be parsed whole."""

Record = dict[str, Any]
_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def read_json_lines(stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
    layout = None
    for lines, numbers in read_lines(stream, reading):
        blank = as_mask(pc.utf8_is_space(lines))
        if blank.any():
            reading.dropped["blank"] += int(blank.sum())
            lines, numbers = lines.filter(~blank), numbers[~blank]
        if len(lines):
            if layout is None or reading.all_fields:  # later records may have other keys
                layout = _layout(lines, numbers[0], reading)
            yield pa.concat_tables(_parse(lines, numbers, *layout, reading))


def read_json_array(stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
    data = bytearray()
    for chunk in as_utf8(stream, reading.options.encoding):
        data += chunk
        if len(data) > MAX_ARRAY_BYTES:
            raise InputError(
                f"{reading.name} is a JSON array of more than {MAX_ARRAY_BYTES >> 20} MiB, the limit. "
                "Save it as JSON Lines, which has none: jq -c '.[]'."
            )
    try:
        items = json.loads(data.decode(), strict=False)
    except UnicodeDecodeError:
        raise InputError(f"{reading.name} has bytes that cannot be decoded. {ENCODING_REMEDY}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{reading.name} is not valid JSON ({error}). Mend it there.") from None
    if isinstance(items, dict):  # {"data": [...]}, or a lone record
        lists = [value for value in items.values() if isinstance(value, list)]
        items = lists[0] if len(lists) == 1 and any(isinstance(x, dict) for x in lists[0]) else [items]
    if not isinstance(items, list):
        raise InputError(f"{reading.name} holds no JSON array. Save the records as one, or as JSON Lines.")
    records = list(map(_record, items))
    if records:
        columns = Columns.find(_keys(records), reading)
        for part in slices(len(records), 1 << 15):
            yield _batch(records[part], np.arange(part.start, part.stop) + 1, columns, reading)


def _layout(lines: pa.Array, first_line: int, reading: Reading) -> tuple[Columns, pa.Schema]:
    """Learn the columns and their types from a few lines, or from the whole block if one is missing."""
    step = 1 if reading.labels or reading.all_fields else len(lines) // 100 + 1
    records = list(map(_load, lines[::step].to_pylist()))
    try:
        columns = Columns.find(_keys(records), reading)
    except MissingColumnError:
        records = list(map(_load, lines.to_pylist()))
        if not any(records):
            raise InputError(
                f"{reading.name} is not JSON Lines: line {first_line} is no JSON object. "
                "Pass --format if it is of another kind."
            ) from None
        columns = Columns.find(_keys(records), reading)
    sample = {key: value for record in records if record for key, value in record.items() if value is not None}
    tops = dict.fromkeys(name if name in sample else name.partition(".")[0] for name in columns.names)
    return columns, pa.schema({name: _arrow_type(sample.get(name)) for name in tops})


def _arrow_type(value: Any) -> pa.DataType:
    if isinstance(value, dict):
        return pa.struct({key: _arrow_type(inner) for key, inner in value.items()})
    if isinstance(value, list):
        return pa.list_(_arrow_type(value[0] if value else None))
    return _ARROW_TYPES.get(type(value), pa.string())


def _parse(lines: pa.Array, numbers: Ints, columns: Columns, schema: pa.Schema, reading: Reading) -> Iterator[pa.Table]:
    """Let Arrow parse all that it can. Only the stretch around a line that it refuses goes to Python."""
    with suppress(pa.ArrowException, KeyError):
        table = _parse_with_arrow(lines, schema)
        values = {name: nested_column(table, name) for name in columns.names}
        # Arrow cannot tell a null text, which is blank, from a record that lacks the key, which is damaged.
        if not np.all([as_mask(values[name].is_null()) for name in columns.text], axis=0).any():
            yield columns.batch(values, numbers)
            return
    if len(lines) <= 256:
        yield _batch(list(map(_load, lines.to_pylist())), numbers, columns, reading)
        return
    for part in slices(len(lines), len(lines) // 8 + 1):
        yield from _parse(lines[part], numbers[part], columns, schema, reading)


def _parse_with_arrow(lines: pa.Array, schema: pa.Schema) -> pa.Table:
    if not pc.all(pc.starts_with(lines, "{")).as_py():
        raise pa.ArrowInvalid("a line is no object")
    data = joined_bytes(lines)
    table = pyarrow.json.read_json(
        pa.BufferReader(data),
        pyarrow.json.ReadOptions(use_threads=False, block_size=data.size + 1),
        pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
    )
    table.validate(full=True)  # an escape can spell half a surrogate pair
    if len(table) != len(lines):
        raise pa.ArrowInvalid("lines and objects do not pair off")
    return table


def _load(line: str) -> Record | None:
    try:
        return _record(json.loads(line.strip(SPACES), strict=False))
    except (ValueError, RecursionError):
        return None


def _record(item: Any) -> Record | None:
    return {"text": item} if isinstance(item, str) else item if isinstance(item, dict) else None


def _keys(records: Sequence[Record | None]) -> list[str]:
    """The records' keys, and those one level down as "meta.url"."""
    keys: dict[str, None] = {}
    for record in filter(None, records):
        for key, value in record.items():
            keys[key] = None
            if isinstance(value, dict):
                keys.update(dict.fromkeys(f"{key}.{inner}" for inner in value))
    return list(keys)


def _batch(records: Sequence[Record | None], numbers: Ints, columns: Columns, reading: Reading) -> pa.Table:
    rows = [None if record is None else _values(record, columns) for record in records]
    sound = np.array([row is not None for row in rows])
    reading.damaged(numbers[~sound].tolist(), f'is not a JSON object with a string "{columns.text[0]}"', RECORDS_REMEDY)
    values = {name: [row[name] for row in rows if row is not None] for name in columns.names}
    return columns.batch(values, numbers[sound])


def _values(record: Record, columns: Columns) -> dict[str, str | None] | None:
    """The wanted values, or None if the record has no text key, or one that holds no valid text."""
    found = {}
    for name in columns.names:
        outer, _, inner = name.partition(".")
        if name in record:
            found[name] = record[name]
        elif isinstance(record.get(outer), dict) and inner in record[outer]:
            found[name] = record[outer][inner]
    texts = [found[name] for name in columns.text if name in found]
    if not texts or any(isinstance(text, list | dict) for text in texts):
        return None
    values = {name: as_string(found.get(name)) for name in columns.names}
    try:
        "".join(filter(None, values.values())).encode()
    except UnicodeEncodeError:
        return None
    return values
