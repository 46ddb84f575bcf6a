"""Parquet files."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.formats.base import Format
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.streams import seekable
from sentsift.corpus.io.tables import rows_per_batch, table_batches, table_columns

BUFFER_BYTES = 1 << 20
PROBE_ROWS = 64


class Parquet(Format):
    """Only the wanted columns are read."""

    suffixes = (".parquet",)
    signature = rb"PAR1\x15"
    is_binary = True

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        with seekable(stream) as handle:
            # Buffered reading keeps one huge row group out of memory.
            file = pq.ParquetFile(handle, buffer_size=BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True)
            columns = table_columns(file.schema_arrow, reading)
            batches = file.iter_batches(_batch_size(file, columns), columns=columns.names, use_threads=False)
            yield from table_batches(batches, columns)


def _batch_size(file: pq.ParquetFile, columns: Columns) -> int:
    """How many rows to read at a time."""
    stored_bytes = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    rows = rows_per_batch(file.metadata.num_rows, stored_bytes)
    # Repeated values take far more room once decoded than the file says, so a few rows are measured too.
    probe = next(file.iter_batches(PROBE_ROWS, columns=columns.names, use_threads=False), None)
    if probe is None:
        return rows
    return min(rows, rows_per_batch(len(probe), probe.nbytes))
