"""Which n-grams occur in which texts. An n-gram is a word or a sign, or two of those side by side."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Floats, Ints, run_starts
from sentsift.corpus.text.hashing import mix
from sentsift.corpus.text.words import NGRAM_BITS, FoldedTexts, with_pairs

POSSIBLE_HASHES = 1 << NGRAM_BITS


class Ngrams(NamedTuple):
    """The distinct n-grams of each text in a batch."""

    hashes: NDArray[np.uint32]
    """Each text's distinct n-grams, text after text."""
    distinct: Ints
    """(texts,) How many of the hashes belong to each text."""
    tokens: Ints
    """(texts,) How many words and signs each text has, counting its end as one."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Ngrams":
        return cls._of_hashes(*FoldedTexts(texts).ngrams())

    @classmethod
    def of_tokens(cls, texts: Sequence[Sequence[int]]) -> "Ngrams":
        """With a tokenizer's tokens, by their numbers, in place of words and signs."""
        counts = np.fromiter(map(len, texts), np.int64, len(texts))
        numbers = np.fromiter(chain.from_iterable(texts), np.uint64, int(counts.sum()))
        # As for words, each text gets an end, which also stands before the next text's first token.
        tokens = mix(np.insert(numbers + np.uint64(2), np.cumsum(counts), 1))
        return cls._of_hashes(with_pairs(tokens), counts + 1)

    @classmethod
    def _of_hashes(cls, hashes: NDArray[np.uint32], token_counts: Ints) -> "Ngrams":
        # A key holds the text's number above the hash, so one sort groups by text and brings repeats together.
        text_bits = np.repeat(np.arange(len(token_counts)) << NGRAM_BITS, token_counts)
        keys = np.sort((text_bits[:, None] | hashes).ravel())
        keys = keys[run_starts(keys)]
        distinct_hashes = (keys & (POSSIBLE_HASHES - 1)).astype(np.uint32)
        return cls(distinct_hashes, distinct=np.bincount(keys >> NGRAM_BITS), tokens=token_counts)

    def sums(self, weights: Floats) -> Floats:
        """(texts,) The total weight of each text's n-grams, given a weight for every possible hash."""
        text_starts = np.cumsum(self.distinct) - self.distinct
        return np.add.reduceat(weights.take(self.hashes), text_starts, dtype=np.float64)


def frequencies(batches: Iterable[Ngrams]) -> Floats:
    """For every possible hash, in how many of the texts it occurs."""
    counts = np.zeros(POSSIBLE_HASHES, np.float32)
    for batch in batches:
        np.add.at(counts, batch.hashes, np.float32(1))
    return counts
