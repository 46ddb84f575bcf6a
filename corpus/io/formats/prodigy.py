"""Prodigy's exports: JSON Lines in which `answer` says whether the row's label was accepted."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.formats.json_lines import filled_lines, load_records
from sentsift.corpus.io.formats.json_records import JsonObject, record_batch, record_keys
from sentsift.corpus.io.reading import NOT_ACCEPTED, Reading

LABEL_KEYS = ("accept", "label")
"""The first holds what was chosen among options, and the second a label that was offered."""

_ANSWER = re.compile(r'"answer"\s*:\s*"(?:accept|reject|ignore)"')


class Prodigy(Format):
    """Only an accepted row has a label. Where no labels are wanted, the file is plain JSON Lines."""

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        wants_its_labels = preview.reading.labels in (True, *LABEL_KEYS)
        is_json_lines = preview.start.startswith('{"') and preview.reading.options.format in (None, "jsonl", "json")
        return wants_its_labels and is_json_lines and _ANSWER.search(preview.start) is not None

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        for lines, line_numbers in filled_lines(stream, reading):
            records = [record and _with_accepted_label(record, reading) for record in load_records(lines)]
            yield record_batch(records, line_numbers, Columns.find(record_keys(records), reading), reading)


def _with_accepted_label(record: JsonObject, reading: Reading) -> JsonObject:
    label = record.get("accept", record.get("label"))
    if record.get("answer") in ("reject", "ignore"):
        reading.unlabelled[NOT_ACCEPTED] += 1
        label = None
    return record | {key: label for key in LABEL_KEYS if key in record} | {"label": label}
