"""Hashing many parts of one long string at once.

The hash of the characters c0, c1, c2, ... is c0 + c1 * BASE + c2 * BASE**2 + ..., modulo 2**64, which is how NumPy's
unsigned integers overflow. BASE is odd, so it has an inverse, and multiplying by the inverse moves a part of the
string one place towards the start. The hash of any part therefore follows from running sums over the whole.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Hashes, Ints

BASE = 0x9E3779B97F4A7C15


class WordSums:
    """Running sums over a string of words, from which the hash of any run of them is taken. Words go by number.

    Args:
        letters: (letters,) The code points of all the words, with nothing between them.
        word_starts: (words,) Where each word starts among the letters.
    """

    def __init__(self, letters: NDArray[np.uint32], word_starts: Ints) -> None:
        powers = _powers(len(letters).bit_length())
        self._inverse_powers = powers.of_inverse
        # Both arrays have an entry for the start of each word, and one for the end of the last.
        self._offsets = np.append(word_starts, len(letters))
        self._sums = np.zeros(len(self._offsets), np.uint64)
        np.cumsum(np.add.reduceat(letters * powers.of_base[: len(letters)], word_starts), out=self._sums[1:])

    def hashes(self, starts: Ints, stops: Ints) -> Hashes:
        """The hash of each run of words, from its start up to but not including its stop."""
        hashes: Hashes = (self._sums[stops] - self._sums[starts]) * self._inverse_powers[self._offsets[starts]]
        return hashes

    def hashes_with_gap(self, starts: Ints, stops: Ints, gap_starts: Ints, gap_stops: Ints) -> Hashes:
        """The hash that each run would have if the words of a gap within it were left out."""
        gap_letters = self._offsets[gap_stops] - self._offsets[gap_starts]
        before = self._sums[gap_starts] - self._sums[starts]
        after = (self._sums[stops] - self._sums[gap_stops]) * self._inverse_powers[gap_letters]
        hashes: Hashes = (before + after) * self._inverse_powers[self._offsets[starts]]
        return hashes


def part_hashes(code_points: NDArray[np.uint32], starts: Ints) -> Hashes:
    """The hash of each part of a string, where a part runs from its start to the next. Trailing zeros add nothing."""
    powers = _powers(len(code_points).bit_length())
    sums: Hashes = np.add.reduceat(code_points * powers.of_base[: len(code_points)], starts)
    return sums * powers.of_inverse[starts]


def mix(hashes: Hashes) -> Hashes:
    """Scramble hashes, so that their leading bits depend on all the others."""
    hashes = hashes * np.uint64(BASE)
    return (hashes ^ (hashes >> np.uint64(32))) * np.uint64(BASE)


def leading_bits(hashes: Hashes, bits: int) -> NDArray[np.uint32]:
    """Shorten mixed hashes to numbers below 2**bits."""
    return (hashes >> np.uint64(64 - bits)).astype(np.uint32)


class _Powers(NamedTuple):
    of_base: Hashes
    of_inverse: Hashes


@cache
def _powers(bits: int) -> _Powers:
    """The powers from 0 to 2**bits. Lengths are rounded up in this way so that few tables are kept."""
    return _Powers(_powers_of(BASE, 1 << bits), _powers_of(pow(BASE, -1, 1 << 64), 1 << bits))


def _powers_of(number: int, highest: int) -> Hashes:
    factors = np.full(highest + 1, number, np.uint64)
    factors[0] = 1
    return np.cumprod(factors)
