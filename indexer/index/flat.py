"""The flat index: a shard's codes in the order of their ids, all of which every query scans."""

from weakref import WeakValueDictionary

import faiss
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import Ints
from sentsift.errors import BankError
from sentsift.indexer.bank_files import FileEntry, path_to_search
from sentsift.indexer.index.blocks import padded_sizes
from sentsift.indexer.index.open_index import Layout, OpenIndex, Places
from sentsift.indexer.index.protocol import IndexKind
from sentsift.indexer.index.quantizer import CENTROID_BITS, Coder, Codes
from sentsift.indexer.index.rotation import FaissIndex
from sentsift.indexer.mapped import mapped

STRETCH_ROWS = 8192
"""The codes of this many rows stay in the processor's cache while query after query scans them."""
COUNT_BYTES = 8
QUERY_BLOCKS = 0x222
"""A file stores this for other programs that search it: three blocks of two queries, which suits AVX2's registers."""

_positions_by_length: WeakValueDictionary[int, Ints] = WeakValueDictionary()


def flat_index(coder: Coder, codes: Codes) -> FaissIndex:
    plain = faiss.IndexPQ(coder.width, coder.subspaces, CENTROID_BITS, faiss.METRIC_INNER_PRODUCT)
    coder.install_codebook(plain)
    plain.add_sa_codes(codes)
    packed = faiss.IndexPQFastScan(plain)
    packed.qbs = QUERY_BLOCKS
    packed.orig_codes = None  # It points into the plain index, and only FAISS's reference scans read it.
    return packed


def packed_blocks(coder: Coder, codes: Codes) -> NDArray[np.uint8]:
    """The blocks that a flat index of these codes has."""
    index = flat_index(coder, codes)
    blocks: NDArray[np.uint8] = faiss.rev_swig_ptr(index.codes.data(), index.codes.size())
    return blocks.copy()  # they were the index's own


class FlatIndex(IndexKind):
    def build(self, codes: Codes, list_numbers: Ints) -> FaissIndex:
        return flat_index(self.coder, codes)

    def open(self, file: FileEntry, rows: int) -> OpenIndex:
        """The file ends with a count of bytes, and so many bytes of blocks."""
        path = path_to_search(self.bank, file)
        mapping = mapped(path)
        block_bytes = int(padded_sizes(rows)) * self.coder.code_bytes
        header, blocks = mapping[:-block_bytes], mapping[-block_bytes:]
        if header[-COUNT_BYTES:].to_pybytes() != block_bytes.to_bytes(COUNT_BYTES, "little"):
            raise BankError(f"{path} has its codes in an unknown layout. Run reindex.")
        return FlatBlocks(self.coder, blocks, rows)


class FlatBlocks(OpenIndex):
    """The blocks of so many rows, in their order. Each stretch of them is searched as a list."""

    def __init__(self, coder: Coder, blocks: pa.Buffer, rows: int) -> None:
        first_rows = np.arange(0, rows, STRETCH_ROWS)
        sizes = np.minimum(STRETCH_ROWS, rows - first_rows)
        starts = first_rows * coder.code_bytes
        super().__init__(coder, blocks, Layout(sizes, starts, starts, _positions(rows), first_rows))

    def _find(self, rows: Ints, lists: Ints) -> Places:
        return Places(rows, *np.divmod(rows, STRETCH_ROWS))


def _positions(rows: int) -> Ints:
    """The numbers from 0 on, at least so many. Blocks have no ids, so all open ones of about one size share these."""
    length = 1 << rows.bit_length()
    positions = _positions_by_length.get(length)
    if positions is None:
        positions = _positions_by_length[length] = np.arange(length, dtype=np.int64)
    return positions
