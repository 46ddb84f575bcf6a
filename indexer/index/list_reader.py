"""Reading only some lists of a shard's index file, which FAISS itself can only read whole.

The file ends with the lists, one after the other. Each has its count of rows, their ids, its count of bytes, and its
blocks of codes. A count or an id takes eight bytes. So the lists' sizes say where each one lies.
"""

import threading
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Ints
from sentsift.errors import BankError
from sentsift.indexer.index.blocks import BLOCK_ROWS
from sentsift.indexer.index.rotation import FaissIndex
from sentsift.indexer.mapped import mapped, release_pages, request_pages

NUMBER_BYTES = 8


class ListReader:
    """An `OpenIndex` that reads each list when it is first asked for. Threads may share one.

    Args:
        path: The shard's index file, which has been checked.
        empty: An index like the file's, but with no rows. The lists are read into it.
        sizes: (lists,) How many rows each list of the file has.
    """

    def __init__(self, path: Path, empty: FaissIndex, sizes: Ints) -> None:
        self._path = path
        self._mapping = mapped(path)
        self._index = empty
        self._index.ntotal = int(sizes.sum())
        self._sizes = sizes
        list_bytes = NUMBER_BYTES * (2 + sizes) + padded_sizes(sizes) * empty.code_size
        self._stops = self._mapping.size - list_bytes.sum() + np.cumsum(list_bytes)
        self._starts = self._stops - list_bytes
        self._is_unread = sizes > 0
        self._lock = threading.Lock()

    def with_lists(self, lists: Ints | None) -> FaissIndex:
        # Another thread may be searching the index meanwhile, but only in lists that are already there.
        with self._lock:
            unread = np.flatnonzero(self._is_unread) if lists is None else lists[self._is_unread[lists]]
            if len(unread):
                self._read(unread)
                self._is_unread[unread] = False
        return self._index

    def _read(self, lists: Ints) -> None:
        content = np.frombuffer(self._mapping, np.uint8)
        starts = self._starts[lists].tolist()
        stops = self._stops[lists].tolist()
        for start, stop in zip(starts, stops, strict=True):
            request_pages(self._mapping.address + start, stop - start)

        stated_sizes = content[self._starts[lists, None] + np.arange(NUMBER_BYTES)].view("<i8").ravel()
        if not np.array_equal(stated_sizes, self._sizes[lists]):
            raise BankError(f"{self._path} has its lists in an unknown layout. Run reindex with --index ivf.")

        stored = self._index.invlists
        for number, size, start, stop in zip(lists.tolist(), stated_sizes.tolist(), starts, stops, strict=True):
            stored.resize(number, size)
            codes_start = start + NUMBER_BYTES * (2 + size)
            rows_in_list(stored, number, size)[:] = np.frombuffer(content, "<i8", size, start + NUMBER_BYTES)
            blocks_in_list(stored, number, stop - codes_start)[:] = content[codes_start:stop]
        release_pages(self._mapping.address, self._mapping.size)


def list_sizes(index: FaissIndex, lists: Ints) -> Ints:
    return np.fromiter(map(index.invlists.list_size, lists.tolist()), np.int64, len(lists))


def padded_sizes(sizes: Ints) -> Ints:
    """Each list is a whole number of blocks."""
    return np.asarray(sizes + -sizes % BLOCK_ROWS)


def rows_in_list(stored: Any, number: int, size: int) -> Ints:
    """A list's rows, by their positions in the shard. The array points into FAISS's memory."""
    rows: Ints = faiss.rev_swig_ptr(stored.get_ids(number), size)
    return rows


def blocks_in_list(stored: Any, number: int, code_bytes: int) -> NDArray[np.uint8]:
    """A list's blocks of codes. The array points into FAISS's memory."""
    blocks: NDArray[np.uint8] = faiss.rev_swig_ptr(stored.get_codes(number), code_bytes)
    return blocks
