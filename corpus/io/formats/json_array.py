"""A JSON document that holds an array of records."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from sentsift.arrays import slices
from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.encoding import ENCODING_REMEDY, as_utf8
from sentsift.corpus.io.formats.base import Preview
from sentsift.corpus.io.formats.json_records import (
    JsonFormat,
    JsonObject,
    as_record,
    is_one_document,
    record_batch,
    record_keys,
)
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.tables import BATCH_ROWS
from sentsift.corpus.io.turns import turns_of
from sentsift.errors import InputError

MAX_ARRAY_BYTES = 256 << 20
"""An array has to be parsed whole."""

_ARRAY_OF_OBJECTS = re.compile(r'\[\s*\{\s*"')


class JsonArray(JsonFormat):
    """An array of objects or strings, alone or as in {"data": [...]}. A record's `line` is its place in the array."""

    suffixes = (".json",)

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        if cls.is_named_json(preview):
            return is_one_document(preview.start)
        return preview.named is None and _ARRAY_OF_OBJECTS.match(preview.start) is not None

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        return array_batches(load_array(stream, reading), reading)


def load_array(stream: BinaryIO, reading: Reading) -> list[JsonObject | None]:
    """The records of a file's array, as `as_record` gives them."""
    return [as_record(item) for item in _array_in(_load_document(stream, reading), reading)]


def array_batches(records: list[JsonObject | None], reading: Reading) -> Iterator[pa.Table]:
    if not records:
        return
    columns = Columns.find(record_keys(records), reading)
    for part in slices(len(records), BATCH_ROWS):
        yield record_batch(records[part], np.arange(part.start, part.stop) + 1, columns, reading)


def _load_document(stream: BinaryIO, reading: Reading) -> Any:
    data = bytearray()
    for chunk in as_utf8(stream, reading.options.encoding):
        data += chunk
        if len(data) > MAX_ARRAY_BYTES:
            raise InputError(
                f"{reading.name} is a JSON array of more than {MAX_ARRAY_BYTES >> 20} MiB, the limit. "
                "Save it as JSON Lines, which has none: jq -c '.[]'."
            )
    try:
        return json.loads(data.decode(), strict=False)
    except UnicodeDecodeError:
        raise InputError(f"{reading.name} has bytes that cannot be decoded. {ENCODING_REMEDY}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{reading.name} is not valid JSON ({error}). Mend it there.") from None


def _array_in(document: Any, reading: Reading) -> list[Any]:
    """The document itself, or its only array if that holds objects. Any other object is a lone record."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError(f"{reading.name} holds no JSON array. Save the records as one, or as JSON Lines.")
    arrays = [value for value in document.values() if isinstance(value, list)]
    if len(arrays) == 1 and any(isinstance(item, dict) for item in arrays[0]) and turns_of(document) is None:
        return arrays[0]
    return [document]
