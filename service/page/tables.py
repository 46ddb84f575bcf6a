"""Opening pasted text or a dropped file as a table, if it is one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pyarrow as pa

from sentsift.corpus.io.columns import FIELD_PREFIX, MissingColumnError
from sentsift.corpus.io.encoding import marked_encoding
from sentsift.corpus.io.formats.table import FORMATS
from sentsift.corpus.io.header import LABEL_NAMES, are_names, numbered_names
from sentsift.corpus.io.lines import read_lines
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.recognise import choose_format
from sentsift.corpus.io.source import Source
from sentsift.corpus.io.streams import STREAM_ERRORS, decompressed
from sentsift.corpus.options import ExampleOptions
from sentsift.service.errors import OverLimitError
from sentsift.service.page.clipboard import rows_of_cells
from sentsift.service.page.guessing import Table, header_place, longest_column, usual_name

JUDGED_ROWS = 200
SHEET_FORMATS = ("csv", "tsv", "xlsx")
RECORD_FORMATS = ("jsonl", "json", "parquet", "arrow")

_JSON_LIST_OF_TEXTS = re.compile(r'\[\s*("|$)')


@dataclass(frozen=True)
class Opened:
    source: Source
    """What to read the rows from."""
    options: ExampleOptions
    """How, but for the columns."""
    table: Table
    """Empty if the source has no columns to choose among, or if they cannot be read."""
    header: bool | None
    """Whether the first row is a header. None if the format leaves no choice."""
    warnings: Sequence[str] = ()
    all_cells: Sequence[Sequence[str]] = ()
    """The rows, with any title and header, if the page has split them into cells itself."""


def open_table(file: Source, options: ExampleOptions, header: bool | None, is_pasted: bool, most_bytes: int) -> Opened:
    """With None for `header`, that is guessed."""
    reading = Reading(file.name, options, labels=True)
    format_name, lines = _recognised(file, reading)
    first_line = lines[0] if lines else ""
    has_tabs = 2 * sum("\t" in line for line in lines) >= len(lines) > 0
    is_free_text = options.format is None and format_name in ("text", "labelled")
    if is_free_text and _is_csv_header(first_line):
        return _open_sheet(file, options.model_copy(update={"format": "csv"}), header)
    if is_free_text and is_pasted and _JSON_LIST_OF_TEXTS.match(first_line):
        return Opened(file, options.model_copy(update={"format": "json"}), {}, None)

    is_from_spreadsheet = is_pasted and options.format is None and format_name in SHEET_FORMATS and has_tabs
    if is_from_spreadsheet or (is_free_text and (is_pasted or has_tabs or format_name == "labelled")):
        opened = _open_cells(file.name, rows_of_cells(_whole_text(file, options, most_bytes)), header)
        return replace(opened, warnings=reading.doubts) if len(opened.table) == 1 else opened
    if format_name in SHEET_FORMATS:
        return _open_sheet(file, options, header)
    return Opened(file, options, _record_columns(file, options) if format_name in RECORD_FORMATS else {}, None)


def _recognised(file: Source, reading: Reading) -> tuple[str, list[str]]:
    """The name of the format, and the first lines that are not blank. If the file is corrupt, reading it says so."""
    assert file.open is not None
    with suppress(*STREAM_ERRORS), file.open() as raw:
        head, _ = decompressed(raw)
        found = choose_format(head, reading)
        start = head.decode(marked_encoding(head) or reading.options.encoding or "utf-8", "replace")
        lines = [line for line in re.split(r"[\r\n]", start.lstrip("\ufeff")) if line.strip()]
        return next(name for name in FORMATS if FORMATS[name] is found), lines
    return "", []


def _is_csv_header(line: str) -> bool:
    names = [name.strip('" ') for name in re.split("[,;]", line)]
    return len(names) > 1 and are_names(names) and usual_name(names, LABEL_NAMES) is not None


def _whole_text(file: Source, options: ExampleOptions, most_bytes: int) -> str:
    assert file.open is not None
    parts = []
    with file.open() as raw:
        for lines, _ in read_lines(decompressed(raw)[1], Reading(file.name, options)):
            most_bytes -= lines.nbytes
            if most_bytes < 0:
                raise OverLimitError(f"{file.name} holds too much text. Send a part of it.")
            parts += lines.to_pylist()
    return "".join(parts)


def _open_cells(name: str, rows: list[list[str]], header: bool | None) -> Opened:
    columns = list(zip(*rows, strict=True))
    numbers = numbered_names(len(columns))
    whole: dict[str, tuple[str, ...]] = dict(zip(numbers, columns, strict=True))
    place = None if header is False else header_place(_first_cells(whole), is_sure=bool(header))
    if place is not None:
        names = rows[place]
        whole = {
            name if name and names.count(name) == 1 else f"{name} ({number})".strip(): cells[place + 1 :]
            for number, name, cells in zip(numbers, names, columns, strict=True)
        }
    source = Source.from_data(whole or [], name)
    return Opened(source, ExampleOptions(), _first_cells(whole), place is not None, all_cells=rows)


def _open_sheet(file: Source, options: ExampleOptions, header: bool | None) -> Opened:
    if header is not False and (table := _columns(file, options, needs_text=True)):
        return Opened(file, options, table, True)  # The shell finds this header by itself.
    without_header = options.model_copy(update={"no_header": True})
    numbered = _columns(file, without_header, needs_text=False)
    place = None if header is False else header_place(numbered, is_sure=bool(header))
    if place is not None:
        # The shell finds the header, even below a title, by the name of a column.
        name = numbered[longest_column(numbered)][place]
        by_name = options.model_copy(update={"text_field": (name,)})
        return Opened(file, options, _columns(file, by_name, needs_text=True), True)
    if not numbered and header is not False:  # It is refused as a table without a header, so it has one.
        return Opened(file, options, _columns(file, options, needs_text=False), True)
    return Opened(file, without_header, numbered, False)


def _record_columns(file: Source, options: ExampleOptions) -> Table:
    """JSON is not read without a column for its text, so if it lacks the usual ones, any will do."""
    try:
        next(read(file, Reading(file.name, options)), None)
    except MissingColumnError as error:
        options = options.model_copy(update={"text_field": tuple(error.found[:1])})
    return _columns(file, options, needs_text=True)


def _columns(file: Source, options: ExampleOptions, needs_text: bool) -> Table:
    reading = Reading(file.name, options, all_fields=True, needs_text=needs_text, strict=False)
    try:
        batch: pa.Table = next(read(file, reading))[:JUDGED_ROWS]
    except (MissingColumnError, StopIteration):
        return {}
    fields = [name for name in batch.schema.names if name.startswith(FIELD_PREFIX)]
    return _first_cells({name.removeprefix(FIELD_PREFIX): batch[name].fill_null("").to_pylist() for name in fields})


def _first_cells(table: Table) -> Table:
    """Without the columns that are empty."""
    return {name: cells[:JUDGED_ROWS] for name, cells in table.items() if any(cells)}
