"""The parts of a line that may be its text. An exclusion bars them all, since barring too much does no harm."""

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.text.normalise import trim

_BETWEEN_CELLS = r'\t|"[,;]"| \|+ |\|\|\||_!_'
_LABEL_FIRST = r"^(?:-?[0-9.]+|[\pL_]+:[\pL_]+)[ 　]+|^[\pL\pN_./-]{1,40}[,;:|]"
"""As in "1 A fine film", "NUM:date When was it" and "good,A fine film"."""
_LABEL_LAST = r"(?:[,;@|] ?[\pL\pN_./-]{1,40}| -?[0-9]+)$"


def cells_of(texts: pa.Array) -> pa.Array:
    """The cells of those texts that are rows of a table."""
    rows = texts.filter(pc.match_substring_regex(texts, _BETWEEN_CELLS))
    return trim(pc.list_flatten(pc.split_pattern_regex(rows, _BETWEEN_CELLS)))


def without_labels(lines: pa.Array) -> list[pa.Array]:
    """The lines without their first part if it looks like a label on all of them, and likewise their last."""
    filled = lines.filter(pc.not_equal(lines, ""))
    return [
        trim(pc.replace_substring_regex(filled, pattern, "", max_replacements=1))
        for pattern in (_LABEL_FIRST, _LABEL_LAST)
        if pc.all(pc.match_substring_regex(filled, pattern)).as_py()
    ]
