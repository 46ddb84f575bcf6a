"""JSON Lines. Arrow parses them in bulk, and Python only the stretch around a line that Arrow refuses."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from sentsift.arrays import Ints, slices
from sentsift.corpus.io.cells import is_nested
from sentsift.corpus.io.columns import Columns, MissingColumnError
from sentsift.corpus.io.formats.base import Preview
from sentsift.corpus.io.formats.json_records import (
    JsonFormat,
    JsonObject,
    as_record,
    is_one_document,
    record_batch,
    record_keys,
)
from sentsift.corpus.io.lines import joined_bytes, read_lines
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.records import RECORD, is_strict_json
from sentsift.corpus.io.tables import nested_column
from sentsift.corpus.text.normalise import SPACES, as_mask, trim
from sentsift.errors import InputError

SAMPLED_LINES = 100
"""The columns and their types are learnt from about this many lines."""
MAX_PYTHON_LINES = 256
"""Lines that Arrow refuses go to Python once they are this few. Until then they are cut up and tried again."""
RETRY_PIECES = 8

_OBJECT_WITH_KEY = re.compile(r'\{\s*"[^"]*"\s*:')
_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


class JsonLines(JsonFormat):
    """Each line is an object or a bare string."""

    suffixes = (".jsonl", ".ndjson")

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        if cls.is_named_json(preview):
            return not is_one_document(preview.start)
        return preview.is_undecided and _OBJECT_WITH_KEY.match(preview.start) is not None

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        shape = None
        for lines, line_numbers in filled_lines(stream, reading):
            if not reading.needs_text:
                yield pa.table({"text": pa.repeat("", len(lines)), "line": line_numbers, RECORD: trim(lines)})
                continue
            if shape is None or reading.all_fields or reading.keeps_others:  # later records may have other keys
                shape = _learn_shape(lines, line_numbers[0], reading)
            yield pa.concat_tables(_parse(lines, line_numbers, shape, reading), promote_options="default")


def filled_lines(stream: BinaryIO, reading: Reading) -> Iterator[tuple[pa.Array, Ints]]:
    """Like `read_lines`, without the blank lines, which are counted. No batch is empty."""
    for lines, line_numbers in read_lines(stream, reading):
        is_blank = as_mask(pc.utf8_is_space(lines))
        if is_blank.any():
            reading.dropped["blank"] += int(is_blank.sum())
            lines = lines.filter(~is_blank)
            line_numbers = line_numbers[~is_blank]
        if len(lines) > 0:
            yield lines, line_numbers


class _RecordShape(NamedTuple):
    columns: Columns
    schema: pa.Schema
    """The top-level keys that hold the wanted columns, with the types that Arrow is to expect."""

    @property
    def needs_python(self) -> bool:
        """Arrow would drop the keys of an inner object that the schema lacks."""
        has_list_as_text = any(pa.types.is_list(field.type) for field in self.schema if field.name in self.columns.text)
        return bool(self.columns.others) or self.columns.is_conversation or has_list_as_text


def _learn_shape(lines: pa.Array, first_line: int, reading: Reading) -> _RecordShape:
    """Learn the columns and their types from a sample of the lines, or from all of them if it lacks a column."""
    # A sample could miss an optional key, such as a label that only a few records have, with no error to show for it.
    needs_every_key = reading.labels or reading.all_fields or reading.keeps_others
    step = 1 if needs_every_key else len(lines) // SAMPLED_LINES + 1
    records = load_records(lines[::step])
    try:
        columns = Columns.find(record_keys(records), reading)
    except MissingColumnError:
        records = load_records(lines)
        if not any(records):
            raise InputError(
                f"{reading.name} is not JSON Lines: line {first_line} is no JSON object. "
                "Pass --format if it is of another kind."
            ) from None
        columns = Columns.find(record_keys(records), reading)
    return _RecordShape(columns, _schema(records, columns))


def _schema(records: list[JsonObject | None], columns: Columns) -> pa.Schema:
    """Each key gets the type of its last value that is not null."""
    last_values = {}
    for record in filter(None, records):
        last_values.update({key: value for key, value in record.items() if value is not None})
    types = {}
    for name in [*columns.text, *columns.beside_text]:
        key = name if name in last_values else name.partition(".")[0]
        types[key] = _arrow_type(last_values.get(key))
    return pa.schema(types)


def _arrow_type(value: Any) -> pa.DataType:
    if isinstance(value, dict):
        return pa.struct({key: _arrow_type(inner) for key, inner in value.items()})
    if isinstance(value, list):
        return pa.list_(_arrow_type(value[0] if value else None))
    return _ARROW_TYPES.get(type(value), pa.string())


def _parse(lines: pa.Array, line_numbers: Ints, shape: _RecordShape, reading: Reading) -> Iterator[pa.Table]:
    try:
        batch = _parse_with_arrow(lines, line_numbers, shape)
    except (pa.ArrowException, KeyError):
        batch = None
    if batch is not None:
        yield batch
    elif len(lines) <= MAX_PYTHON_LINES or shape.needs_python:
        yield record_batch(load_records(lines), line_numbers, shape.columns, reading, lines)
    else:
        for part in slices(len(lines), len(lines) // RETRY_PIECES + 1):
            yield from _parse(lines[part], line_numbers[part], shape, reading)


def _parse_with_arrow(lines: pa.Array, line_numbers: Ints, shape: _RecordShape) -> pa.Table | None:
    """The lines as a batch, or None if Arrow might misread one of them."""
    if shape.needs_python or not pc.all(pc.starts_with(lines, "{")).as_py():
        return None
    data = joined_bytes(lines)
    table = pyarrow.json.read_json(
        pa.BufferReader(data),
        pyarrow.json.ReadOptions(use_threads=False, block_size=data.size + 1),
        pyarrow.json.ParseOptions(shape.schema, unexpected_field_behavior="ignore"),
    )
    table.validate(full=True)  # an escape can spell half a surrogate pair
    if len(table) != len(lines):  # Arrow also takes two objects on one line, and one object on two
        return None
    values = {name: nested_column(table, name) for name in [*shape.columns.text, *shape.columns.beside_text]}
    # Arrow cannot tell a null text, which is blank, from a record that lacks the key, which is damaged.
    has_no_text = np.all([as_mask(values[name].is_null()) for name in shape.columns.text], axis=0)
    if has_no_text.any():
        return None
    if any(is_nested(values[name]) for name in shape.columns.text):
        return None
    if not shape.columns.reading.with_records:
        return shape.columns.batch(values, line_numbers)
    # Arrow has not looked closely at the keys that it passed over.
    if not all(map(is_strict_json, lines.to_pylist())):
        return None
    return shape.columns.batch(values, line_numbers, records=trim(lines))


def load_records(lines: pa.Array) -> list[JsonObject | None]:
    return [load_record(line) for line in lines.to_pylist()]


def load_record(line: str) -> JsonObject | None:
    try:
        return as_record(json.loads(line.strip(SPACES), strict=False))
    except (ValueError, RecursionError):
        return None
