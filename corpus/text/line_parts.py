"""The parts of a line that may be its text, where the line also holds a label or other cells."""

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.text.normalise import trim

_BETWEEN_CELLS = r'\t|"[,;]"| \|+ |\|\|\||_!_'
_TEXT = r"(?P<text>(?s:.)*)"
_WORD = r"(?P<label>[\pL\pN_./-]{1,40})"
_LABELLED_LINES = (
    rf"^(?P<label>-?[0-9.]+|[\pL_]+:[\pL_]+)\pZ+{_TEXT}$",  # "1 A fine film", or "NUM:date When was it"
    rf"^{_WORD}[,;:|]{_TEXT}$",
    rf"^{_TEXT}[,;@|] ?{_WORD}$",
    rf"^{_TEXT} (?P<label>-?[0-9]+)$",
)


def cells_of(texts: pa.Array) -> pa.Array:
    """The cells of those texts that are rows of a table."""
    rows = texts.filter(pc.match_substring_regex(texts, _BETWEEN_CELLS))
    return trim(pc.list_flatten(pc.split_pattern_regex(rows, _BETWEEN_CELLS)))


def label_patterns(lines: pa.Array) -> list[str]:
    """The ways in which all these trimmed lines start or end with what may be a label, other than with a tab.

    Each is a regular expression with the groups `text` and `label`.
    """
    filled = lines.filter(pc.not_equal(lines, ""))
    return [pattern for pattern in _LABELLED_LINES if pc.all(pc.match_substring_regex(filled, pattern)).as_py()]


def part_of(lines: pa.Array, pattern: str, group: str) -> pa.Array:
    return trim(pc.struct_field(pc.extract_regex(lines, pattern), group))
