"""The cells of text that was copied from a spreadsheet."""

import re

from sentsift.errors import InputError

MAX_CELLS = 5_000_000

_WITH_LINE_BREAK = r'(?:[^"\t\n]|"")*+\n(?:[^"\t]|"")*+'
_WITH_TAB = r'(?:[^"\t\n]|"")*+\t(?:[^"\n]|"")*+'
_CELL = re.compile(rf'(?:"(?P<quoted>{_WITH_LINE_BREAK}|{_WITH_TAB})"|(?P<plain>[^\t\n]*+))(?P<end>[\t\n])')
"""Unlike in a CSV file, a cell is quoted only if it holds a line break or a tab. Any other quote is part of a text.

What seems to hold both is likelier to be two rows, of which one opens a quotation and the other closes one.
"""


def rows_of_cells(text: str) -> list[list[str]]:
    """The rows that are not blank, all of one width. Text without tabs has one column."""
    text = re.sub(r"\r\n?", "\n", text) + "\n"
    _check_cell_count(text.count("\t") + text.count("\n"))
    rows: list[list[str]] = [[]]
    for cell in _CELL.finditer(text):
        content = cell["plain"] if cell["quoted"] is None else cell["quoted"].replace('""', '"')
        rows[-1].append(content.strip())
        if cell["end"] == "\n":
            rows.append([])
    rows = [row for row in rows if any(row)]
    width = max(map(len, rows), default=0)
    _check_cell_count(width * len(rows))
    return [row + [""] * (width - len(row)) for row in rows]


def _check_cell_count(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"That table has more than {MAX_CELLS:,} cells, which is the limit. Give a part of it.")
