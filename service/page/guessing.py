"""Guessing a table's header and columns. The shell refuses to, but the page shows its guess, and can be put right."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import mean, median, mode

from sentsift.corpus.io.header import HEADER_ROWS, LABEL_NAMES, TEXT_NAMES, are_names, folded
from sentsift.corpus.text.words import word_counts

Table = Mapping[str, Sequence[str]]
"""The first cells of each column, by its name."""

NAME_TIMES_SHORTER = 3
"""A column's name is at least this much shorter than its usual text."""
MOST_WORDS_IN_NAME = 12
"""That of a survey's column is its question."""
FEWEST_ALIKE = 3
LONGEST_LABEL = 60
MOST_WORDS_IN_LABEL = 3
"""If no label comes twice, nothing else tells them from a second text."""

_ID_NAME = re.compile(r"(?:\w+[_ ])?(?:id|idx|index)|no\.|#|编号|序号")
_NUMBER = re.compile(r"[-+]?[\d.,]+")


def header_place(table: Table, is_sure: bool) -> int | None:
    """Which row holds the columns' names, below any title. If the reader `is_sure` that one does, it is not None."""
    rows = list(zip(*table.values(), strict=True))
    widths = [sum(map(bool, row)) for row in rows]
    if not widths:
        return None
    usual_width = mode(widths[::-1])
    first_full = next(place for place, width in enumerate(widths) if width >= usual_width)
    places = [first_full] if first_full < HEADER_ROWS else []
    above = first_full - 1
    if 0 <= above < HEADER_ROWS and not rows[above][0] and widths[above] == usual_width - 1 > 1:
        places.insert(0, above)  # A column of row numbers often has no name.
    for place in places:
        if _starts_with_names({name: cells[place:] for name, cells in table.items()}):
            return place
    return [*places, 0][0] if is_sure else None


def usual_name(names: Sequence[str], usual: Sequence[str]) -> str | None:
    """The name by which the shell would find a column."""
    return next((name for wanted in usual for name in names if folded(name) == wanted), None)


def longest_column(table: Table) -> str:
    """The one with most words. A cell that repeats counts once, so that a long label is not taken for a short text."""

    def length(name: str) -> tuple[bool, int, int]:
        cells = [cell for cell in set(table[name]) if not _NUMBER.fullmatch(cell)]
        return not _are_ids(name, table[name]), int(word_counts(cells).sum()), sum(map(len, cells))

    return max(table, key=length)


def label_column(table: Table, text_name: str | None) -> str | None:
    """The column of short cells that repeat most, but not one of ids. One whose cells are all the same comes last."""
    candidates = [name for name, cells in table.items() if name != text_name and _may_be_labels(name, cells)]
    return min(candidates, key=lambda name: (len(set(table[name])) == 1, len(set(table[name]))), default=None)


def _starts_with_names(table: Table) -> bool:
    firsts = [cells[0] for cells in table.values()]
    if any(_NUMBER.fullmatch(cell) or len(cell.split()) > MOST_WORDS_IN_NAME for cell in firsts):
        return False
    if any(cells[0] and cells[0] in cells[1:] for cells in table.values()):
        return False
    if len(table) == 1:
        return usual_name(firsts, TEXT_NAMES) is not None
    if usual_name(firsts, TEXT_NAMES + LABEL_NAMES) or any(_are_ids(cells[0], cells[1:]) for cells in table.values()):
        return True
    name, *texts = table[longest_column(table)]
    if not texts:
        return False
    is_a_word_among_sentences = len(name.split()) == 1 and all(len(text.split()) > 1 for text in texts)
    is_far_shorter = are_names(firsts) and NAME_TIMES_SHORTER * len(name) <= median(map(len, texts))
    return is_a_word_among_sentences or is_far_shorter or any(map(_stands_out, table.values()))


def _stands_out(cells: Sequence[str]) -> bool:
    """Whether a column's first cell is the only one that is no number, or the only label that does not come again."""
    counts = Counter(filter(None, cells[1:]))
    if not cells[0] or counts.total() < FEWEST_ALIKE:
        return False
    return all(map(_NUMBER.fullmatch, counts)) or min(counts.values()) >= FEWEST_ALIKE


def _are_ids(name: str, cells: Sequence[str]) -> bool:
    return _ID_NAME.fullmatch(folded(name)) is not None and all(" " not in cell for cell in cells)


def _may_be_labels(name: str, cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    if not filled or _are_ids(name, cells) or mean(map(len, filled)) > LONGEST_LABEL:
        return False
    repeats = len(set(filled)) < len(filled)
    has_digits = any(character.isdecimal() for cell in filled for character in cell)
    return repeats or (all(len(cell.split()) <= MOST_WORDS_IN_LABEL for cell in filled) and not has_digits)
