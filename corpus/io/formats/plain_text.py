"""Plain text, with one record on each line."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format
from sentsift.corpus.io.lines import read_lines
from sentsift.corpus.io.reading import Reading


class PlainText(Format):
    """Each line is a text, which keeps its line end."""

    suffixes = (".txt",)
    is_generic = True

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        needs_columns = reading.fields or reading.all_fields or isinstance(reading.labels, str)
        if needs_columns:
            Columns.find(["text"], reading)  # raises the usual error for any column but the text
        for lines, line_numbers in read_lines(stream, reading):
            yield pa.table({"text": lines, "line": line_numbers})
