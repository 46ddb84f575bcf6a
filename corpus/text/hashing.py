"""Hashing many parts of one long string at once.

The hash of the characters c0, c1, c2, ... is c0 + c1 * BASE + c2 * BASE**2 + ..., modulo 2**64, which is how NumPy's
unsigned integers overflow. BASE is odd, so it has an inverse, and multiplying by the inverse moves a part of the
string one place towards the start. The hash of any part therefore follows from running sums over the whole.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import NO_HASHES, Hashes, Ints

BASE = 0x9E3779B97F4A7C15
"""2**64 divided by the golden ratio. Saved models are indexed by these hashes, so it must not change."""


class WordSums:
    """Running sums over a string of words, from which the hash of any run of consecutive words is taken.

    The methods' starts and stops count words, not characters, and each is an array with one entry for each run.

    Args:
        code_points: (characters,) The characters of all the words, with nothing between them.
        word_starts: (words,) Where each word starts among those characters. No word may be empty.
    """

    def __init__(self, code_points: NDArray[np.uint32] | NDArray[np.uint8], word_starts: Ints) -> None:
        powers = _powers_for(len(code_points))
        word_sums = np.add.reduceat(code_points * powers.of_base[: len(code_points)], word_starts)
        self._inverse_powers = powers.of_inverse
        # Both arrays have an entry for the start of each word, and one for the end of the last.
        self._offsets = np.append(word_starts, len(code_points))
        self._sums = np.zeros(len(self._offsets), np.uint64)
        np.cumsum(word_sums, out=self._sums[1:])

    def hashes(self, starts: Ints, stops: Ints) -> Hashes:
        """The hash of each run of words, from its start up to but not including its stop."""
        hashes: Hashes = (self._sums[stops] - self._sums[starts]) * self._inverse_powers[self._offsets[starts]]
        return hashes

    def hashes_with_gap(self, starts: Ints, stops: Ints, gap_starts: Ints, gap_stops: Ints) -> Hashes:
        """The hash that each run would have if the words of a gap within it were left out. Near-copies share one."""
        gap_characters = self._offsets[gap_stops] - self._offsets[gap_starts]
        before = self._sums[gap_starts] - self._sums[starts]
        # The words after the gap move back to close it, and then the whole run moves to the start of the string.
        after = (self._sums[stops] - self._sums[gap_stops]) * self._inverse_powers[gap_characters]
        hashes: Hashes = (before + after) * self._inverse_powers[self._offsets[starts]]
        return hashes


def part_hashes(code_points: NDArray[np.uint32], starts: Ints) -> Hashes:
    """Cut a string at each of `starts`, and hash the parts.

    Code points of 0 at the end of a part do not change its hash, so the spaces after a word can be zeroed to omit them.

    Args:
        code_points: (characters,) The string.
        starts: (parts,) Strictly increasing. A part ends where the next starts, and the last at the end of the string.
    """
    powers = _powers_for(len(code_points))
    sums: Hashes = np.add.reduceat(code_points * powers.of_base[: len(code_points)], starts)
    return sums * powers.of_inverse[starts]


def span_hashes(characters: NDArray[np.uint8], starts: Ints, stops: Ints) -> Hashes:
    """The hashes of any parts of a string, which may overlap."""
    if len(starts) == 0:
        return NO_HASHES
    powers = _powers_for(len(characters))
    sums = np.zeros(len(characters) + 1, np.uint64)
    np.cumsum(characters * powers.of_base[: len(characters)], out=sums[1:])
    hashes: Hashes = (sums[stops] - sums[starts]) * powers.of_inverse[starts]
    return hashes


def mix(hashes: Hashes) -> Hashes:
    """Scramble hashes, so that their leading bits depend on all the others and can be used by themselves."""
    hashes = hashes * np.uint64(BASE)
    return (hashes ^ (hashes >> np.uint64(32))) * np.uint64(BASE)


def leading_bits(hashes: Hashes, bits: int) -> NDArray[np.uint32]:
    """Shorten hashes that have been through `mix` to numbers below 2**bits. `bits` is at most 32."""
    return (hashes >> np.uint64(64 - bits)).astype(np.uint32)


class _Powers(NamedTuple):
    """BASE**i and BASE**-i at index i, modulo 2**64."""

    of_base: Hashes
    of_inverse: Hashes


def _powers_for(length: int) -> _Powers:
    """Enough powers for a string of this length. It is rounded up to a power of two, so that few tables are cached."""
    return _powers_up_to(1 << length.bit_length())


@cache
def _powers_up_to(highest: int) -> _Powers:
    inverse = pow(BASE, -1, 1 << 64)
    return _Powers(_powers_of(BASE, highest), _powers_of(inverse, highest))


def _powers_of(number: int, highest: int) -> Hashes:
    """1, number, number**2, ..., number**highest, modulo 2**64."""
    factors = np.full(highest + 1, number, np.uint64)
    factors[0] = 1
    return np.cumprod(factors)
