"""Preparing the lines of a CSV file for Arrow: blocks that end between records, with no stray quotes."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sentsift.corpus.io.lines import Block
from sentsift.corpus.io.reading import MAX_RECORD_BYTES

LONG_RECORD_LINES = 6
"""In a record of so many lines, labels can be told by coming again within it."""
KNOWN_LABEL_SHARE = 2 / 3
"""Or by more than this share of them being in other rows too."""

_ROW_NUMBER = re.compile(rb"[0-9]{1,18}")
_LABEL = re.compile(rb'[^ "][^"]{0,59}')
"""A cell that could be a label. After a comma in prose comes a space."""
_NO_LINES = Block(0, b"")


def allow_long_cells() -> None:
    """Python's limit on a cell is 128 KiB. It belongs to the whole process, so it is raised and never lowered."""
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_RECORD_BYTES))


def whole_records(blocks: Iterable[Block], delimiter: str, width: int) -> Iterator[Block]:
    """Cut blocks of lines between records, and rewrite each line that breaks the rules of quoting so that it obeys.

    Given a quote that is never closed, the readers of Arrow, pandas, Polars and DuckDB all run its line into those
    after it, with no error. Python's strict reader notices, so it checks the quoting before Arrow parses the cells.
    """
    allow_long_cells()
    unfinished = _NO_LINES
    for block in blocks:
        if unfinished.data:
            block = Block(unfinished.first_line, unfinished.data + block.data)
        finished, unfinished = _split_block(block, delimiter, width, is_last=False)
        yield finished
    if unfinished.data:
        finished, _ = _split_block(unfinished, delimiter, width, is_last=True)
        yield finished


def _split_block(block: Block, delimiter: str, width: int, is_last: bool) -> tuple[Block, Block]:
    """Split a block into its whole records, mended, and the start of a record that may end in the next block."""
    if b'"' not in block.data:
        return block, _NO_LINES
    outline = _quoting_outline(block.data)
    rows = _PlainRows(block.data, delimiter, width)
    fault = _next_fault(outline, 0, rows)
    if fault is None:
        return block, _NO_LINES

    lines = block.data.split(b"\n")
    unfinished = _NO_LINES
    while fault is not None:
        if fault.is_unfinished and not is_last:
            rest = b"\n".join(lines[fault.line :])
            if len(rest) <= MAX_RECORD_BYTES:
                unfinished = Block(block.first_line + fault.line, rest)
                lines[fault.line :] = [b""]
                break
        lines[fault.line] = _quotes_as_text(lines[fault.line], delimiter)
        fault = _next_fault(outline, fault.line + 1, rows)
    return Block(block.first_line, b"\n".join(lines)), unfinished


def _quoting_outline(data: bytes) -> list[str]:
    """Each line with only its quotes and the bytes beside them, and an empty line after the last.

    Those bytes alone decide whether the quoting is sound, and Python's reader is slow on the whole text.
    """
    codes = np.frombuffer(data, np.uint8)
    is_quote = codes == ord('"')
    is_kept = is_quote | (codes == ord("\n"))
    is_kept[1:] |= is_quote[:-1]
    is_kept[:-1] |= is_quote[1:]
    outline: bytes = codes[is_kept].tobytes()
    return outline.decode("latin-1").split("\n")  # Latin-1 can decode any byte


class _QuotingFault(NamedTuple):
    line: int
    """The index of the faulty record's first line."""
    is_unfinished: bool
    """Whether its only fault is that the lines ran out inside a quoted cell."""


@dataclass
class _PlainRows:
    """A block's lines, as they would be read if quotes meant nothing."""

    data: bytes
    delimiter: str
    width: int

    def were_swallowed(self, start: int, stop: int) -> bool:
        """Whether these lines are rows, although their quotes make them one record.

        A line that starts with a quotation, and a later one that ends in a measure of 6", obey the rules of CSV.
        """
        separator = self.delimiter.encode()
        if self.width == 1 or any(self._lines[line].count(separator) != self.width - 1 for line in range(start, stop)):
            return False
        if self.delimiter == "\t" and stop - start > 2:
            return True
        # Prose may well have a comma on each line. But the labels of the file's plain rows do not stand beside it.
        own_lines = self._lines[start:stop]
        own_columns = zip(*(line.split(separator) for line in own_lines), strict=True)
        own_counts = self._counts_in(own_lines)
        for column, cells in enumerate(own_columns):
            known = sum(self._counts[column, cell] > own_counts[column, cell] for cell in cells)
            come_again = len(cells) >= LONG_RECORD_LINES and len(set(cells)) <= len(cells) / 2
            if (known > KNOWN_LABEL_SHARE * len(cells) or come_again) and all(map(_LABEL.fullmatch, cells)):
                return True
            if not known and self._are_row_numbers(column, cells):
                return True
        return False

    def _are_row_numbers(self, column: int, cells: Sequence[bytes]) -> bool:
        """Whether the cells count upwards, from the number of a plain row or to that of one."""
        if not all(map(_ROW_NUMBER.fullmatch, cells)):
            return False
        first = int(cells[0])
        neighbours = first - 1, first + len(cells)
        count_upwards = list(map(int, cells)) == list(range(first, first + len(cells)))
        return count_upwards and any(self._counts[column, b"%d" % number] for number in neighbours)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.data.split(b"\n")

    @cached_property
    def _counts(self) -> Counter[tuple[int, bytes]]:
        return self._counts_in(self._lines)

    def _counts_in(self, lines: list[bytes]) -> Counter[tuple[int, bytes]]:
        """How often each column has each value, in those lines that have the right cells and no quote."""
        rows = (line.split(self.delimiter.encode()) for line in lines if b'"' not in line)
        return Counter(cell for row in rows if len(row) == self.width for cell in enumerate(row))


def _next_fault(lines: list[str], start: int, rows: _PlainRows) -> _QuotingFault | None:
    """Find the first record from `lines[start]` on that breaks the rules of quoting."""
    remaining = map(lines.__getitem__, range(start, len(lines)))  # a slice would copy them for every fault
    reader = csv.reader(remaining, delimiter=rows.delimiter, strict=True)
    sound_lines = 0
    try:
        for _ in reader:
            if reader.line_num > sound_lines + 1 and rows.were_swallowed(start + sound_lines, start + reader.line_num):
                return _QuotingFault(start + sound_lines, is_unfinished=False)
            sound_lines = reader.line_num
    except csv.Error:
        # The last line is empty, so the only way to fail on it is to be inside a quoted cell.
        return _QuotingFault(start + sound_lines, is_unfinished=start + reader.line_num == len(lines))
    return None


def _quotes_as_text(line: bytes, delimiter: str) -> bytes:
    """Quote each cell of a line, so that its stray quotes become text. A cell that is rightly quoted is kept.

    No library reads a line in this way: with quoting turned off, they would also split the rightly quoted cells.
    """
    separator = re.escape(delimiter)
    cell_start = f"(?:^|(?<={separator}))"
    cell_end = f"(?={separator}|$)"
    quoted = '"[^"]*+(?:""[^"]*+)*+"'
    cell = f"{cell_start} *(?P<quoted>{quoted}) *{cell_end}|(?P<plain>[^{separator}]+)"
    return re.sub(cell.encode(), _with_quotes, line)


def _with_quotes(cell: re.Match[bytes]) -> bytes:
    if cell["quoted"]:
        return cell["quoted"]
    return b'"' + cell["plain"].replace(b'"', b'""') + b'"'
