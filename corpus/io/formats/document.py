"""A whole file as one text."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.lines import joined_bytes, read_lines
from sentsift.corpus.io.reading import MAX_RECORD_BYTES, Reading


class Document(Format):
    """This is how the files in a folder for each class are read, unless their suffix names a table."""

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        return preview.reading.folder_label is not None and preview.is_undecided

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        columns = Columns.fixed(["text"], reading)
        content = bytearray()
        for lines, _ in read_lines(stream, reading):
            content += joined_bytes(lines)
            if len(content) > MAX_RECORD_BYTES:
                reading.oversized(1)
                return
        yield columns.batch({"text": [content.decode()]}, np.array([1]))
