"""Reading the answers in a batch that has come back."""

import re
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from sentsift.corpus.io.cells import as_string
from sentsift.corpus.io.columns import FIELD_PREFIX, MissingColumnError
from sentsift.corpus.io.formats.json_array import load_array
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.source import Source, rereadable
from sentsift.corpus.options import ExampleOptions
from sentsift.errors import InputError, cut
from sentsift.labelling.answers import COMPARED_CHARACTERS
from sentsift.labelling.exchange.label_studio import OWN_ID, answers_in, person_of
from sentsift.labelling.models import Answer
from sentsift.selection.inputs import sources_of

MAX_FILE_ROWS = 200_000
MAX_FILE_BYTES = 256 << 20

_ID = re.compile(r"[0-9]{1,15}(?=(?:[.,]0{1,2})?$)|[0-9]{1,3}(?:[,.' \u00a0\u202f][0-9]{3}){1,4}$")
"""A spreadsheet may show it with decimals, or with its thousands apart."""

_Row = dict[str, Any]


def read_answers(given: object, encoding: str | None = None) -> list[Answer]:
    """From files, from rows with an `id` and a `label`, or from a dict of the one to the other."""
    if isinstance(given, Mapping) and all(str(key).isdecimal() for key in given):
        given = [{"id": row, "label": label} for row, label in given.items()]
    answers = []
    for source in sources_of(given, "answers"):
        for place, row in _rows_of(rereadable(source), encoding):
            typed_id = (as_string(row.get("id")) or "").strip()
            label = as_string(row.get("label"))
            if not typed_id and not label:
                continue
            if not (number := _ID.match(typed_id)):
                raise InputError(
                    f'{source.name}, {place} has the id "{cut(typed_id, 40)}". Give it the id that its batch had.'
                )
            by = cut(as_string(row.get("by")) or person_of(row.get("annotator")) or "", 100) or None
            text = (as_string(row.get("text")) or "")[:COMPARED_CHARACTERS] or None
            answers.append(Answer(id=_as_id(number[0]), label=label, by=by, text=text))
    return answers


def suggestions_in(path: Path) -> dict[int, str]:
    """What stands in a batch's column of suggestions, by the rows' ids."""
    (source,) = sources_of(path, "answers")
    rows = (row for _, row in _rows_of(source, None) if row.get("suggestion"))
    return {_as_id(number[0]): row["suggestion"] for row in rows if (number := _ID.match(str(row["id"]).strip()))}


def _as_id(digits: str) -> int:
    return int(re.sub(r"\D", "", digits))


def _rows_of(source: Source, encoding: str | None) -> Iterator[tuple[str, _Row]]:
    """Each row after its place in the source, with its columns' names in lower case."""
    if tasks := _label_studio_tasks(source, encoding):
        return ((f"task {number}", row) for number, task in enumerate(tasks, 1) for row in answers_in(task))
    try:
        return iter(_flat_rows(source, encoding, OWN_ID, needs_label=False))  # Label Studio leaves out an unused one.
    except MissingColumnError:
        try:
            return iter(_flat_rows(source, encoding, "id", needs_label=True))
        except MissingColumnError as error:
            raise InputError(f"{error.problem}. Answers need the columns id and label, as their batch had.") from None


def _label_studio_tasks(source: Source, encoding: str | None) -> list[_Row]:
    if source.open is None or not source.name.lower().endswith(".json"):
        return []
    with source.open() as stream:
        records = load_array(stream, Reading(source.name, ExampleOptions(encoding=encoding)))
    tasks = [record for record in records if record and isinstance(record.get("data"), dict)]
    return tasks if len(tasks) == len(records) else []


def _flat_rows(source: Source, encoding: str | None, id_name: str, needs_label: bool) -> list[tuple[str, _Row]]:
    options = ExampleOptions(text_field=(id_name,), encoding=encoding)
    reading = Reading(source.name, options, fields=["label"] if needs_label else [], all_fields=True)
    rows: list[tuple[str, _Row]] = []
    read_bytes = 0
    for batch in read(source, reading):
        columns = [name for name in batch.schema.names if name.startswith(FIELD_PREFIX)]
        read_bytes += batch.nbytes
        are_filled = (pc.not_equal(batch[name], "").fill_null(False) for name in ["text", *columns])
        batch = batch.filter(reduce(pc.or_, are_filled))
        if len(rows) + len(batch) > MAX_FILE_ROWS or read_bytes > MAX_FILE_BYTES:
            most = f"{MAX_FILE_ROWS:,} rows or {MAX_FILE_BYTES >> 20} MiB"
            raise InputError(f"{source.name} holds more than {most}, which is the limit. Add it in parts.")
        names = [name.removeprefix(FIELD_PREFIX).strip().casefold() for name in columns]
        if names.count("label") > 1:
            raise InputError(
                f'{source.name} has several columns named "label". Rename all but the one with the answers.'
            )
        for row in batch.to_pylist():
            fields = {name: row[column] for name, column in zip(names, columns, strict=True)}
            rows.append((f"line {row['line']}", fields | {"id": row["text"]}))
    if any(_ID.match(cell.strip()) for cells in reading.above_header for cell in cells):
        raise InputError(
            f"{source.name} has rows above its header, which was perhaps sorted with them. Move it to the top."
        )
    return rows
