"""What the two JSON formats share: telling them apart, and turning parsed records into a batch."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from sentsift.arrays import Ints
from sentsift.corpus.io.cells import as_string
from sentsift.corpus.io.columns import RECORDS_REMEDY, Columns
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.reading import Reading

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
    """The records' keys in order of first appearance, with those one level down as "meta.url"."""
    keys: dict[str, None] = {}
    for record in filter(None, records):
        for key, value in record.items():
            keys[key] = None
            if isinstance(value, dict):
                keys.update(dict.fromkeys(f"{key}.{inner}" for inner in value))
    return list(keys)


def record_batch(records: Sequence[JsonObject | None], lines: Ints, columns: Columns, reading: Reading) -> pa.Table:
    """A batch of the records that have a text. The others are reported as damaged."""
    rows = [_wanted_values(record, columns) for record in records]
    is_sound = np.array([row is not None for row in rows])
    cause = f'is not a JSON object with a string "{columns.text[0]}"'
    reading.damaged(lines[~is_sound].tolist(), cause, RECORDS_REMEDY)
    return columns.batch_of_records([row for row in rows if row is not None], lines[is_sound])


def _wanted_values(record: JsonObject | None, columns: Columns) -> JsonObject | None:
    """A record's wanted values, or None if it has no text key, or one that holds no valid text."""
    if record is None:
        return None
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
    values = {name: as_string(value) for name, value in found.items() if name not in columns.others}
    try:
        "".join(filter(None, values.values())).encode()
    except UnicodeEncodeError:  # an escape can spell half a surrogate pair
        return None
    return values | {name: found[name] for name in columns.others if name in found}
