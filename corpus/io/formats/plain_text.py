"""Plain text, with one record on each line."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.lines import read_lines
from sentsift.corpus.io.reading import Reading


class PlainText(Format):
    """Each line is a text, which keeps its line end."""

    suffixes = (".txt",)
    is_generic = True

    @classmethod
    def doubt(cls, preview: Preview) -> str | None:
        wants_labels = preview.reading.labels is True and preview.is_undecided
        if not wants_labels or not preview.lines or not all("\t" in line.strip() for line in preview.lines):
            return None
        return (
            f"Every line of {preview.reading.name} has a tab, and is read as one text. For a text and a label, pass "
            "--format labelled. For more columns, pass --no-header and their numbers. If all is well, --format text."
        )

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        if reading.all_fields:
            Columns.find(["text"], reading)  # raises the usual error for any column but the text
        columns = Columns.fixed(["text"], reading)
        for lines, line_numbers in read_lines(stream, reading):
            yield columns.batch({"text": lines}, line_numbers)
