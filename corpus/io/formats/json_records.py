"""What the two JSON formats share: telling them apart, and turning parsed records into a batch."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sentsift.arrays import Ints
from sentsift.corpus.io.cells import as_string
from sentsift.corpus.io.columns import RECORDS_REMEDY, Columns, RowText, with_inner_names
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.header import TEXT_NAMES
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.records import record_as_json
from sentsift.corpus.text.normalise import trim

JsonObject = dict[str, Any]

_ARRAY_OR_INDENTED_OBJECT = re.compile(r"\[|\{\s*[\r\n]")
_OBJECT_AROUND_RECORDS = re.compile(r'\{\s*"(data|rows|records|examples)"\s*:\s*\[\s*\{')


class JsonFormat(Format):
    """The base of JSON and JSON Lines. Each is often saved under the other's name, so the content decides."""

    @staticmethod
    def is_named_json(preview: Preview) -> bool:
        """Whether the suffix or --format names either of the two."""
        return preview.named is not None and issubclass(preview.named, JsonFormat)


def is_one_document(start: str) -> bool:
    """Whether a file that starts like this is one JSON value, and not one on each line."""
    if _ARRAY_OR_INDENTED_OBJECT.match(start):
        return True
    first_line, _, later_lines = start.partition("\n")
    return not later_lines.strip() and _OBJECT_AROUND_RECORDS.match(first_line) is not None


def as_record(item: Any) -> JsonObject | None:
    """An object is a record, and a bare string is a record's text. Anything else gives None, and counts as damage."""
    if isinstance(item, dict):
        return item
    if isinstance(item, str):
        return {"text": item}
    return None


def record_keys(records: Sequence[JsonObject | None]) -> list[str]:
    """The records' keys in order of first appearance, and then those one level down as "meta.url"."""
    keys: dict[str, None] = {}
    inner_keys: dict[str, None] = {}
    for record in filter(None, records):
        for key, value in record.items():
            keys[key] = None
            if isinstance(value, dict):
                inner_keys.update(dict.fromkeys(f"{key}.{inner}" for inner in value))
    return with_inner_names(keys, inner_keys)


def record_batch(
    records: Sequence[JsonObject | None], lines: Ints, columns: Columns, reading: Reading, raw: pa.Array | None = None
) -> pa.Table:
    """A batch of the records that have a text. The others are reported as damaged. `raw` has the records' lines."""
    raw_lines = [None] * len(records) if raw is None or not reading.with_records else trim(raw).to_pylist()
    rows = [_row_of(record, line, columns) for record, line in zip(records, raw_lines, strict=True)]
    is_sound = np.array([row is not None for row in rows])
    reading.damaged(lines[~is_sound].tolist(), _cause_of_damage(columns), RECORDS_REMEDY)

    sound = [row for row in rows if row is not None]
    values = {name: [row.values.get(name) for row in sound] for name in columns.beside_text}
    whole = pa.array([row.record for row in sound], pa.string())
    return columns.batch(values, lines[is_sound], [row.text for row in sound], whole)


class _Row(NamedTuple):
    text: RowText
    values: JsonObject
    """Those of `Columns.beside_text`."""
    record: str | None


def _cause_of_damage(columns: Columns) -> str:
    if columns.is_conversation:
        return "is not a JSON object with a conversation or a text"
    return f'is not a JSON object with a string "{columns.text[0]}"' if columns.text else "is not a JSON object"


def _row_of(record: JsonObject | None, line: str | None, columns: Columns) -> _Row | None:
    """What is wanted of a record, or None if it has no text key, or one that holds no valid text."""
    if record is None or (text := _text_of(record, columns)) is None:
        return None
    found = _values_at(columns.beside_text, record)
    values = {name: as_string(value) for name, value in found.items() if name not in columns.others}
    texts = [text] if isinstance(text, str) else [turn.text for turn in text]
    try:
        "".join(filter(None, [*texts, *values.values()])).encode()
    except UnicodeEncodeError:  # an escape can spell half a surrogate pair
        return None
    whole = None
    if columns.reading.with_records and (whole := record_as_json(record, line)) is None:
        return None
    return _Row(text, values | {name: found[name] for name in columns.others if name in found}, whole)


def _text_of(record: JsonObject, columns: Columns) -> RowText | None:
    """One file may hold records of several shapes, so without --text-field each is read by its own."""
    if not columns.text:
        return ""
    if columns.is_conversation:
        usual = (record[name] for name in TEXT_NAMES if isinstance(record.get(name), str))
        turns = columns.conversation_in(record)
        return turns or next(usual, turns)
    cells = _values_at(columns.text, record)
    has_no_text = all(value is None for value in cells.values())
    if has_no_text and not columns.reading.options.text_field and (turns := columns.conversation_in(record)):
        return turns
    return columns.text_of(cells) if cells else None


def _values_at(names: Sequence[str], record: JsonObject) -> JsonObject:
    found = {}
    for name in names:
        outer, _, inner = name.partition(".")
        if name in record:
            found[name] = record[name]
        elif isinstance(record.get(outer), dict) and inner in record[outer]:
            found[name] = record[outer][inner]
    return found
