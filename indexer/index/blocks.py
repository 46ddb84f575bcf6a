"""FAISS's fast scan keeps codes in blocks of 32 rows. This takes rows out of such blocks.

For each four bits of a code, a block has 16 bytes. Each of those holds two rows, r in its low half and r + 16 in its
high half, with r in the order 0, 8, 1, 9 and so on.
"""

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Ints, slices
from sentsift.indexer.index.quantizer import CENTROID_BITS, Codes

BLOCK_ROWS = 32
HALF_BLOCK = BLOCK_ROWS // 2
ROWS_AT_ONCE = 2048
"""The codes of this many rows stay in the processor's cache."""

_ROWS = np.arange(BLOCK_ROWS)
_BYTE_OF_ROW = _ROWS % 8 * 2 + _ROWS % HALF_BLOCK // 8
_SHIFT_OF_ROW = (_ROWS // HALF_BLOCK * CENTROID_BITS).astype(np.uint16)


def padded_sizes(sizes: Ints | int) -> Ints:
    """For each count of rows, that of the whole blocks that they take."""
    return np.asarray(sizes + -sizes % BLOCK_ROWS)


def codes_at(blocks: NDArray[np.uint8], positions: Ints) -> Codes:
    """The plain codes of the rows at these positions in the blocks, which are (blocks, bytes of a block)."""
    code_bytes = blocks.shape[1] // BLOCK_ROWS
    by_block = blocks.reshape(len(blocks), 2 * code_bytes, HALF_BLOCK)
    assert np.may_share_memory(by_block, blocks), "a copy of overlapping blocks would be huge"
    codes = np.empty((len(positions), code_bytes), np.uint8)
    for part in slices(len(positions), ROWS_AT_ONCE):
        block, row = np.divmod(positions[part], BLOCK_ROWS)
        with_other_row = np.ascontiguousarray(by_block[block, :, _BYTE_OF_ROW[row]])
        # Each 16-bit number gets the two halves of one byte of the code, at its bits 0 and 8.
        halves = with_other_row.view("<u2") >> _SHIFT_OF_ROW[row, None] & 0x0F0F
        codes[part] = halves | halves >> CENTROID_BITS
    return codes
