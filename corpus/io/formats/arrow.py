"""Arrow's own files."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from sentsift.corpus.io.formats.base import Format
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.streams import seekable
from sentsift.corpus.io.tables import table_batches, table_columns

FILE_MAGIC = b"ARROW1"


class Arrow(Format):
    """Both the file format, which is also called Feather, and the streaming format."""

    suffixes = (".arrow", ".feather")
    signature = rb"ARROW1\0|\xff\xff\xff\xff"
    is_binary = True

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        with seekable(stream) as handle:
            is_file_format = handle.read(len(FILE_MAGIC)) == FILE_MAGIC
            handle.seek(0)
            if is_file_format:
                reader = pa.ipc.open_file(handle)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                reader = pa.ipc.open_stream(handle)
                batches = reader
            columns = table_columns(reader.schema, reading)
            yield from table_batches(batches, columns)
