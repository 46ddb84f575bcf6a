"""Plain text, with one record on each line."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.formats.labelled_lines import recurring_label_pattern
from sentsift.corpus.io.lines import read_lines
from sentsift.corpus.io.reading import Reading


class PlainText(Format):
    """Each line is a text, which keeps its line end."""

    suffixes = (".txt",)
    is_generic = True

    @classmethod
    def doubt(cls, preview: Preview) -> str | None:
        if preview.reading.labels is not True or not preview.is_undecided:
            return None
        lines = [line.strip() for line in preview.lines]
        if 2 * sum("\t" in line for line in lines) > len(lines):
            sign = "have a tab"
        elif recurring_label_pattern(pa.array(lines, pa.string())):
            sign = "start or end with what may be a label"
        else:
            return None
        return (
            f"The lines of {preview.reading.name} {sign}, and each is read as one text. For a text and a label, pass "
            "--format labelled. For more columns, pass --no-header and their numbers. If all is well, --format text."
        )

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        if reading.all_fields:
            Columns.find(["text"], reading)  # raises the usual error for any column but the text
        columns = Columns.fixed(["text"], reading)
        for lines, line_numbers in read_lines(stream, reading):
            yield columns.batch({"text": lines}, line_numbers)
