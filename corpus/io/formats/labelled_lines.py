"""A text and its label on each line, in either order, with a tab between them and no header."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.header import has_text_column
from sentsift.corpus.io.lines import read_lines
from sentsift.corpus.io.reading import Reading

MAX_LABEL_CHARACTERS = 60
MAX_LABEL_WORDS = 4
FEWEST_LINES = 3
MIN_REGULAR_SHARE = 0.95
"""The other lines may have lost their label, or have a tab in their text."""
JUDGED_LINES = 1000

_LABEL_FIRST = r"^(?:(?P<label>[^\t]*)\t)?(?P<text>(?s:.)*)$"
_LABEL_LAST = r"^(?P<text>(?s:.)*?)(?:\t(?P<label>[^\t]*))?$"


class LabelledLines(Format):
    """There is no quoting. The labels are known by being short, and by coming again and again, as ids do not."""

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        options = preview.reading.options
        is_named_table = preview.named is not None and preview.named.may_have_header
        if options.format is not None or options.no_header or not (preview.is_undecided or is_named_table):
            return False
        rows = _pairs(preview.lines)
        if len(rows) < max(FEWEST_LINES, MIN_REGULAR_SHARE * len(preview.lines)):
            return False
        if has_text_column(preview.lines[0].split("\t"), preview.reading):
            return False
        first, last = zip(*rows, strict=True)
        return _are_labels(first, texts=last) or _are_labels(last, texts=first)

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        columns = Columns.fixed(["text", "label"], reading)
        batches = read_lines(stream, reading)
        first = next(batches, None)
        if first is None:
            return
        pattern = _pattern_for(first[0][:JUDGED_LINES].to_pylist())
        for lines, line_numbers in chain([first], batches):
            cells = pc.extract_regex(pc.utf8_rtrim(lines, "\n"), pattern)
            yield columns.batch({name: pc.struct_field(cells, name) for name in ("text", "label")}, line_numbers)


def _pairs(lines: Sequence[str]) -> list[list[str]]:
    return [[cell.strip() for cell in line.split("\t")] for line in lines if line.count("\t") == 1]


def _are_labels(cells: Sequence[str], texts: Sequence[str]) -> bool:
    distinct = set(cells) - {""}
    most_words = MAX_LABEL_WORDS if len(distinct) > 1 else 1  # A sorted file starts with one label alone.
    are_short = all(len(cell) <= MAX_LABEL_CHARACTERS and len(cell.split()) <= most_words for cell in distinct)
    # If the first line's is the only one of its kind, that line may be a header.
    come_again = 0 < 2 * len(distinct) <= len(cells) + 1 and cells.count(cells[0]) > 1
    return are_short and come_again and len(distinct) < len(set(texts))


def _pattern_for(lines: Sequence[str]) -> str:
    """The labels are on the side that has fewer different cells, or else shorter ones."""

    def variety(side: int) -> tuple[int, int]:
        cells = [row[side] for row in _pairs(lines)]
        return len(set(cells)), sum(map(len, cells))

    return _LABEL_FIRST if variety(0) < variety(1) else _LABEL_LAST
