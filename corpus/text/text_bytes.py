"""The bytes of an Arrow array of texts as NumPy sees them, which tests them faster than a regular expression does."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import Ints, Mask, slices_by_weight

Bytes = NDArray[np.uint8]

_BATCH_BYTES = 1 << 18  # small enough for the processor's cache


def byte_batches(texts: pa.Array) -> Iterator[tuple[Ints, Bytes, Ints]]:
    """Yield the places of some texts, their bytes end to end, and where each starts among those.

    Empty texts are left out, since `reduceat` cannot take them. The array has the type `string`, and no nulls.
    """
    _, offset_buffer, data_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)[texts.offset :][: len(texts) + 1].astype(np.int64)
    sizes = np.diff(offsets)
    filled = np.flatnonzero(sizes)
    for batch in slices_by_weight(sizes[filled], _BATCH_BYTES):
        rows = filled[batch]
        start = offsets[rows[0]]
        stop = offsets[rows[-1] + 1]
        yield rows, np.frombuffer(data_buffer, np.uint8)[start:stop], offsets[rows] - start


def is_plain_ascii(texts: pa.Array) -> Mask:
    """Whether each of some trimmed texts is ASCII, with no byte below the space and no two spaces in a row."""
    is_plain = np.ones(len(texts), bool)
    for rows, data, starts in byte_batches(texts):
        is_odd = data.view(np.int8) < ord(" ")  # as signed numbers, the bytes beyond ASCII are negative
        is_space = data == ord(" ")
        is_odd[:-1] |= is_space[:-1] & is_space[1:]
        is_plain[rows] = ~np.logical_or.reduceat(is_odd, starts)
    return is_plain
