"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from sentsift.corpus.io.cells import as_string
from sentsift.corpus.io.columns import HEADER_ROWS, Columns, find_header_row
from sentsift.corpus.io.formats.base import Format
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.streams import seekable
from sentsift.corpus.io.tables import BATCH_ROWS
from sentsift.errors import InputError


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
                yield from _read_sheet(_find_sheet(book, reading), reading)
            except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
                raise InputError(f"{reading.name} is not a sound xlsx workbook ({error}). Save it again.") from None


class _Sheet(NamedTuple):
    names: list[str]
    """The cells of the header."""
    rows: Iterator[tuple[Any, ...]]
    """The rows below the header."""
    first_line: int
    """The number that Excel shows for the first of those rows."""


def _find_sheet(book: Any, reading: Reading) -> _Sheet:
    """The first sheet with a header. With none, an empty one named by the widest row, which the error will list."""
    widest: list[str] = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record them wrongly
        rows = sheet.iter_rows(values_only=True)
        top_rows = list(islice(rows, HEADER_ROWS))
        top_cells = [[as_string(cell) or "" for cell in row] for row in top_rows]
        header = find_header_row(top_cells, reading)
        if header is not None:
            return _Sheet(top_cells[header], chain(top_rows[header + 1 :], rows), first_line=header + 2)
        for cells in top_cells:
            filled = [cell for cell in cells if cell]
            if len(filled) > len(widest):
                widest = filled
    return _Sheet(widest, iter(()), first_line=1)


def _read_sheet(sheet: _Sheet, reading: Reading) -> Iterator[pa.Table]:
    columns = Columns.find(sheet.names, reading)
    first_line = sheet.first_line
    while rows := list(islice(sheet.rows, BATCH_ROWS)):
        # A row stops at its last filled cell, so it may be shorter or longer than the header.
        records = [dict(zip(sheet.names, row, strict=False)) for row in rows]
        yield columns.batch_of_records(records, first_line + np.arange(len(rows)))
        first_line += len(rows)
