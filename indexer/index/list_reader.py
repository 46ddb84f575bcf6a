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
from sentsift.indexer.bank_files import SHARD_ADVICE, FileEntry, checked_path
from sentsift.indexer.index.blocks import BLOCK_ROWS
from sentsift.indexer.index.rotation import FaissIndex

NUMBER_BYTES = 8


class ListReader:
    """An `OpenIndex` that reads each list when it is first asked for. Threads may share one.

    Args:
        bank: The bank's folder.
        file: The shard's index file.
        empty: An index like the file's, but with no rows. The lists are read into it.
        sizes: (lists,) How many rows each list of the file has.
    """

    def __init__(self, bank: Path, file: FileEntry, empty: FaissIndex, sizes: Ints) -> None:
        self._bank = bank
        self._file = file
        self._index = empty
        self._index.ntotal = int(sizes.sum())
        self._sizes = sizes
        self._code_bytes = padded_sizes(sizes) * empty.code_size
        list_bytes = NUMBER_BYTES * (2 + sizes) + self._code_bytes
        self._starts = file.bytes - np.cumsum(list_bytes[::-1])[::-1]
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
        stored = self._index.invlists
        path = checked_path(self._bank, self._file)
        places = np.stack([lists, self._starts[lists], self._sizes[lists], self._code_bytes[lists]], axis=1)
        with path.open("rb") as file:
            for number, start, size, code_bytes in places.tolist():
                stored.resize(number, size)
                file.seek(start)
                for array in rows_in_list(stored, number, size), blocks_in_list(stored, number, code_bytes):
                    count = int.from_bytes(file.read(NUMBER_BYTES), "little")
                    if count != len(array) or file.readinto(array.data) != array.nbytes:
                        raise BankError(f"{path} does not have its lists where they were. {SHARD_ADVICE}")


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
