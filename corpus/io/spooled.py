"""Texts and tokens of any amount, in nameless temporary files."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import Ints, ranges
from sentsift.scratch import nameless_file

SPOOLED_BATCH_ROWS = 1 << 13


class SpooledTexts:
    """Columns of text that were read once, to be gone through again and again, by one reader at a time."""

    def __init__(self, batches: Iterable[pa.Table], columns: Sequence[str] = ("text",)) -> None:
        schema = pa.schema(dict.fromkeys(columns, pa.large_string()))
        self.rows = 0
        self._file = nameless_file(self)
        with pa.ipc.new_stream(self._file, schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
            for batch in batches:
                writer.write_table(batch.select(columns).cast(schema), max_chunksize=SPOOLED_BATCH_ROWS)
                self.rows += len(batch)

    def __iter__(self) -> Iterator[pa.Table]:
        self._file.seek(0)
        return map(pa.table, pa.ipc.open_stream(self._file))


class SpooledArrays:
    """Arrow arrays of any types, which are added and then gone through once. Use it in a `with` block."""

    def __init__(self, folder: Path) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self._count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, array: pa.Array) -> None:
        batch = pa.record_batch({"values": array})
        with pa.ipc.new_stream(self._file, batch.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as stream:
            stream.write_batch(batch)
        self._count += 1

    def __iter__(self) -> Iterator[pa.Array]:
        self._file.seek(0)
        for _ in range(self._count):
            yield pa.ipc.open_stream(self._file).read_all()["values"].combine_chunks()


class RaggedRows:
    """Rows of whole numbers, of any lengths, such as each text's tokens. Add them all before reading any.

    Attributes:
        rows: How many rows there are. An empty row is not kept, and gets no number.
        size: How many values they hold together.
    """

    def __init__(self) -> None:
        self.rows = 0
        self.size = 0
        self._value_file = nameless_file(self)
        # Row i is values[offsets[i] : offsets[i + 1]].
        self._offset_file = nameless_file(self)
        self._offset_file.write(np.int64(0).tobytes())

    def add(self, values: NDArray[Any], lengths: NDArray[Any]) -> None:
        """Add rows, given their values end to end and their lengths."""
        ends = self.size + np.cumsum(lengths[lengths > 0], dtype=np.int64)
        self._value_file.write(values.astype(np.int32).data)
        self._offset_file.write(ends.data)
        self.rows += len(ends)
        self.size += len(values)

    def lengths(self, rows: Ints) -> Ints:
        """The lengths of the rows with these numbers."""
        return np.asarray(self._offsets[rows + 1] - self._offsets[rows])

    def take(self, rows: Ints) -> tuple[NDArray[np.int32], Ints]:
        """The values of the rows with these numbers, end to end, and the rows' lengths."""
        lengths = self.lengths(rows)
        return np.asarray(self._values[ranges(self._offsets[rows], lengths)]), lengths

    @cached_property
    def _values(self) -> NDArray[np.int32]:
        self._value_file.flush()
        return np.memmap(self._value_file, np.int32, "r")

    @cached_property
    def _offsets(self) -> Ints:
        self._offset_file.flush()
        return np.memmap(self._offset_file, np.int64, "r")
