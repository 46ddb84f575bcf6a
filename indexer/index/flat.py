"""The flat index: a shard's codes in the order of their ids, all of which every query scans."""

import faiss
import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import NO_IDS, Floats, Ints
from sentsift.indexer.index import faiss_runtime
from sentsift.indexer.index.blocks import BLOCK_ROWS
from sentsift.indexer.index.protocol import Bitmap, IndexKind, PackedCodes
from sentsift.indexer.index.quantizer import CENTROID_BITS, Coder, Codes
from sentsift.indexer.index.rotation import FaissIndex

QUERY_BLOCKS = 0x222
"""FAISS's notation for three blocks of two queries. Two fit AVX2's registers, where FAISS's default three do not."""


def flat_index(coder: Coder, codes: Codes) -> FaissIndex:
    plain = faiss.IndexPQ(coder.width, coder.subspaces, CENTROID_BITS, faiss.METRIC_INNER_PRODUCT)
    coder.install_codebook(plain)
    plain.add_sa_codes(codes)
    packed = faiss.IndexPQFastScan(plain)
    packed.qbs = QUERY_BLOCKS
    packed.orig_codes = None  # It points into the plain index, and only FAISS's reference scans read it.
    return packed


def blank_flat_index(coder: Coder, rows: int) -> FaissIndex:
    """An index with room for so many rows. The caller must fill its `blocks_of`."""
    index = flat_index(coder, np.empty((0, coder.code_bytes), np.uint8))
    index.ntotal = rows
    index.ntotal2 = rows + -rows % BLOCK_ROWS
    index.codes.resize(index.ntotal2 * coder.code_bytes)
    return index


def blocks_of(index: FaissIndex) -> NDArray[np.uint8]:
    """A flat index's blocks of codes. The array points into FAISS's memory, so the index must outlive it."""
    blocks: NDArray[np.uint8] = faiss.rev_swig_ptr(index.codes.data(), index.codes.size())
    return blocks


def search_flat(index: FaissIndex, rotated: Floats, depth: int, allowed: Bitmap | None) -> tuple[Floats, Ints]:
    """Search every allowed row of a flat index. The arguments are those of `IndexKind.search`."""
    if allowed is not None and not faiss_runtime.fast_scan_takes_selectors():
        return _search_a_copy(index, rotated, depth, allowed)
    selector = None if allowed is None else faiss.IDSelectorBitmap(allowed)
    parameters = None if selector is None else faiss.SearchParameters(sel=selector)
    scores, positions = index.search(rotated, depth, params=parameters)
    return scores, positions


class FlatIndex(IndexKind):
    def build(self, codes: Codes, list_numbers: Ints) -> FaissIndex:
        return flat_index(self.coder, codes)

    def search(
        self, index: FaissIndex, rotated: Floats, depth: int, probes: Ints | None, allowed: Bitmap | None
    ) -> tuple[Floats, Ints]:
        return search_flat(index, rotated, depth, allowed)

    def packed_codes(self, index: FaissIndex) -> PackedCodes:
        return PackedCodes(blocks_of(index), positions=slice(index.ntotal), list_numbers=NO_IDS)


def _search_a_copy(index: FaissIndex, rotated: Floats, depth: int, allowed: Bitmap) -> tuple[Floats, Ints]:
    """Search a copy of the index that has only the allowed rows. It is slower than a selector, with the same scores."""
    copy = faiss.clone_index(index)
    barred = ~allowed
    copy.remove_ids(faiss.IDSelectorBitmap(barred))
    scores, places = copy.search(rotated, depth)
    positions = np.flatnonzero(np.unpackbits(allowed, count=index.ntotal, bitorder="little"))
    return scores, np.where(places < 0, places, positions[places])
