"""Searching only some lists of a shard's index file, which FAISS itself can only read whole."""

import threading
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import NO_IDS, Floats, Ints, ranges
from sentsift.indexer.index import faiss_runtime
from sentsift.indexer.index.blocks import BLOCK_ROWS, padded_sizes
from sentsift.indexer.index.flat import blank_flat_index, blocks_of, search_flat
from sentsift.indexer.index.list_file import ListFile
from sentsift.indexer.index.protocol import Bitmap, IndexKind
from sentsift.indexer.index.quantizer import Codes
from sentsift.indexer.index.rotation import FaissIndex

COPIES_FOR_A_LOAD = 4
"""A list is loaded when it is wanted for this many times. Fewer copies cost less than loading it and holding it."""


class ListReader:
    """An `OpenIndex` that reads a list only when it is asked for. Threads may share one.

    At first, each query's lists are copied end to end into a flat index, which is scanned and dropped. Lists that
    several queries want, at once or in turn, are loaded into an inverted index and stay. The scores are the same.

    Args:
        kind: The bank's inverted index.
        file: The shard's index file.
        whole: What FAISS has read of that file, if it has.
    """

    def __init__(self, kind: IndexKind, file: ListFile, whole: FaissIndex | None = None) -> None:
        self._kind = kind
        self._file = file
        self._inverted = whole
        self._is_unloaded = file.sizes > 0 if whole is None else np.zeros(len(file.sizes), bool)
        self._times_wanted = np.zeros(len(file.sizes), np.int64)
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
        self._release_pages_if_loaded()
        return scores, rows

    def codes(self, rows: Ints, lists: Ints | None) -> Codes:
        # Even where the lists are loaded, since FAISS keeps each apart and the file is one array.
        codes = self._file.codes(rows, self._with_rows(lists))
        self._release_pages_if_loaded()
        return codes

    def _release_pages_if_loaded(self) -> None:
        """A budget has room for the file's pages or for the loaded lists, and not for both."""
        if self._inverted is not None:
            self._file.release_pages()

    def _with_rows(self, lists: Ints | None) -> Ints:
        """The distinct lists among these, which may be padded with -1, that have any rows. None stands for all."""
        sizes = self._file.sizes
        if lists is None:
            return np.flatnonzero(sizes)
        return np.flatnonzero(np.bincount(lists[lists >= 0], minlength=len(sizes)) * sizes)

    def _is_quicker_to_copy(self, probes: Ints) -> bool:
        """Count these lists as wanted, and say whether copying them would still have cost less than loading them."""
        # A copy's padding must be left out of its scan, which is slow without a selector.
        if not self._is_unloaded.any() or not faiss_runtime.fast_scan_takes_selectors():
            return False
        lists = self._with_rows(probes)
        with self._lock:
            np.add.at(self._times_wanted, probes[probes >= 0], 1)
            copies = self._times_wanted[lists].sum()
            loads = np.count_nonzero(self._is_unloaded[lists])
        return bool(copies < COPIES_FOR_A_LOAD * loads)

    def _search_one_query(self, query: Floats, depth: int, lists: Ints, allowed: Bitmap | None) -> tuple[Floats, Ints]:
        """Up to `depth` scores, falling, and their rows."""
        if not len(lists):
            return np.empty(0, np.float32), NO_IDS
        file = self._file
        file.request_pages(lists)
        sizes = file.sizes[lists]
        padded = padded_sizes(sizes)
        starts = np.cumsum(padded) - padded
        copy = blank_flat_index(self._kind.coder, int(padded.sum()))
        np.concatenate(file.blocks(lists), out=blocks_of(copy))

        is_offered = np.ones(copy.ntotal, bool)
        is_offered[ranges(starts + sizes, padded - sizes)] = False
        if allowed is not None:
            is_offered[is_offered] = np.unpackbits(allowed, bitorder="little")[np.concatenate(file.rows(lists))]
        offered = np.packbits(is_offered, bitorder="little")
        scores, places = search_flat(copy, query[None], min(depth, copy.ntotal), offered)

        found = places[places >= 0]
        list_of_block = np.repeat(np.arange(len(lists)), padded // BLOCK_ROWS)
        own_lists = list_of_block[found // BLOCK_ROWS]
        return scores[places >= 0], file.rows_at(lists[own_lists], found - starts[own_lists])

    def _loaded_with(self, lists: Ints) -> FaissIndex:
        # Another thread may be searching the index meanwhile, but only in lists that are already there.
        with self._lock:
            if self._inverted is None:
                self._inverted = self._kind.build(np.empty((0, self._kind.coder.code_bytes), np.uint8), NO_IDS)
                self._inverted.ntotal = int(self._file.sizes.sum())
            unloaded = lists[self._is_unloaded[lists]]
            if len(unloaded):
                self._load(self._inverted.invlists, unloaded)
                self._is_unloaded[unloaded] = False
            self._times_wanted[lists] = 0
            return self._inverted

    def _load(self, stored: Any, lists: Ints) -> None:
        file = self._file
        file.request_pages(lists)
        for number, rows, blocks in zip(lists.tolist(), file.rows(lists), file.blocks(lists), strict=True):
            stored.resize(number, len(rows))
            rows_in_list(stored, number, len(rows))[:] = rows
            blocks_in_list(stored, number, len(blocks))[:] = blocks
        file.release_pages()


def list_sizes(index: FaissIndex) -> Ints:
    return np.fromiter(map(index.invlists.list_size, range(index.nlist)), np.int64, index.nlist)


def rows_in_list(stored: Any, number: int, size: int) -> Ints:
    """A list's rows, by their positions in the shard. The array points into FAISS's memory."""
    rows: Ints = faiss.rev_swig_ptr(stored.get_ids(number), size)
    return rows


def blocks_in_list(stored: Any, number: int, code_bytes: int) -> NDArray[np.uint8]:
    """A list's blocks of codes. The array points into FAISS's memory."""
    blocks: NDArray[np.uint8] = faiss.rev_swig_ptr(stored.get_codes(number), code_bytes)
    return blocks
