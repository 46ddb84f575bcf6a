"""Names for the kinds of NumPy array in use, and the few operations on them that NumPy lacks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]

NO_IDS: Ints = np.empty(0, np.int64)
NO_HASHES: Hashes = np.empty(0, np.uint64)


def slices(count: int, size: int) -> Iterator[slice]:
    """Cut `range(count)` into pieces of at most `size`."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def slices_by_weight(weights: Ints, size: int) -> list[slice]:
    """Cut items into runs that each weigh about `size`, or more where one item does."""
    starts = np.flatnonzero(run_starts((np.cumsum(weights) - weights) // size)).tolist()
    return list(map(slice, starts, [*starts[1:], len(weights)]))


def narrowed(numbers: Ints) -> Ints:
    """Ids or positions in half the memory, if they fit. They are for looking things up, and not for arithmetic."""
    return numbers.astype(np.int32 if numbers.max(initial=0) < 1 << 31 else np.int64, copy=False)


def run_starts(values: NDArray[Any]) -> Mask:
    """Where a run of equal values starts."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def first_positions(values: Ints) -> Ints:
    """The position at which each distinct value first appears, in order."""
    order = np.argsort(values)
    return np.sort(np.minimum.reduceat(order, np.flatnonzero(run_starts(values[order]))))


def best_first(ids: Ints, scores: Floats) -> Ints:
    """The order of falling score, and of rising id among equals. Four times as fast as `lexsort`."""
    by_id = np.argsort(ids)
    keys = np.left_shift(descending_keys(scores[by_id]), 32, dtype=np.int64)
    keys |= np.arange(len(ids), dtype=np.uint32)
    keys.sort()
    keys &= 0xFFFFFFFF
    return by_id.take(keys)


def descending_keys(scores: Floats) -> NDArray[np.int32]:
    """Whole numbers that rise as the scores, in single precision, fall."""
    bits = (scores + np.float32(0)).astype(np.float32, copy=False).view(np.int32)
    return np.where(bits < 0, bits & 0x7FFFFFFF, -bits)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, joined."""
    joined: Ints = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
    return joined


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length one. A zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


class KeySet:
    """A set of hashes that is asked about many at once."""

    def __init__(self, keys: Hashes) -> None:
        self._keys = np.sort(keys)
        # Most keys asked about are absent, and a table of leading bits says so without a search.
        bits = min(28, len(keys).bit_length() + 5)
        self._shift = np.uint64(64 - bits)
        self._maybe = np.zeros(1 << bits, bool)
        self._maybe[self._slots(keys)] = True

    def contains(self, keys: Hashes) -> Mask:
        found = self._maybe[self._slots(keys)]
        asked = keys[found]
        found[found] = self._keys.take(np.searchsorted(self._keys, asked), mode="clip") == asked
        return found

    def _slots(self, keys: Hashes) -> Ints:
        return (keys >> self._shift).view(np.int64)


changes = run_starts  # BRIDGE
firsts = first_positions  # BRIDGE
falling = descending_keys  # BRIDGE
