"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sentsift.corpus.io.columns import Columns, has_text, header_place
from sentsift.corpus.io.lines import ENCODING_REMEDY, Block, read_blocks, undecodable
from sentsift.corpus.io.reading import MAX_RECORD_BYTES, Reading
from sentsift.corpus.text.normalise import as_mask
from sentsift.errors import InputError

HEADER_ROWS = 20
"""How far down the header may be."""
DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    lines: int
    """The header's line and those above it."""


def read_delimited(stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
    blocks = read_blocks(stream, reading)
    if (first := next(blocks, None)) is None:
        return
    header = _find_header(first, reading)
    columns = Columns.find(header.names, reading)
    body = Block(first.first_line + header.lines, first.data.split(b"\n", header.lines)[-1])
    for block in _whole_records(chain([body], blocks), header.delimiter.encode()):
        if block.data:
            yield _parse(block, header, columns, reading)


def cells(line: str, reading: Reading) -> tuple[list[str], str]:
    """Split a line that may be a header, by the delimiter that suits it best."""
    splits = [(next(csv.reader([line], delimiter=d, skipinitialspace=True), []), d) for d in DELIMITERS]
    return max(splits, key=lambda split: (has_text(split[0], reading), len(split[0])))


def _find_header(block: Block, reading: Reading) -> Header:
    """Find the row that names the text column, or else a wide one, which the error will list."""
    rows = []
    for count, data in enumerate(block.data.split(b"\n", HEADER_ROWS)[:-1], 1):
        names, delimiter = cells(data[: 1 << 16].decode(errors="replace"), reading)
        rows.append(Header(names, delimiter, count))
    if (place := header_place([row.names for row in rows], reading)) is not None:
        header = rows[place]
        # With one column, a comma is part of the text.
        return header if len(header.names) > 1 else header._replace(delimiter=_NO_DELIMITER)
    header = next((row for row in rows if len(row.names) > 1), rows[0])
    if "\ufffd" in "".join(header.names):
        raise InputError(f"The header of {reading.name} cannot be decoded. {ENCODING_REMEDY}.")
    return header


def _whole_records(blocks: Iterator[Block], delimiter: bytes) -> Iterator[Block]:
    """Cut between records, and take the quotes of a line that breaks the rules of quoting as text.

    Arrow alone would run such a line into those after it, without a word.
    """
    mark = re.escape(delimiter)
    cell = rb'(?:"[^"]*+(?:""[^"]*+)*+"|(?!")[^%s\n]*+)' % mark
    records = re.compile(rb"(?:%s(?:%s%s)*+\n)*+" % (cell, mark, cell))
    unfinished = re.compile(rb'(?:%s%s)*+"[^"]*+(?:""[^"]*+)*+\Z' % (cell, mark))
    padded = re.compile(rb'(?:^|(?<=%s)) *("[^"]*+(?:""[^"]*+)*+") *(?=%s|$)|([^%s]+)' % (mark, mark, mark))
    held = Block(0, b"")
    for block in chain(blocks, [None]):
        line = held.first_line if held.data or block is None else block.first_line
        data, parts, position = held.data + (block.data if block else b""), [], 0
        while position < len(data):
            match = records.match(data, position) if b'"' in data else None
            end = match.end() if match else len(data)
            parts.append(data[position:end])
            may_go_on = block is not None and len(data) - end <= MAX_RECORD_BYTES
            if (position := end) == len(data) or (may_go_on and unfinished.match(data, position)):
                break
            position = data.index(b"\n", end) + 1
            parts.append(padded.sub(_quoted, data[end : position - 1]) + b"\n")
        whole = b"".join(parts)
        yield Block(line, whole)
        held = Block(line + whole.count(b"\n"), data[position:])


def _quoted(cell: re.Match[bytes]) -> bytes:
    return cell[1] or b'"%s"' % cell[2].replace(b'"', b'""')


def _parse(block: Block, header: Header, columns: Columns, reading: Reading) -> pa.Table:
    try:
        data, bad_lines = block.data.decode().encode(), np.empty(0, np.int64)
    except UnicodeDecodeError:
        data = block.data.decode(errors="replace").encode()
        bad_lines = np.flatnonzero(undecodable(block, reading)) + block.first_line
    table, ragged = _read_csv(data, header)

    # A record is as many lines long as its cells hold line ends, plus one.
    regular = np.ones(len(table) + len(ragged), bool)
    regular[[row.number - 1 for row in ragged]] = False
    spans = np.ones(len(regular), np.int64)
    if len(spans) != data.count(b"\n"):
        spans[regular] += sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
        spans[~regular] += np.array([row.text.count("\n") for row in ragged], np.int64)
    lines = block.first_line + np.cumsum(spans) - spans

    sound = np.ones(len(lines), bool)
    sound[np.searchsorted(lines, bad_lines, "right") - 1] = False
    reading.damaged(lines[regular & ~sound].tolist(), "has bytes that cannot be decoded", ENCODING_REMEDY)
    blank = np.array([not row.text.replace(header.delimiter, "").strip() for row in ragged], bool)
    reading.dropped["blank"] += int(blank.sum())
    reading.damaged(
        lines[~regular][~blank].tolist(),
        f"does not have the header's {len(header.names)} cells",
        "Put quotes around a cell that holds the delimiter",
    )
    values = {name: table.column(header.names.index(name)) for name in columns.names}
    batch = columns.batch(values, lines[regular])

    # Files that were joined end to end repeat their header.
    again = np.all([as_mask(pc.equal(values[name], name)) for name in columns.names], axis=0)
    reading.dropped["header"] += int((again & sound[regular]).sum())
    return batch.filter(sound[regular] & ~again)


def _read_csv(data: bytes, header: Header) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    ragged = []

    def note(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    names = list(map(str, range(len(header.names))))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=header.delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=note
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return table, ragged
