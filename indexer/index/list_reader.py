"""Searching only some lists of a shard's index file, which FAISS itself can only read whole.

The file ends with the lists, one after the other. Each has its count of rows, their ids, its count of bytes, and its
blocks of codes. A count or an id takes eight bytes. So the lists' sizes say where each one lies.
"""

import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import NO_IDS, Floats, Ints, ranges
from sentsift.errors import BankError
from sentsift.indexer.index import faiss_runtime
from sentsift.indexer.index.blocks import BLOCK_ROWS, codes_at
from sentsift.indexer.index.flat import blank_flat_index, blocks_of, search_flat
from sentsift.indexer.index.protocol import Bitmap, IndexKind
from sentsift.indexer.index.quantizer import Codes
from sentsift.indexer.index.rotation import FaissIndex
from sentsift.indexer.mapped import mapped, release_pages, request_pages

NUMBER_BYTES = 8
COPIES_FOR_A_LOAD = 4
"""Loading a list into FAISS's inverted index takes as long as about this many passing copies of it."""


class ListReader:
    """An `OpenIndex` that reads a list only when it is asked for. Threads may share one.

    At first, each query's lists are copied end to end into a flat index, which is scanned and dropped. Lists that
    several queries want, at once or in turn, are loaded into an inverted index and stay. The scores are the same.

    Args:
        kind: The bank's inverted index.
        path: The shard's index file, which has been checked.
        sizes: (lists,) How many rows each list of the file has.
    """

    def __init__(self, kind: IndexKind, path: Path, sizes: Ints) -> None:
        self._kind = kind
        self._path = path
        self._mapping = mapped(path)
        self._content = np.frombuffer(self._mapping, np.uint8)
        self._sizes = sizes
        self._rows = int(sizes.sum())
        block_bytes = padded_sizes(sizes) * kind.coder.code_bytes
        list_bytes = NUMBER_BYTES * (2 + sizes) + block_bytes
        self._stops = self._mapping.size - list_bytes.sum() + np.cumsum(list_bytes)
        self._starts = self._stops - list_bytes
        self._block_starts = self._stops - block_bytes
        self._is_unloaded = sizes > 0
        self._times_wanted = np.zeros(len(sizes), np.int64)
        self._lock = threading.Lock()

    def load(self) -> None:
        self._loaded_with(self._with_rows(None))

    def search(self, rotated: Floats, depth: int, probes: Ints | None, allowed: Bitmap | None) -> tuple[Floats, Ints]:
        if probes is None or not self._is_quicker_to_copy(probes):
            return self._kind.search(self._loaded_with(self._with_rows(probes)), rotated, depth, probes, allowed)

        scores = np.full((len(rotated), depth), -np.inf, np.float32)
        rows = np.full((len(rotated), depth), -1)
        for query, own_probes in enumerate(probes):
            own_scores, own_rows = self._search_one_query(rotated[query], depth, self._with_rows(own_probes), allowed)
            scores[query, : len(own_rows)] = own_scores
            rows[query, : len(own_rows)] = own_rows
        return scores, rows

    def codes(self, rows: Ints, lists: Ints | None) -> Codes:
        lists = self._with_rows(lists)
        if not self._is_unloaded[lists].any():
            return self._kind.codes(self._inverted, rows, lists)
        index, places, listed_rows = self._copy_of(lists)
        place_of_row = np.full(self._rows, -1)
        place_of_row[listed_rows] = places
        wanted_places = place_of_row[rows]
        assert (wanted_places >= 0).all(), "the rows must be in the lists"
        return codes_at(blocks_of(index), wanted_places, self._kind.coder.code_bytes)

    def _with_rows(self, lists: Ints | None) -> Ints:
        """The distinct lists among these, which may be padded with -1, that have any rows. None stands for all."""
        if lists is None:
            return np.flatnonzero(self._sizes)
        return np.flatnonzero(np.bincount(lists[lists >= 0], minlength=len(self._sizes)) * self._sizes)

    def _is_quicker_to_copy(self, probes: Ints) -> bool:
        """Count these lists as wanted, and say whether copying them would still have cost less than loading them."""
        lists = self._with_rows(probes)
        with self._lock:
            np.add.at(self._times_wanted, probes[probes >= 0], 1)
            copies = self._times_wanted[lists].sum()
            loads = np.count_nonzero(self._is_unloaded[lists])
        # A copy's padding must be left out of its scan, which is slow without a selector.
        return bool(copies < COPIES_FOR_A_LOAD * loads) and faiss_runtime.fast_scan_takes_selectors()

    def _search_one_query(self, query: Floats, depth: int, lists: Ints, allowed: Bitmap | None) -> tuple[Floats, Ints]:
        """Up to `depth` scores, falling, and their rows."""
        if not len(lists):
            return np.empty(0, np.float32), NO_IDS
        index, places, rows = self._copy_of(lists)
        is_offered = np.zeros(index.ntotal, bool)
        is_offered[places] = True if allowed is None else np.unpackbits(allowed, bitorder="little")[rows]
        offered = np.packbits(is_offered, bitorder="little")
        scores, found = search_flat(index, query[None], min(depth, len(rows)), offered)
        row_at_place = np.empty(index.ntotal, np.int64)
        row_at_place[places] = rows
        return scores[found >= 0], row_at_place[found[found >= 0]]

    def _copy_of(self, lists: Ints) -> tuple[FaissIndex, Ints, Ints]:
        """A flat index of these lists' blocks, the places in it that are no padding, and the rows at those places."""
        sizes = self._sizes[lists]
        padded = padded_sizes(sizes)
        index = blank_flat_index(self._kind.coder, int(padded.sum()))
        row_bytes, blocks = self._parts_of(lists)
        np.concatenate(blocks, out=blocks_of(index))
        rows = np.concatenate(row_bytes).view("<i8")
        release_pages(self._mapping.address, self._mapping.size)
        return index, ranges(np.cumsum(padded) - padded, sizes), rows

    def _loaded_with(self, lists: Ints) -> FaissIndex:
        # Another thread may be searching the index meanwhile, but only in lists that are already there.
        with self._lock:
            stored = self._inverted.invlists
            unloaded = lists[self._is_unloaded[lists]]
            if len(unloaded):
                for number, row_bytes, blocks in zip(unloaded.tolist(), *self._parts_of(unloaded), strict=True):
                    rows = row_bytes.view("<i8")
                    stored.resize(number, len(rows))
                    rows_in_list(stored, number, len(rows))[:] = rows
                    blocks_in_list(stored, number, len(blocks))[:] = blocks
                release_pages(self._mapping.address, self._mapping.size)
                self._is_unloaded[unloaded] = False
        return self._inverted

    def _parts_of(self, lists: Ints) -> tuple[list[NDArray[np.uint8]], list[NDArray[np.uint8]]]:
        """The bytes of each list's rows, and those of its blocks. They point into the file."""
        starts = self._starts[lists].tolist()
        block_starts = self._block_starts[lists].tolist()
        stops = self._stops[lists].tolist()
        for start, stop in zip(starts, stops, strict=True):
            request_pages(self._mapping.address + start, stop - start)

        content = self._content
        stated_sizes = content[self._starts[lists, None] + np.arange(NUMBER_BYTES)].view("<i8").ravel()
        if not np.array_equal(stated_sizes, self._sizes[lists]):
            raise BankError(f"{self._path} has its lists in an unknown layout. Run reindex with --index ivf.")

        row_bounds = zip(starts, block_starts, strict=True)
        row_bytes = [content[start + NUMBER_BYTES : stop - NUMBER_BYTES] for start, stop in row_bounds]
        return row_bytes, [content[start:stop] for start, stop in zip(block_starts, stops, strict=True)]

    @cached_property
    def _inverted(self) -> FaissIndex:
        """An index like the file's, whose lists are empty until they are loaded."""
        index = self._kind.build(np.empty((0, self._kind.coder.code_bytes), np.uint8), NO_IDS)
        index.ntotal = self._rows
        return index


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
