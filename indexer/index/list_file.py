"""Where the lists lie in the file of an inverted index.

The file ends with the lists, one after the other. Each has its count of rows, their ids, its count of bytes, and its
blocks of codes. A count or an id takes eight bytes. So the lists' sizes say where each one lies.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa

from sentsift.arrays import Ints
from sentsift.errors import BankError
from sentsift.indexer.index.blocks import padded_sizes
from sentsift.indexer.index.open_index import Layout, OpenIndex, Places
from sentsift.indexer.index.quantizer import Coder
from sentsift.indexer.index.rotation import read_inner_index
from sentsift.indexer.mapped import mapped, release_pages
from sentsift.indexer.receipts import Receipt

NUMBER_BYTES = 8


class ListFile(OpenIndex):
    """A file is read whole once, which shows where its lists are. A receipt then keeps their sizes."""

    def __init__(self, coder: Coder, path: Path, checksum: str) -> None:
        receipt = Receipt(path, checksum, "lists")
        mapping = mapped(path)  # first, since a purge may delete the file while it is read
        if kept_sizes := receipt.read():
            layout = _layout(mapping, np.frombuffer(kept_sizes, np.int64), coder.code_bytes)
        else:
            layout = _layout(mapping, _read_sizes(path), coder.code_bytes)
            stored_counts = layout.ids[layout.id_starts - 1]
            if not np.array_equal(stored_counts, layout.sizes):
                raise BankError(f"{path} has its lists in an unknown layout. Run reindex with --index ivf.")
            release_pages(mapping.address, mapping.size)
            receipt.keep(layout.sizes.tobytes())
        super().__init__(coder, mapping, layout)

    def _find(self, rows: Ints, lists: Ints) -> Places:
        is_wanted = np.zeros(self._layout.sizes.sum(), bool)
        is_wanted[rows] = True
        listed_rows = self._rows_in(lists)
        found = np.flatnonzero(is_wanted.take(listed_rows))
        assert len(found) == len(rows), "the rows must be in the lists"

        sizes = self._layout.sizes[lists]
        stops = np.cumsum(sizes)
        own_lists = np.searchsorted(stops, found, "right")
        return Places(listed_rows[found], lists[own_lists], found - (stops - sizes)[own_lists])


def _read_sizes(path: Path) -> Ints:
    index = read_inner_index(path)
    return np.fromiter(map(index.invlists.list_size, range(index.nlist)), np.int64, index.nlist)


def _layout(mapping: pa.Buffer, sizes: Ints, code_bytes: int) -> Layout:
    block_bytes = padded_sizes(sizes) * code_bytes
    list_bytes = NUMBER_BYTES * (2 + sizes) + block_bytes
    header_bytes = mapping.size - list_bytes.sum()
    stops = header_bytes + np.cumsum(list_bytes)
    starts = stops - list_bytes
    numbers = np.frombuffer(mapping, "<i8", offset=header_bytes)
    return Layout(sizes, starts, stops - block_bytes, numbers, id_starts=(starts - header_bytes) // NUMBER_BYTES + 1)
