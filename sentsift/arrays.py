"""Names for the kinds of NumPy array in use, and the few operations on them that NumPy lacks."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]

NO_IDS: Ints = np.empty(0, np.int64)
NO_HASHES: Hashes = np.empty(0, np.uint64)

_KEYS_AT_ONCE = 1 << 18


def slices(count: int, size: int) -> Iterator[slice]:
    """Cut `range(count)` into pieces of at most `size`."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def slices_by_weight(weights: Ints, size: int) -> list[slice]:
    """Cut items into runs that each weigh about `size`, or more where one item does."""
    weight_before = np.cumsum(weights) - weights
    starts = np.flatnonzero(run_starts(weight_before // size)).tolist()
    return [slice(start, stop) for start, stop in pairwise([*starts, len(weights)])]


def batches_of_like_length(lengths: Ints, size: int) -> list[Ints]:
    """The places of texts, in batches of about `size` tokens that need little padding. An empty text counts as one."""
    by_length = np.argsort(lengths, kind="stable")
    return [by_length[part] for part in slices_by_weight(lengths[by_length] + 1, size)]


def bounded_slices(count: int, size: int, weights_of: Callable[[slice], Ints], weight: int) -> Iterator[slice]:
    """Like `slices`, but a piece whose items weigh more than about `weight` together is cut further."""
    for piece in slices(count, size):
        for run in slices_by_weight(weights_of(piece), weight):
            yield slice(piece.start + run.start, piece.start + run.stop)


def count_within(weights: Ints, weight: int) -> int:
    """How many of the first items weigh about `weight` together. The last of them may pass it."""
    return int(np.searchsorted(np.cumsum(weights) - weights, weight))


def narrowed(numbers: Ints) -> Ints:
    """Ids or positions as 32-bit integers, if they fit. Look things up with them, but arithmetic could overflow."""
    fits = numbers.max(initial=0) < 1 << 31
    return numbers.astype(np.int32 if fits else np.int64, copy=False)


def run_starts(values: NDArray[Any]) -> Mask:
    """Whether each value starts a run of equal ones: it is the first, or differs from the one before."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def repeats_by_sorting(hashes: Hashes) -> Hashes:
    """The distinct hashes that occur more than once. The array is sorted in place, which saves a copy of many."""
    hashes.sort()
    repeats = hashes[~run_starts(hashes)]
    return repeats[run_starts(repeats)]


def first_positions(values: Ints) -> Ints:
    """The position at which each distinct value first appears, in rising order."""
    order = np.argsort(values)
    group_starts = np.flatnonzero(run_starts(values[order]))
    return np.sort(np.minimum.reduceat(order, group_starts))


def places_by_group(groups: Ints, count: int) -> list[Ints]:
    """For each of so many groups, the places of its items in order. An item of a negative group is in none."""
    order = np.argsort(groups, kind="stable")
    bounds = np.searchsorted(groups[order], np.arange(count + 1))
    return [order[start:end] for start, end in pairwise(bounds.tolist())]


def best_first(ids: Ints, scores: Floats) -> Ints:
    """The positions in order of falling score, and of rising id among equal scores."""
    # One key holds the score in its upper half and the id's rank in its lower. That is four times as fast as lexsort.
    by_id = np.argsort(ids)
    keys = np.left_shift(descending_keys(scores[by_id]), 32, dtype=np.int64)
    keys |= np.arange(len(ids), dtype=np.uint32)
    keys.sort()
    keys &= 0xFFFFFFFF
    return by_id.take(keys)


def descending_keys(scores: Floats) -> NDArray[np.int32]:
    """Integers that rise as the scores, in single precision, fall."""
    # Adding zero turns -0.0 into 0.0. Below its sign bit, a float's bits rise with its magnitude.
    bits = (scores + np.float32(0)).astype(np.float32, copy=False).view(np.int32)
    return np.where(bits < 0, bits & 0x7FFFFFFF, -bits)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, joined."""
    starts_in_result = np.cumsum(lengths) - lengths
    joined: Ints = np.repeat(starts - starts_in_result, lengths) + np.arange(lengths.sum())
    return joined


def unit(vectors: Floats) -> Floats:
    """Scale each vector, along the last axis, to length one. A zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


class KeySet:
    """A fixed set of hashes that is asked about many at once. It takes 8 bytes for each, and up to 32 MiB more."""

    def __init__(self, keys: Hashes, *, in_place: bool = False) -> None:
        """With `in_place` it sorts and keeps the array itself, which saves a copy of many keys."""
        self._sorted_keys = keys if in_place else keys.copy()
        self._sorted_keys.sort()
        # Most keys that are asked about are absent, and a table of the leading bits in use says so without a search.
        # It has 32 to 64 slots of one bit for each key.
        slot_bits = min(28, len(keys).bit_length() + 5)
        self._shift = np.uint64(64 - slot_bits)
        self._used_slots = np.zeros(1 << (slot_bits - 3), np.uint8)
        for part in slices(len(keys), _KEYS_AT_ONCE):
            np.bitwise_or.at(self._used_slots, *self._slots(self._sorted_keys[part]))

    def __len__(self) -> int:
        """How many keys it holds, counting repeats."""
        return len(self._sorted_keys)

    def contains(self, keys: Hashes) -> Mask:
        """Whether each key is in the set."""
        found = self._may_contain(keys)
        possible = keys[found]
        nearest = self._sorted_keys.take(np.searchsorted(self._sorted_keys, possible), mode="clip")
        found[found] = nearest == possible
        return found

    def starting_like(self, keys: Hashes, low_bits: np.uint64) -> tuple[Ints, Hashes]:
        """The set's distinct keys that differ from one of these only in some low bits, which are zero in these.

        Returns the place in `keys` for each, and the keys that were found.
        """
        possible = np.flatnonzero(self._may_contain(keys))
        firsts = np.searchsorted(self._sorted_keys, keys[possible])
        all_places = [NO_IDS]
        all_found = [NO_HASHES]
        while len(possible):
            found = self._sorted_keys.take(firsts, mode="clip")
            is_alike = (found & ~low_bits == keys[possible]) & (firsts < len(self))
            possible = possible[is_alike]
            all_places.append(possible)
            all_found.append(found[is_alike])
            firsts = np.searchsorted(self._sorted_keys, found[is_alike], "right")
        places = np.concatenate(all_places)
        in_order = np.argsort(places, kind="stable")
        return places[in_order], np.concatenate(all_found)[in_order]

    def _may_contain(self, keys: Hashes) -> Mask:
        places, bits = self._slots(keys)
        may_contain: Mask = (self._used_slots.take(places) & bits) > 0
        return may_contain

    def _slots(self, keys: Hashes) -> tuple[Ints, NDArray[np.uint8]]:
        """Each key's byte in the table, and its bit in that byte."""
        slots = (keys >> self._shift).view(np.int64)
        return slots >> 3, np.left_shift(1, slots.astype(np.uint8) & 7, dtype=np.uint8)


class KeyOwners:
    """Says to whom hashes belong. A hash may have several owners, which are numbers."""

    def __init__(self, keys: Hashes, owners: Ints) -> None:
        order = np.argsort(keys, kind="stable")
        self._owners = owners[order]
        self._sorted_keys = keys[order]
        self._known = KeySet(self._sorted_keys, in_place=True)

    def __len__(self) -> int:
        return len(self._owners)

    def of(self, keys: Hashes) -> tuple[Ints, Ints]:
        """Every pair of a key and an owner: the key's place in `keys`, in rising order, and the owner."""
        places = np.flatnonzero(self._known.contains(keys))
        firsts = np.searchsorted(self._sorted_keys, keys[places])
        counts = np.searchsorted(self._sorted_keys, keys[places], "right") - firsts
        return np.repeat(places, counts), self._owners[ranges(firsts, counts)]
