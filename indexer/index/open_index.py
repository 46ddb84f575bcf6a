"""One shard's index file, mapped into memory and searched where it lies. Only the lists that are wanted are read."""

import mmap
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import faiss
import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sentsift.arrays import Floats, Ints, ranges
from sentsift.indexer.index.blocks import BLOCK_ROWS, codes_at, padded_sizes
from sentsift.indexer.index.list_scan import ID_BYTES, index_over, search_above, search_lists
from sentsift.indexer.index.quantizer import Coder, Codes
from sentsift.indexer.mapped import request_pages

Bitmap = NDArray[np.uint8]
"""A bit for each row of a shard, the first row in the lowest bit, as FAISS's selectors take it."""

RANKING_COST = 8
"""FAISS takes about so many times as long to rank a row among the best as to give it in no order."""


class Layout(NamedTuple):
    """Where a shard's lists lie. Each array but `ids` has a number for each list."""

    sizes: Ints
    """How many rows it has."""
    starts: Ints
    """The first byte of the file that belongs to it."""
    block_starts: Ints
    """The byte at which its blocks of codes start. They end the list."""
    ids: Ints
    """Has each list's rows side by side, by their positions in the shard. It may have other numbers between them."""
    id_starts: Ints
    """Where its rows start in `ids`."""


class Places(NamedTuple):
    """Where some rows' codes are. They come in the order of the file, since it takes a whole block to read one."""

    rows: Ints
    lists: Ints
    places_in_lists: Ints


class PackedCodes(NamedTuple):
    """A shard's codes as FAISS's fast scan packs them: in blocks of 32 rows, with padding."""

    blocks: NDArray[np.uint8]
    positions: Ints
    """Where each of the shard's rows is, once the blocks have been unpacked."""
    list_numbers: Ints
    """The list that each of the shard's rows is in."""


class OpenIndex(ABC):
    """Each kind of index says how its file divides into lists. Threads may share one.

    In its public methods, `lists` are distinct list numbers, or None for all. Rows are positions in the shard.
    """

    def __init__(self, coder: Coder, mapping: pa.Buffer, layout: Layout) -> None:
        self._code_bytes = coder.code_bytes
        # The index only points into these two, so they must live as long as it does.
        self._content = np.frombuffer(mapping, np.uint8)
        self._layout = layout
        self._stops = layout.block_starts + padded_sizes(layout.sizes) * coder.code_bytes
        self._all_lists = np.flatnonzero(layout.sizes)
        self._is_unread = layout.sizes > 0
        id_addresses = layout.ids.ctypes.data + ID_BYTES * layout.id_starts
        self._index = index_over(coder, layout.sizes, mapping.address + layout.block_starts, id_addresses)

    def load(self) -> None:
        """Read all of the file now, and not as it is needed."""
        self._start_reading(self._all_lists)
        self._content[:: mmap.PAGESIZE].max()  # touches each page

    def search(self, rotated: Floats, depth: int, probes: Ints | None, allowed: Bitmap | None) -> tuple[Floats, Ints]:
        """Find the best rows of several queries, which share the reading of each list.

        Args:
            rotated: The queries, as (queries, width).
            depth: How many rows each query gets.
            probes: The lists that each of these queries reads, padded with -1, or None to read every code.
            allowed: The rows that may be returned, or None for all.

        Returns:
            The scores, falling, and their rows. Both are (queries, depth). Where a query's lists have too few rows,
            the remaining scores are minus infinity.
        """
        if probes is None:
            probes = np.tile(self._all_lists, (len(rotated), 1))
        self._start_reading(probes[probes >= 0])
        return search_lists(self._index, rotated, depth, probes, _selector(allowed))

    def search_one(
        self, query: Floats, depth: int, floor: float, lists: Ints | None, allowed: Bitmap | None
    ) -> tuple[Floats, Ints]:
        """Scores and rows in no order, among them all of one query's `depth` best that score above the floor.

        The floor is a score that this query has given, or minus infinity.
        """
        lists = self._all_lists if lists is None else lists
        self._start_reading(lists)
        if floor == -np.inf and RANKING_COST * depth < self._layout.sizes[lists].sum():
            scores, rows = search_lists(self._index, query[None], depth, lists[None], _selector(allowed))
            return scores[0], rows[0]
        return search_above(self._index, query, floor, lists, _selector(allowed))

    def codes(self, rows: Ints, lists: Ints | None) -> Codes:
        """The plain codes of these distinct rows, which are all in these lists, by ascending row."""
        lists = self._all_lists if lists is None else lists
        self._start_reading(lists)
        found = self._find(rows, lists)
        own_blocks, places = np.divmod(found.places_in_lists, BLOCK_ROWS)
        # In this view a block starts at every byte, so a block's number is where it lies.
        block_bytes = BLOCK_ROWS * self._code_bytes
        blocks = sliding_window_view(self._content, block_bytes)
        block_starts = self._layout.block_starts[found.lists] + own_blocks * block_bytes
        return codes_at(blocks, block_starts * BLOCK_ROWS + places).take(np.argsort(found.rows), axis=0)

    def packed(self) -> PackedCodes:
        """A copy of all the codes, for a scanner that does not use FAISS."""
        lists = self._all_lists
        self._start_reading(lists)
        sizes = self._layout.sizes[lists]
        padded = padded_sizes(sizes)
        rows = self._rows_in(lists)
        positions = np.empty(len(rows), np.int64)
        positions[rows] = ranges(np.cumsum(padded) - padded, sizes)
        list_numbers = np.empty(len(rows), np.int64)
        list_numbers[rows] = np.repeat(lists, sizes)
        blocks = _joined(self._content, self._layout.block_starts[lists], self._stops[lists])
        return PackedCodes(blocks, positions, list_numbers)

    @abstractmethod
    def _find(self, rows: Ints, lists: Ints) -> Places:
        """Where these rows are in these lists."""

    def _rows_in(self, lists: Ints) -> Ints:
        starts = self._layout.id_starts[lists]
        return _joined(self._layout.ids, starts, starts + self._layout.sizes[lists])

    def _start_reading(self, lists: Ints) -> None:
        """Have these lists read from disk, and no others. They may repeat."""
        unread = lists[self._is_unread[lists]]
        if not len(unread):
            return
        self._is_unread[unread] = False
        unread = np.unique(unread)
        address = self._content.ctypes.data
        for start, stop in zip(self._layout.starts[unread].tolist(), self._stops[unread].tolist(), strict=True):
            request_pages(address + start, stop - start)


def _selector(allowed: Bitmap | None) -> Any:
    return None if allowed is None else faiss.IDSelectorBitmap(allowed)


def _joined(values: NDArray[Any], starts: Ints, stops: Ints) -> NDArray[Any]:
    return np.concatenate([values[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)])
