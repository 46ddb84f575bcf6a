"""Where the lists lie in the file of an inverted index.

The file ends with the lists, one after the other. Each has its count of rows, their ids, its count of bytes, and its
blocks of codes. A count or an id takes eight bytes. So the lists' sizes say where each one lies.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sentsift.arrays import Ints
from sentsift.errors import BankError
from sentsift.indexer.index.blocks import BLOCK_ROWS, codes_at, padded_sizes
from sentsift.indexer.index.quantizer import Codes
from sentsift.indexer.mapped import release_pages, request_pages

NUMBER_BYTES = 8


class ListFile:
    """A shard's index file, which has been checked, mapped into memory.

    Wherever they are passed, `lists` are list numbers.

    Attributes:
        sizes: (lists,) How many rows each list has.
    """

    def __init__(self, path: Path, mapping: pa.Buffer, sizes: Ints, code_bytes: int) -> None:
        self.sizes = sizes
        self._path = path
        self._code_bytes = code_bytes
        self._mapping = mapping
        block_bytes = padded_sizes(sizes) * code_bytes
        list_bytes = NUMBER_BYTES * (2 + sizes) + block_bytes
        self._content = np.frombuffer(self._mapping, np.uint8)[-list_bytes.sum() :]
        self._numbers = self._content.view("<i8")
        self._stops = np.cumsum(list_bytes)
        self._starts = self._stops - list_bytes
        self._block_starts = self._stops - block_bytes
        self._first_ids = self._starts // NUMBER_BYTES + 1
        """Where each list's ids start in `_numbers`."""

    def rows(self, lists: Ints) -> list[Ints]:
        """Each list's rows, by their positions in the shard. The arrays point into the file."""
        self._check_layout(lists)
        bounds = zip(self._first_ids[lists].tolist(), self.sizes[lists].tolist(), strict=True)
        return [self._numbers[start : start + size] for start, size in bounds]

    def blocks(self, lists: Ints) -> list[NDArray[np.uint8]]:
        """Each list's blocks of codes. The arrays point into the file."""
        self._check_layout(lists)
        bounds = zip(self._block_starts[lists].tolist(), self._stops[lists].tolist(), strict=True)
        return [self._content[start:stop] for start, stop in bounds]

    def rows_at(self, lists: Ints, places: Ints) -> Ints:
        """For each pair of a list and a place in it, the row that is there."""
        return np.asarray(self._numbers[self._first_ids[lists] + places])

    def codes(self, rows: Ints, lists: Ints) -> Codes:
        """The plain codes of these distinct rows, all of which are in these lists."""
        is_wanted = np.zeros(self.sizes.sum(), bool)
        is_wanted[rows] = True
        listed_rows = np.concatenate(self.rows(lists))
        found = np.flatnonzero(is_wanted.take(listed_rows))
        assert len(found) == len(rows), "the rows must be in the lists"

        stops = np.cumsum(self.sizes[lists])
        own_lists = np.searchsorted(stops, found, "right")
        own_blocks, places = np.divmod(found - (stops - self.sizes[lists])[own_lists], BLOCK_ROWS)
        # In this view a block starts at every byte, so a block's number is where it lies.
        block_bytes = BLOCK_ROWS * self._code_bytes
        blocks = sliding_window_view(self._content, block_bytes)
        block_offsets = self._block_starts[lists[own_lists]] + own_blocks * block_bytes

        codes = codes_at(blocks, block_offsets * BLOCK_ROWS + places)
        by_row = np.argsort(listed_rows[found])
        return codes[by_row[np.searchsorted(listed_rows[found][by_row], rows)]]

    def request_pages(self, lists: Ints) -> None:
        """Start reading these lists from disk, and no others."""
        address = self._content.ctypes.data
        for start, stop in zip(self._starts[lists].tolist(), self._stops[lists].tolist(), strict=True):
            request_pages(address + start, stop - start)

    def release_pages(self) -> None:
        release_pages(self._mapping.address, self._mapping.size)

    def _check_layout(self, lists: Ints) -> None:
        if not np.array_equal(self._numbers[self._first_ids[lists] - 1], self.sizes[lists]):
            raise BankError(f"{self._path} has its lists in an unknown layout. Run reindex with --index ivf.")
