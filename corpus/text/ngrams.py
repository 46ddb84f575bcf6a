"""Which words, signs and pairs of them occur in which texts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Floats, Ints, changes, slices
from sentsift.corpus.text.words import NGRAM_BITS, Folded
from sentsift.parallel import in_parallel


class Ngrams(NamedTuple):
    """Of a batch of texts."""

    hashes: NDArray[np.uint32]
    """Each text's distinct n-grams, text after text."""
    distinct: Ints
    tokens: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Ngrams":
        hashes, tokens = Folded(texts).ngrams()
        keys = np.sort((np.repeat(np.arange(len(texts)) << NGRAM_BITS, tokens)[:, None] | hashes).ravel())
        keys = keys[changes(keys)]
        return cls((keys & (1 << NGRAM_BITS) - 1).astype(np.uint32), np.bincount(keys >> NGRAM_BITS), tokens)

    @classmethod
    def of_rows(cls, ids: Ints, texts: Callable[[Ints], list[str]], batch: int) -> Iterator["Ngrams"]:
        return in_parallel(lambda part: cls.of(texts(ids[part])), slices(len(ids), batch))

    def sums(self, weights: Floats) -> Floats:
        """Add up each text's n-grams' weights."""
        return np.add.reduceat(weights.take(self.hashes), np.cumsum(self.distinct) - self.distinct, dtype=np.float64)


def frequencies(batches: Iterable[Ngrams]) -> Floats:
    """In how many of the texts each n-gram occurs."""
    counts = np.zeros(1 << NGRAM_BITS, np.float32)
    for batch in batches:
        np.add.at(counts, batch.hashes, np.float32(1))
    return counts
