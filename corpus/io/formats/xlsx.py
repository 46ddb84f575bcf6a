"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from sentsift.corpus.io.cells import as_string
from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format
from sentsift.corpus.io.header import HEADER_ROWS, find_header_row, numbered_names
from sentsift.corpus.io.no_header import missing_header, numbered_columns
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.streams import seekable
from sentsift.corpus.io.tables import BATCH_ROWS
from sentsift.errors import InputError

_CONTROL_CHARACTER = re.compile(r"_x(00[01][0-9A-Fa-f])_")


class Xlsx(Format):
    """The first sheet that has a text column is read."""

    suffixes = (".xlsx",)
    is_binary = True

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        import openpyxl

        with seekable(stream) as handle:
            try:
                with warnings.catch_warnings(action="ignore"):  # about styles and extensions
                    book = openpyxl.load_workbook(handle, read_only=True, data_only=True)
                yield from _read_sheet(_find_sheet(book, reading))
            except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
                raise InputError(f"{reading.name} is not a sound xlsx workbook ({error}). Save it again.") from None


class _Sheet(NamedTuple):
    names: list[str]
    """The cells of the header."""
    columns: Columns
    rows: Iterator[tuple[Any, ...]]
    """The rows below the header."""
    first_line: int
    """The number that Excel shows for the first of those rows."""


def _find_sheet(book: Any, reading: Reading) -> _Sheet:
    """The first sheet with a header, or with --no-header the first with cells. The error lists the widest row."""
    widest: list[str] = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record them wrongly
        rows = sheet.iter_rows(values_only=True)
        top_rows = list(islice(rows, HEADER_ROWS))
        top_cells = [[as_string(cell) or "" for cell in row] for row in top_rows]
        if reading.options.no_header and any(map(any, top_cells)):
            width = max(map(len, top_cells))
            columns = numbered_columns(next(filter(any, top_cells)), width, reading)
            return _Sheet(numbered_names(width), columns, chain(top_rows, rows), first_line=1)
        header = find_header_row(top_cells, reading)
        if header is not None:
            names = top_cells[header]
            reading.above_header = top_cells[:header]
            return _Sheet(names, Columns.find(names, reading), chain(top_rows[header + 1 :], rows), header + 2)
        for cells in top_cells:
            filled = [cell for cell in cells if cell]
            if len(filled) > len(widest):
                widest = filled
    raise missing_header(widest, reading)


def _read_sheet(sheet: _Sheet) -> Iterator[pa.Table]:
    first_line = sheet.first_line
    while rows := list(islice(sheet.rows, BATCH_ROWS)):
        # A row stops at its last filled cell, so it may be shorter or longer than the header.
        records = [dict(zip(sheet.names, map(_unescaped, row), strict=False)) for row in rows]
        yield sheet.columns.batch_of_records(records, first_line + np.arange(len(rows)))
        first_line += len(rows)


def _unescaped(cell: Any) -> Any:
    """A workbook spells a control character as _x000D_, and openpyxl leaves that as it is."""
    if not isinstance(cell, str) or "_x00" not in cell:
        return cell
    text = _CONTROL_CHARACTER.sub(lambda escape: chr(int(escape[1], 16)), cell)
    return text.replace("\r\n", "\n").replace("\r", "\n")
