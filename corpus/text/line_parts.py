"""The parts of a line that may be its text, where the line also holds a label or other cells."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints
from sentsift.corpus.text.normalise import as_mask, trim
from sentsift.corpus.text.words import NEAR_COPY_WORDS

_BETWEEN_CELLS = r'\t|"[,;]"| \|+ |\|\|\||_!_'
_TEXT = r"(?P<text>(?s:.)*)"
_WORD = r"(?P<label>[\pL\pN_./-]{1,40})"
_LABELLED_LINES = (
    rf"^(?P<label>[-+]?[0-9.]+|[\pL_]+:[\pL_]+)\pZ+{_TEXT}$",  # "1 A fine film", or "NUM:date When was it"
    rf"^{_WORD}[,;:|]{_TEXT}$",
    rf"^[0-9]+[,;|]{_WORD}[,;|]{_TEXT}$",  # after an id
    rf"^[0-9]+[,;|]{_TEXT}[,;|]{_WORD}$",
    r"^(?P<label>[\pL\pN_-]+(?: [\pL\pN_-]+){1,2})[,;|](?P<text>[^ ](?s:.)*)$",  # In prose, a space would follow.
    rf"^{_TEXT}[,;@|] ?{_WORD}$",
    rf"^{_TEXT}[;@|] ?(?P<label>[\pL\pN_-]+(?: [\pL\pN_-]+){{1,2}})$",
    rf"^{_TEXT} (?P<label>-?[0-9]+)$",
)
FIRST_WORD = rf"^{_WORD}\pZ+{_TEXT}$"
"""Any prose matches this, so it is no sign of a label."""
_FIRST_OR_LAST_TOKEN = (rf"^(?P<label>\PZ+)\pZ+{_TEXT}$", rf"^{_TEXT}\pZ(?P<label>\PZ+)$")
MIN_MATCHING_SHARE = 0.9
SHORT_LINE_SPACES = NEAR_COPY_WORDS + 2
"""A line with more is a near-copy of its text, if its label is one word and perhaps a sign."""


def cells_of(texts: pa.Array) -> tuple[list[str], Ints]:
    """The cells of those texts that are rows of a table, and the place of the text that each is from."""
    rows = np.flatnonzero(as_mask(pc.match_substring_regex(texts, _BETWEEN_CELLS)))
    lists = pc.split_pattern_regex(texts.take(rows), _BETWEEN_CELLS)
    cells = trim(pc.list_flatten(lists))
    is_filled = as_mask(pc.not_equal(cells, ""))
    return cells.filter(is_filled).to_pylist(), rows[np.asarray(pc.list_parent_indices(lists))[is_filled]]


def label_patterns(lines: pa.Array) -> list[str]:
    """The ways in which nearly all these trimmed lines start or end with what may be a label, other than with a tab.

    Each is a regular expression with the groups `text` and `label`.
    """
    filled = lines.filter(pc.not_equal(lines, ""))
    least = MIN_MATCHING_SHARE * (len(filled) - 1 if len(filled) > 2 else len(filled))  # One line may be a header.
    return [pattern for pattern in _LABELLED_LINES if len(_matching(filled, pattern)) > least]


def part_of(lines: pa.Array, pattern: str, group: str) -> pa.Array:
    return trim(pc.struct_field(pc.extract_regex(lines, pattern), group))


def possible_texts(lines: pa.Array, are_from_file: bool) -> Iterator[pa.Array]:
    """What is left of trimmed lines in each way in which they may hold a label. Any other line gives a null.

    A first or last word that comes again and again is a weak sign of one. Texts in memory are seldom lines with a
    label, so there only the first word of the shortest counts.
    """
    for pattern in label_patterns(lines):
        yield part_of(lines, pattern, "text")
    most_spaces = SHORT_LINE_SPACES if are_from_file else NEAR_COPY_WORDS - 1
    short_lines = pc.if_else(pc.less_equal(pc.count_substring(lines, " "), most_spaces), lines, None)
    for pattern in _FIRST_OR_LAST_TOKEN if are_from_file else [FIRST_WORD]:
        tokens = part_of(lines, pattern, "label").drop_null()
        if 0 < 2 * len(tokens.unique()) <= len(tokens):
            yield part_of(short_lines, pattern, "text")


def _matching(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pc.match_substring_regex(texts, pattern))
