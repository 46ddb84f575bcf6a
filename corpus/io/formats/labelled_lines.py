"""A text and its label on each line, in either order, with no header."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.header import has_text_column
from sentsift.corpus.io.lines import read_lines
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.text.line_parts import FIRST_WORD, label_patterns, part_of
from sentsift.corpus.text.normalise import trim

MAX_LABELS_OF_SEVERAL_WORDS = 20
"""In a corpus. More are likelier to be queries or titles, which are text too."""
FEWEST_LINES = 3
MIN_REGULAR_SHARE = 0.95
"""The other lines may have lost their label, or have a tab in their text."""
MAX_TITLE_LINES = 3
JUDGED_LINES = 1000

_SHORT = r"^(?:[^ ]{0,59}|(?:[^ ]{1,20} +){1,3}[^ ]{0,19})[^ .!?。！？]$|^$"
"""Up to four words that are no sentence."""
_LABEL_FIRST = r"^(?:(?P<label>[^\t]*)\t)?(?P<text>(?s:.)*)$"
_LABEL_LAST = r"^(?P<text>(?s:.)*?)(?:\t(?P<label>[^\t]*))?$"


class LabelledLines(Format):
    """The labels are known by being short, and by coming again and again, as ids do not.

    Only a file with tabs is recognised. With --format, another sign or a space may stand in their place.
    """

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        options = preview.reading.options
        is_named_table = preview.named is not None and preview.named.may_have_header
        if options.format is not None or options.no_header or not (preview.is_undecided or is_named_table):
            return False
        titles = list(takewhile(lambda line: "\t" not in line, preview.lines[:MAX_TITLE_LINES]))
        lines = preview.lines[len(titles) :]
        rows = _pairs(lines)
        if len(rows) < max(FEWEST_LINES, MIN_REGULAR_SHARE * len(lines)):
            return False
        if has_text_column(lines[0].split("\t"), preview.reading):
            return False
        first, last = zip(*rows, strict=True)
        return any(
            _are_labels(cells, texts) and (bool(preview.reading.labels) or _may_be_dropped(cells))
            for cells, texts in [(first, last), (last, first)]
        )

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        columns = Columns.fixed(["text", "label"], reading)
        batches = read_lines(stream, reading)
        first = next(batches, None)
        if first is None:
            return
        top_lines = trim(first[0][:JUDGED_LINES])
        pattern = (
            _tab_pattern(top_lines.to_pylist())
            or recurring_label_pattern(top_lines, may_be_first_word=True)
            or _LABEL_LAST
        )
        for lines, line_numbers in chain([first], batches):
            cells = _cells(lines, pattern, is_certain=reading.options.format is not None)
            yield columns.batch(cells, line_numbers)
            if reading.with_whole_lines:
                yield columns.batch(cells | {"text": lines}, line_numbers)


def _cells(lines: pa.Array, pattern: str, is_certain: bool) -> dict[str, pa.Array]:
    """The lines' texts and labels. Where the format is a guess, a cell that is too long for a label stays text."""
    lines = pc.replace_substring_regex(pc.utf8_trim(lines, " \n"), r"(\t[^\t]+)\t+$", r"\1")
    labels = part_of(lines, pattern, "label")
    is_labelled = pc.is_valid(labels)
    if not is_certain:
        is_labelled = pc.match_substring_regex(labels, _SHORT).fill_null(False)
    labels = pc.if_else(is_labelled, labels, None)
    texts = pc.if_else(is_labelled, part_of(lines, pattern, "text"), lines)
    is_quoted = pc.or_(pc.starts_with(labels, '"').fill_null(False), pc.match_substring(texts, '""'))
    return {"text": _unquoted(texts, is_quoted), "label": _unquoted(labels, is_quoted)}


def recurring_label_pattern(lines: pa.Array, may_be_first_word: bool = False) -> str | None:
    """One of the lines' `label_patterns` whose labels come again and again, if there is one."""
    patterns = label_patterns(lines)
    for pattern in [*patterns, FIRST_WORD] if may_be_first_word else patterns:
        labels, texts = (part_of(lines, pattern, group).drop_null().to_pylist() for group in ("label", "text"))
        if len(labels) >= FEWEST_LINES and _are_labels(labels, texts):
            return pattern
    return None


def _unquoted(cells: pa.Array, is_quoted: pa.Array) -> pa.Array:
    """Quotes are mostly just text here. But a CSV writer puts them round every cell, or round one that has some."""
    inner = pc.struct_field(pc.extract_regex(cells, r'^"(?P<inner>(?:[^"]|"")*)"$'), "inner")
    return pc.coalesce(pc.if_else(is_quoted, pc.replace_substring(inner, '""', '"'), None), cells)


def _pairs(lines: Sequence[str]) -> list[list[str]]:
    return [[cell.strip() for cell in line.strip().split("\t")] for line in lines if line.strip().count("\t") == 1]


def _are_labels(cells: Sequence[str], texts: Sequence[str]) -> bool:
    distinct = set(cells) - {""}
    are_short = all(re.match(_SHORT, cell) for cell in distinct)
    if len(distinct) == 1:  # A sorted file starts with one label alone. But so would any words that all lines end in.
        are_short = are_short and len(cells[0].split()) <= 2
    # If the first line's is the only one of its kind, that line may be a header.
    come_again = 0 < 2 * len(distinct) <= len(cells) + 1 and cells.count(cells[0]) > 1
    return are_short and come_again and len(distinct) < len(set(texts))


def _may_be_dropped(labels: Sequence[str]) -> bool:
    distinct = set(labels)
    return len(distinct) <= MAX_LABELS_OF_SEVERAL_WORDS or not any(" " in label for label in distinct)


def _tab_pattern(lines: Sequence[str]) -> str | None:
    """The labels are on the side that has fewer different cells, or else shorter ones."""
    rows = _pairs(lines)
    if not rows:
        return None

    def variety(side: int) -> tuple[int, int]:
        cells = [row[side] for row in rows]
        return len(set(cells)), sum(map(len, cells))

    return _LABEL_FIRST if variety(0) < variety(1) else _LABEL_LAST
