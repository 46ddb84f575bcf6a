"""The names of a table's columns: the usual ones, which row holds them, and numbers where no row does."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.turns import conversation_columns

TEXT_NAMES = ("text", "sentence", "content", "body", "document", "utterance", "文本", "句子", "内容")
LABEL_NAMES = ("label", "labels", "class", "category", "target", "intent", "标签", "类别")
ASKING_NAMES = (
    *("question", "prompt", "problem", "instruction", "input", "inputs", "query", "turns", "stem", "问题", "题目"),
    *("premise", "hypothesis", "ctx", "goal", "sentence1", "sentence2", "question1", "question2"),
)
"""A test set may have these in place of a text, or beside one."""
HEADER_ROWS = 20
"""How far down a sheet or a CSV file the header may be."""
MAX_WORDS_IN_NAME = 2
MAX_CHARACTERS_IN_NAME = 24

_PROSE = re.compile(r"(?:\s\S++){5}|\s\S++\s\S*[.?!]$|[\u3040-\u9fff]{10}|[，。？！]")
"""Six words, a sentence of three, or as much in Chinese."""


def has_text_column(names: Sequence[str], reading: Reading) -> bool:
    """Whether one of the names is a --text-field or, without that option, usual for a text or a conversation."""
    if not reading.options.text_field and len(conversation_columns(names)) > 1:
        return True
    before_prose = takewhile(lambda name: not _is_prose(name), names)  # After a text, "question" is its label.
    if reading.as_items and not reading.options.text_field and _has_any(before_prose, ASKING_NAMES):
        return True
    wanted = reading.options.text_field or TEXT_NAMES
    if any(_is_place_among(names, name) for name in wanted) and not _has_numbers_as_names(names):
        return False  # The user counts columns, and a cell of data happens to hold that number.
    return _has_any(names, wanted)


def find_header_row(rows: Sequence[Sequence[str]], reading: Reading) -> int | None:
    """Which of a sheet's first rows is the header, if any is.

    The header names the text column. But so may a title ("Document") or a cell of data ("content"), by chance.
    """
    widths = [len([cell for cell in row if cell]) for row in rows]
    candidates = [place for place, row in enumerate(rows) if has_text_column(row, reading)]
    if not reading.options.text_field:
        candidates = [place for place in candidates if not _is_row_of_a_class(rows[place], rows)]

    # Best is a row of several cells with a name that is unlikely to be there by chance.
    unmistakable = ["text", *LABEL_NAMES, *(name for name in reading.options.text_field if not name.isdecimal())]
    for place in candidates:
        if widths[place] > 1 and _has_any(rows[place], unmistakable):
            return place

    # Otherwise, all the rows above it must look like titles: single cells, or fewer cells than it has.
    for place in candidates:
        widest_above = max(widths[:place], default=0)
        if widest_above <= 1 or widest_above < widths[place]:
            return place

    # One column of chats may be named like any cell, so only the first row counts. So it does if no text is needed.
    has_chats = bool(rows) and not reading.options.text_field and bool(conversation_columns(rows[0]))
    could_be_names = any(widths[:1]) and not any(map(_is_prose, rows[0]))
    return 0 if has_chats or (could_be_names and not reading.needs_text) else None


def is_usual_header(cells: Sequence[str]) -> bool:
    """Whether a row is plainly a header: all its cells could be names, and one is a usual name for the text."""
    return are_names(cells) and _has_any(cells, TEXT_NAMES)


def are_names(cells: Sequence[str]) -> bool:
    """Whether all these cells are short enough to be the names of columns."""
    return all(len(cell.split()) <= MAX_WORDS_IN_NAME and len(cell) <= MAX_CHARACTERS_IN_NAME for cell in cells)


def numbered_names(count: int) -> list[str]:
    """What the columns are called if there is no header."""
    return [str(number) for number in range(1, count + 1)]


def folded(name: str) -> str:
    return name.strip().casefold()


def _is_prose(cell: str) -> bool:
    """Whether a cell is plainly no name of a column."""
    return _PROSE.search(cell.strip()) is not None


def _is_row_of_a_class(row: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether a row's "text" or "content" is a label, in a file that has no header."""
    column = next((place for place, cell in enumerate(row) if folded(cell) in TEXT_NAMES), None)
    if column is None:
        return False
    cells = [other[column] for other in rows if len(other) == len(row) and other != row]
    if len(row) == 1 or not cells or _has_any(row, LABEL_NAMES):
        return False
    are_single_words = are_names(cells) and all(cell.isascii() and len(cell.split()) == 1 for cell in cells)
    come_again = len(set(cells)) < len(cells)
    return are_single_words and come_again and (not are_names(row) or row[column] in cells)


def _is_place_among(names: Sequence[str], name: str) -> bool:
    return name in ("0", *numbered_names(len(names)))


def _has_numbers_as_names(names: Sequence[str]) -> bool:
    """pandas writes the header 0,1,2 for columns that have no names, of which the user may have named some since."""
    numbers = [name.strip() for name in names if name.strip().isdecimal()]
    others = [name for name in names if name.strip() and not name.strip().isdecimal()]
    return len(set(numbers)) == len(numbers) and are_names(others) and (not others or _has_any(others, LABEL_NAMES))


def _has_any(names: Iterable[str], wanted: Iterable[str]) -> bool:
    return not set(map(folded, wanted)).isdisjoint(map(folded, names))
