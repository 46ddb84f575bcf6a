"""fastText's format: a text on each line, with words such as __label__good before or after it."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.header import is_usual_header
from sentsift.corpus.io.lines import read_lines
from sentsift.corpus.io.reading import SEVERAL_LABELS, Reading
from sentsift.corpus.text.normalise import trim

PREFIX = "__label__"

# fastText's own scripts write "__label__2 , the text", and some people "__label__2,the text".
_LABEL = rf"(?:^|[\pZ\t]){PREFIX}(?P<label>[^\pZ\t]*[^\pZ\t,])(?: ?,)?"
_LABEL_AND_COMMA = rf"^({PREFIX}[^\pZ\t,]+),"
_QUOTED = rf'^(?P<label>{PREFIX}[^\pZ\t,]+,)?"(?P<quoted>(?:[^"]|"")*)"$'


class FastText(Format):
    suffixes = (".ft",)

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        """A few lines may lack a label. Such files are also named .csv or .tsv, and then they have no header."""
        options = preview.reading.options
        if options.format is not None or options.no_header or not preview.lines:
            return False
        if is_usual_header(re.split(r"[\t,;]", preview.lines[0])) and PREFIX not in preview.lines[0]:
            return False
        is_labelled = [_has_label_at_an_end(line) for line in preview.lines]
        return (is_labelled[0] or preview.is_undecided) and 2 * sum(is_labelled) > len(is_labelled)

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        columns = Columns.fixed(["text", "label"], reading)
        for lines, line_numbers in read_lines(stream, reading):
            whole_lines = lines
            lines = pc.replace_substring_regex(_unquoted(trim(lines)), _LABEL_AND_COMMA, r"\1 ")
            labels = pc.struct_field(pc.extract_regex(lines, _LABEL), "label")
            has_several = pc.greater(pc.count_substring_regex(lines, _LABEL), 1)
            if columns.label:
                reading.unlabelled[SEVERAL_LABELS] += pc.sum(has_several, min_count=0).as_py()
            texts = trim(pc.replace_substring_regex(lines, _LABEL, ""))
            cells = {"text": texts, "label": pc.if_else(has_several, None, labels)}
            yield columns.batch(cells, line_numbers)
            if reading.with_whole_lines:
                yield columns.batch(cells | {"text": whole_lines}, line_numbers)


def _unquoted(lines: pa.Array) -> pa.Array:
    """Undo what a CSV writer does to a line, or to the text after a label's comma."""
    parts = pc.extract_regex(lines, _QUOTED)
    label, quoted = (pc.struct_field(parts, name) for name in ("label", "quoted"))
    is_writers = pc.or_(pc.not_equal(label, ""), pc.match_substring(quoted, PREFIX))
    unquoted = pc.binary_join_element_wise(label, pc.replace_substring(quoted, '""', '"'), "")
    return pc.if_else(is_writers.fill_null(False), unquoted, lines)


def _has_label_at_an_end(line: str) -> bool:
    words = line.strip('"').split() or [""]
    return words[0].startswith(PREFIX) or (words[-1].startswith(PREFIX) and not line.startswith(("{", "[")))
