"""Words, copies and n-grams of many texts at once, as hashes, with no Python object for a word.

Text is folded first (NFKC, then case). A word is a run of letters, marks and digits, or one Chinese
character. A string's hash is a polynomial in its characters modulo 2**64, so that the hash of a text with
any word left out follows from running sums.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from sentsift.arrays import NO_IDS, Hashes, Ints, KeySet, Mask, changes, slices_by_weight

NEAR_COPY_WORDS = 6
NGRAM_BITS = 20

_SPACE, _SIGN, _LETTER, _IDEOGRAPH = range(4)
_BASE = 0x9E3779B97F4A7C15
_BATCH_CHARACTERS = 200_000  # small enough for the processor's cache


class CopyKeys(NamedTuple):
    """Copies share `whole`. Near-copies share one of `near`."""

    words: Ints
    """(texts,) How many words each text has."""
    whole: Hashes
    """(texts,) The letters and digits alone."""
    near: Hashes
    """(keys,) For each text that is long enough: itself, and itself with each word left out."""
    near_text: Ints
    """(keys,) Which text each of those keys belongs to."""


class FoldedTexts:
    """A batch of texts as one array of characters."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = list(map(str.casefold, map(partial(unicodedata.normalize, "NFKC"), texts)))
        self._ends = np.cumsum(lengths(self._texts) + 1)
        self._points = np.frombuffer("\n".join([*self._texts, ""]).encode("utf-32-le"), np.uint32)
        self._kinds = _kinds(self._points)
        self._starts_word = self._kinds >= _LETTER
        self._starts_word[1:] &= (self._kinds[1:] != _LETTER) | (self._kinds[:-1] != _LETTER)

    def word_counts(self) -> Ints:
        return self._per_text(np.flatnonzero(self._starts_word))

    def copy_keys(self) -> CopyKeys:
        starts = np.flatnonzero(self._starts_word)
        words = self._per_text(starts)
        in_word = self._kinds >= _LETTER
        letters = self._points[in_word]
        powers, inverses = _powers(len(letters).bit_length())
        # `edges` are the words' bounds among the letters, and `sums` the running hash at each bound.
        edges = np.append(np.flatnonzero(self._starts_word[in_word]), len(letters))
        sums = np.zeros(len(edges), np.uint64)
        np.cumsum(np.add.reduceat(letters * powers[: len(letters)], edges[:-1]), out=sums[1:])
        last = np.cumsum(words)
        first = last - words
        whole = (sums[last] - sums[first]) * inverses[edges[first]]
        wordless = np.flatnonzero(words == 0)
        whole[wordless] = [xxhash.xxh3_64_intdigest("".join(self._texts[i].split()).encode()) for i in wordless]

        begin, end = self._spans(starts)
        text = np.repeat(np.arange(len(words)), words)[begin]
        enough = words[text] - (end - begin) >= NEAR_COPY_WORDS - 1
        begin, end, text = begin[enough], end[enough], text[enough]
        before = sums[begin] - sums[first][text]
        after = (sums[last][text] - sums[end]) * inverses[edges[end] - edges[begin]]
        without = (before + after) * inverses[edges[first]][text]
        long = np.flatnonzero(words >= NEAR_COPY_WORDS)
        return CopyKeys(words, whole, np.concatenate([whole[long], without]), np.concatenate([long, text]))

    def ngrams(self) -> tuple[NDArray[np.uint32], Ints]:
        """Hash each word or sign, and each pair of neighbours, to `NGRAM_BITS` bits.

        The end of a text counts as a sign. Returns the hashes (tokens, 2) and each text's count of tokens.
        """
        is_start = self._starts_word | (self._kinds == _SIGN)
        is_start[self._ends - 1] = True
        starts = np.flatnonzero(is_start)
        powers, inverses = _powers(len(self._points).bit_length())
        visible = self._points * (self._kinds != _SPACE)
        tokens = np.add.reduceat(visible * powers[: len(visible)], starts) * inverses[starts]
        tokens = _mix(tokens)
        pairs = _mix(np.roll(tokens, 1) * np.uint64(3) + tokens + np.uint64(1))
        hashes = np.stack([tokens, pairs], axis=1) >> np.uint64(64 - NGRAM_BITS)
        return hashes.astype(np.uint32), self._per_text(starts)

    def letter_runs(self) -> tuple[NDArray[np.uint32], Ints]:
        """Hash each run of four characters within a word, a word's edge counting as one.

        Returns the hashes (runs,) and each text's count of runs.
        """
        letters = (self._points * (self._kinds >= _LETTER)).astype(np.uint64)
        seconds = np.flatnonzero((letters[:-1] > 0) & (letters[1:] > 0))
        hashes = np.zeros(len(seconds), np.uint64)
        for offset in range(-1, 3):  # the batch ends in a line end, so -1 is an edge for its first word too
            hashes = _mix(hashes + letters[seconds + offset])
        return (hashes >> np.uint64(64 - NGRAM_BITS)).astype(np.uint32), self._per_text(seconds)

    def trigrams(self, bits: int) -> tuple[NDArray[np.uint32], Ints]:
        """Hash each letter with its two neighbours, a word's edge counting as one. A Chinese character is a word.

        Returns the hashes (letters,) and each text's count of letters.
        """
        letters = (self._points * (self._kinds == _LETTER)).astype(np.uint64)
        middles = np.flatnonzero(self._kinds >= _LETTER)
        inside = self._kinds[middles] == _LETTER
        hashes = _mix(self._points[middles].astype(np.uint64))
        for offset in -1, 1:
            hashes = _mix(hashes + letters[middles + offset] * inside)
        return (hashes >> np.uint64(64 - bits)).astype(np.uint32), self._per_text(middles)

    def _per_text(self, positions: Ints) -> Ints:
        return np.diff(np.searchsorted(positions, self._ends), prepend=0)

    def _spans(self, starts: Ints) -> tuple[Ints, Ints]:
        """What may be left out: each word, and each group with no space in it, such as "don't"."""
        apart: Mask = (self._kinds == _SPACE) | (self._kinds == _IDEOGRAPH)
        opens = changes(np.cumsum(apart, dtype=np.int32)[starts])
        opens[1:] |= self._kinds[starts[:-1]] == _IDEOGRAPH
        groups = np.append(np.flatnonzero(opens), len(starts))
        several = np.flatnonzero(np.diff(groups) > 1)
        each = np.arange(len(starts))
        return np.concatenate([each, groups[several]]), np.concatenate([each + 1, groups[several + 1]])


def in_batches(texts: Sequence[str]) -> list[Sequence[str]]:
    """Cut texts into batches of the size that `FoldedTexts` is fastest on."""
    return [texts[part] for part in slices_by_weight(lengths(texts) + 1, _BATCH_CHARACTERS)]


def copy_keys(texts: Sequence[str]) -> CopyKeys:
    parts, done = [CopyKeys(NO_IDS, NO_IDS.view(np.uint64), NO_IDS.view(np.uint64), NO_IDS)], 0
    for batch in in_batches(texts):
        keys = FoldedTexts(batch).copy_keys()
        parts.append(keys._replace(near_text=keys.near_text + done))
        done += len(batch)
    return CopyKeys(*map(np.concatenate, zip(*parts, strict=True)))


class Copies:
    """Knows some texts again."""

    def __init__(self, texts: Sequence[str]) -> None:
        keys = copy_keys(texts)
        self._whole, self._near = KeySet(keys.whole), KeySet(keys.near)

    def blocks(self, keys: CopyKeys) -> Mask:
        """Whether each text is a copy or a near-copy of one of them."""
        blocked = self._whole.contains(keys.whole)
        blocked[keys.near_text[self._near.contains(keys.near)]] = True
        return blocked


def word_counts(texts: Sequence[str]) -> Ints:
    return np.concatenate([NO_IDS, *(FoldedTexts(batch).word_counts() for batch in in_batches(texts))])


def lengths(texts: Sequence[str]) -> Ints:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def _mix(hashes: Hashes) -> Hashes:
    hashes = hashes * np.uint64(_BASE)
    return (hashes ^ (hashes >> np.uint64(32))) * np.uint64(_BASE)


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    """The first 2**bits powers of the base, and of its inverse."""
    powers, inverses = (
        np.cumprod(np.concatenate([np.ones(1, np.uint64), np.full(1 << bits, base, np.uint64)]))
        for base in (_BASE, pow(_BASE, -1, 1 << 64))
    )
    return powers, inverses


_UNKNOWN = 255
_KINDS = np.full(0x110000, _UNKNOWN, np.uint8)


def _kinds(points: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """Look each character up, classifying those that have not been seen before."""
    kinds = _KINDS.take(points)
    if kinds.max(initial=0) == _UNKNOWN:
        new = np.unique(points[kinds == _UNKNOWN])
        _KINDS[new] = [_kind(chr(point)) for point in new]
        kinds = _KINDS.take(points)
    return kinds


def _kind(character: str) -> int:
    name = unicodedata.name(character, "")
    if character.isspace():
        return _SPACE
    if unicodedata.category(character)[0] not in "LMN" or name.startswith("VARIATION SELECTOR"):
        return _SIGN
    return _IDEOGRAPH if name.startswith(("CJK", "HIRAGANA", "KATAKANA")) else _LETTER


Folded = FoldedTexts  # BRIDGE
