"""Text and tokens of any amount, in nameless temporary files."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import Ints, ranges
from sentsift.scratch import nameless_file

_SCHEMA = pa.schema({"text": pa.large_string()})


class SpooledTexts:
    """Batches of `text` that were read once, and can be gone through again and again, by one reader at a time."""

    def __init__(self, batches: Iterable[pa.Table]) -> None:
        self._file, self.rows = nameless_file(self), 0
        with pa.ipc.new_stream(self._file, _SCHEMA, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
            for batch in batches:
                writer.write_table(batch.select(["text"]).cast(_SCHEMA), max_chunksize=1 << 13)
                self.rows += len(batch)

    def __iter__(self) -> Iterator[pa.Table]:
        self._file.seek(0)
        return map(pa.table, pa.ipc.open_stream(self._file))


class RaggedRows:
    """Rows of whole numbers: first added, and then drawn at random. Empty rows are passed over."""

    def __init__(self) -> None:
        self._values, self._ends = nameless_file(self), nameless_file(self)
        self._ends.write(bytes(8))
        self.rows = self.size = 0

    def add(self, values: NDArray[Any], lengths: NDArray[Any]) -> None:
        ends = np.cumsum(lengths[lengths > 0], dtype=np.int64) + self.size
        self._values.write(values.astype(np.int32).data)
        self._ends.write(ends.data)
        self.rows, self.size = self.rows + len(ends), self.size + len(values)

    def lengths(self, rows: Ints) -> Ints:
        offsets = self._mapped[1]
        return np.asarray(offsets[rows + 1] - offsets[rows])

    def take(self, rows: Ints) -> tuple[NDArray[np.int32], Ints]:
        """Their values end to end, and their lengths."""
        (values, offsets), lengths = self._mapped, self.lengths(rows)
        return np.asarray(values[ranges(offsets[rows], lengths)]), lengths

    @cached_property
    def _mapped(self) -> tuple[NDArray[np.int32], Ints]:
        self._values.flush()
        self._ends.flush()
        return np.memmap(self._values, np.int32, "r"), np.memmap(self._ends, np.int64, "r")


Spooled = SpooledTexts  # BRIDGE
Ragged = RaggedRows  # BRIDGE
