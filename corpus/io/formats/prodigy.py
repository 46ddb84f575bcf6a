"""Prodigy's exports: JSON in which `answer` says whether the row's label was accepted."""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.formats.json_array import array_batches, load_array
from sentsift.corpus.io.formats.json_lines import filled_lines, load_records
from sentsift.corpus.io.formats.json_records import JsonObject, record_batch, record_keys
from sentsift.corpus.io.header import LABEL_NAMES, folded
from sentsift.corpus.io.reading import NOT_ACCEPTED, Reading
from sentsift.corpus.io.streams import peek

LABEL_KEYS = ("accept", "label")
"""The first holds what was chosen among options, and the second a label that was offered."""

_JSON = re.compile(r'(?:\[\s*)?\{\s*"')
_ANSWER = re.compile(r'"answer"\s*:\s*"(?:accept|reject|ignore)"')


class Prodigy(Format):
    """Only an accepted row has a label. Where no labels are wanted, the file is plain JSON."""

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        labels = preview.reading.labels
        wants_its_labels = labels is True or (isinstance(labels, str) and folded(labels) in LABEL_KEYS)
        is_json = preview.reading.options.format in (None, "jsonl", "json") and _JSON.match(preview.start)
        return bool(wants_its_labels and is_json and _ANSWER.search(preview.start))

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        head, stream = peek(stream, can_rewind=False)
        if head.lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith(b"["):
            yield from array_batches(_with_accepted_labels(load_array(stream, reading), reading), reading)
            return
        for lines, line_numbers in filled_lines(stream, reading):
            records = _with_accepted_labels(load_records(lines), reading)
            yield record_batch(records, line_numbers, Columns.find(record_keys(records), reading), reading)


def _with_accepted_labels(records: list[JsonObject | None], reading: Reading) -> list[JsonObject | None]:
    for record in filter(None, records):
        if "accept" in record:
            record["label"] = record["accept"] or record.get("label")
        if record.get("answer") in ("reject", "ignore"):
            reading.unlabelled[NOT_ACCEPTED] += 1
            record.update({key: None for key in ("accept", *LABEL_NAMES) if key in record})
    return records
