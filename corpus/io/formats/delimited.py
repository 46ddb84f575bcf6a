"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from statistics import mode
from typing import BinaryIO, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sentsift.arrays import NO_IDS, Ints, Mask
from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.encoding import ENCODING_REMEDY
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.formats.csv_records import allow_long_cells, whole_records
from sentsift.corpus.io.header import HEADER_ROWS, MAX_WORDS_IN_NAME, find_header_row, has_text_column, numbered_names
from sentsift.corpus.io.lines import UNDECODABLE, Block, is_utf8, read_blocks, undecodable_lines
from sentsift.corpus.io.no_header import missing_header, numbered_columns
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.text.normalise import as_mask
from sentsift.errors import InputError

DELIMITERS = ",;\t|"
NO_DELIMITER = "\x1f"
"""Stands in as the delimiter of a file with one column, where a comma is part of the text."""
MAX_HEADER_BYTES = 1 << 16
PREVIEWED_CHARACTERS = 1000
PREVIEWED_LINES = 200
MIN_EVEN_SHARE = 0.8


class Csv(Format):
    """The header shows the delimiter, whatever the suffix. With --no-header, the first rows do."""

    suffixes: ClassVar[tuple[str, ...]] = (".csv",)
    may_have_header = True

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        if not preview.is_undecided:
            return False
        reading = preview.reading
        if reading.options.no_header:
            return _even_rows(preview.lines[:PREVIEWED_LINES]) is not None
        if preview.named is None and (reading.options.text_field or reading.fields):
            return True  # the user speaks of columns
        first_line = re.split(r"[\r\n]", preview.start[:PREVIEWED_CHARACTERS])[0]
        names = _as_header(first_line, 1, reading).names
        are_short = all(len(name.split()) <= MAX_WORDS_IN_NAME for name in names)
        return len(names) > 1 and are_short and has_text_column(names, reading)

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        blocks = read_blocks(stream, reading)
        first = next(blocks, None)
        if first is None:
            return
        if reading.options.no_header:
            top_row, delimiter = _first_row(first)
            header = _Header(numbered_names(len(top_row)), delimiter, line=0)
            columns = numbered_columns(top_row, len(top_row), reading)
        else:
            header = _find_header(first, reading)
            columns = Columns.find(header.names, reading)
        below_header = Block(first.first_line + header.line, first.data.split(b"\n", header.line)[-1])
        for block in whole_records(chain([below_header], blocks), header.delimiter, len(header.names)):
            if block.data:
                yield _parse_block(block, header, columns, reading)


class Tsv(Csv):
    """Read exactly as CSV is."""

    suffixes = (".tsv", ".tab")


class _Header(NamedTuple):
    names: list[str]
    delimiter: str
    line: int
    """Which line of the first block it is, counting from 1. It is 0 if the file has no header."""


def _as_header(text: str, line: int, reading: Reading) -> _Header:
    """Split a line by the delimiter that reveals the text column, or else by the one that gives most cells."""
    candidates = []
    for delimiter in DELIMITERS:
        names = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
        candidates.append(_Header(names, delimiter, line))
    return max(candidates, key=lambda header: (has_text_column(header.names, reading), len(header.names)))


def _find_header(block: Block, reading: Reading) -> _Header:
    """Find the row that names the text column. If none does, the error lists one with several cells."""
    top_lines = block.data.split(b"\n", HEADER_ROWS)[:-1]
    candidates = [
        _as_header(data[:MAX_HEADER_BYTES].decode(errors="replace"), line, reading)
        for line, data in enumerate(top_lines, 1)
    ]
    place = find_header_row([candidate.names for candidate in candidates], reading)
    if place is not None:
        header = candidates[place]
        reading.above_header = [candidate.names for candidate in candidates[:place]]
        return header if len(header.names) > 1 else header._replace(delimiter=NO_DELIMITER)
    header = next((candidate for candidate in candidates if len(candidate.names) > 1), candidates[0])
    if "\N{REPLACEMENT CHARACTER}" in "".join(header.names):
        raise InputError(f"The header of {reading.name} cannot be decoded. {ENCODING_REMEDY}.")
    raise missing_header(header.names, reading)


def _first_row(block: Block) -> tuple[list[str], str]:
    """The cells of the first whole row of a file that has no header, and the delimiter."""
    top_lines = block.data.split(b"\n", PREVIEWED_LINES)[:-1]
    lines = [line[:MAX_HEADER_BYTES].decode(errors="replace") for line in top_lines if line.strip()]
    return _even_rows(lines) or (lines[:1] or [""], NO_DELIMITER)


def _even_rows(lines: list[str]) -> tuple[list[str], str] | None:
    """If a delimiter gives nearly all rows the same number of cells, and several: the first such row, and it."""
    allow_long_cells()
    for delimiter in "\t|;,":  # Prose is likeliest to have the last.
        for quoting in csv.QUOTE_MINIMAL, csv.QUOTE_NONE:  # A stray quote swallows the lines after it.
            rows = list(csv.reader(lines, delimiter=delimiter, quoting=quoting))
            width = mode(map(len, rows)) if rows else 0
            even = [row for row in rows if len(row) == width]
            if width > 1 and len(even) >= MIN_EVEN_SHARE * len(rows):
                return even[0], delimiter
    return None


class _ParsedRecords(NamedTuple):
    """The records of a block. One is regular if it has as many cells as the header, and ragged if not."""

    table: pa.Table
    """The cells of the regular records."""
    ragged: list[str]
    """The text of the ragged records."""
    is_regular: Mask
    """(records,)"""
    lines: Ints
    """(records,) The line on which each starts."""


def _parse_block(block: Block, header: _Header, columns: Columns, reading: Reading) -> pa.Table:
    """A batch of the block's sound records. The others are counted or reported."""
    bad_lines = NO_IDS
    if not is_utf8(block.data):
        bad_lines = block.first_line + np.flatnonzero(undecodable_lines(block, reading))
        block = Block(block.first_line, block.data.decode(errors="replace").encode())
    records = _parse_records(block, header)
    lines = records.lines[records.is_regular]

    has_bad_line = np.zeros(len(records.lines), bool)
    has_bad_line[np.searchsorted(records.lines, bad_lines, "right") - 1] = True
    is_sound = ~has_bad_line[records.is_regular]
    reading.damaged(lines[~is_sound].tolist(), UNDECODABLE, ENCODING_REMEDY)
    _report_ragged(records, header, reading)

    values = {name: records.table.column(header.names.index(name)) for name in columns.names}
    # Files that were joined end to end repeat their header.
    is_header = np.all([as_mask(pc.equal(cells, name)) for name, cells in values.items()], axis=0)
    if header.line == 0:
        is_header[:] = False
    reading.dropped["header"] += int((is_header & is_sound).sum())
    is_record = is_sound & ~is_header
    if not reading.needs_text:  # Otherwise, whoever wants the text drops the rows that have none.
        is_record &= np.any([as_mask(pc.not_equal(cells, "")) for cells in values.values()], axis=0)
    return columns.batch(values, lines).filter(is_record)


def _parse_records(block: Block, header: _Header) -> _ParsedRecords:
    ragged_rows = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged_rows.append(row)
        return "skip"

    names = [str(place) for place in range(len(header.names))]  # the header's own names may repeat
    table = pyarrow.csv.read_csv(
        pa.BufferReader(block.data),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block.data) + 1, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=header.delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    ragged = [row.text for row in ragged_rows]
    is_regular = np.ones(len(table) + len(ragged), bool)
    is_regular[[row.number - 1 for row in ragged_rows]] = False

    # A record takes one line, and one more for each line end within its cells.
    line_counts = np.ones(len(is_regular), np.int64)
    if len(is_regular) != block.data.count(b"\n"):
        line_counts[is_regular] += sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
        line_counts[~is_regular] += np.array([text.count("\n") for text in ragged], np.int64)
    lines = block.first_line + np.cumsum(line_counts) - line_counts
    return _ParsedRecords(table, ragged, is_regular, lines)


def _report_ragged(records: _ParsedRecords, header: _Header, reading: Reading) -> None:
    """A ragged record of nothing but delimiters and spaces is blank. Any other is damaged."""
    is_blank = np.array([not text.replace(header.delimiter, "").strip() for text in records.ragged], bool)
    reading.dropped["blank"] += int(is_blank.sum())
    whose = "header's" if header.line else "other rows'"
    reading.damaged(
        records.lines[~records.is_regular][~is_blank].tolist(),
        f"does not have the {whose} {len(header.names)} cells",
        "Put quotes around a cell that holds the delimiter",
    )
