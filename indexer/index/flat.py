"""The flat index: a shard's codes in the order of their ids, all of which every query scans."""

from functools import cache
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Ints
from sentsift.errors import BankError
from sentsift.indexer.bank_files import FileEntry, path_to_search
from sentsift.indexer.index.blocks import BLOCK_ROWS
from sentsift.indexer.index.open_index import Layout, OpenIndex
from sentsift.indexer.index.protocol import IndexKind
from sentsift.indexer.index.quantizer import CENTROID_BITS, Coder, Codes
from sentsift.indexer.index.rotation import FaissIndex
from sentsift.indexer.mapped import mapped

STRETCH_ROWS = 8192
"""The codes of this many rows stay in the processor's cache while query after query scans them."""
COUNT_BYTES = 8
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


class FlatIndex(IndexKind):
    def build(self, codes: Codes, list_numbers: Ints) -> FaissIndex:
        return flat_index(self.coder, codes)

    def open(self, file: FileEntry, rows: int) -> OpenIndex:
        return FlatFile(self.coder, path_to_search(self.bank, file), rows)


class FlatFile(OpenIndex):
    """The file ends with a count of bytes, and so many bytes of blocks. Each stretch of them is searched as a list."""

    def __init__(self, coder: Coder, path: Path, rows: int) -> None:
        mapping = mapped(path)
        block_bytes = (rows + -rows % BLOCK_ROWS) * coder.code_bytes
        header_bytes = mapping.size - block_bytes
        if mapping[:header_bytes][-COUNT_BYTES:].to_pybytes() != block_bytes.to_bytes(COUNT_BYTES, "little"):
            raise BankError(f"{path} has its codes in an unknown layout. Run reindex.")
        first_rows = np.arange(0, rows, STRETCH_ROWS)
        sizes = np.minimum(STRETCH_ROWS, rows - first_rows)
        starts = header_bytes + first_rows * coder.code_bytes
        super().__init__(coder, mapping, Layout(sizes, starts, starts, _positions(rows.bit_length()), first_rows))

    def _find(self, rows: Ints, lists: Ints) -> tuple[Ints, Ints, Ints]:
        return rows, *np.divmod(rows, STRETCH_ROWS)


@cache
def _positions(bits: int) -> Ints:
    """The file has no ids, so all shards of about one size share these."""
    return np.arange(1 << bits, dtype=np.int64)
