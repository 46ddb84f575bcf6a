"""Finding long texts that are mostly the same, such as one page with two footers.

A text's *shingles* are its runs of five words. Its *sketch* has 128 bins, each of which holds a byte of the least
shingle that falls into it, or 0 if none does. The share of bins in which two sketches agree estimates the share of
their shingles that they have in common (one-permutation hashing: Li, Owen and Zhang 2012).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import NO_IDS, Ints, run_starts, slices
from sentsift.corpus.text.words import BATCH_CHARACTERS, FoldedTexts, in_batches
from sentsift.parallel import with_checkpoints

FEWEST_WORDS = 50
"""A shorter text has no near-duplicates, but only near-copies."""
SHINGLE_WORDS = 5
SHARED_SHINGLES = 0.65
"""Near-duplicates have at least this share of all their shingles in common."""
BIN_BITS = 7
BINS = 1 << BIN_BITS
PAIRS_AT_ONCE = 1 << 14

Sketches = NDArray[np.uint8]
"""(texts, BINS). That of a text which is too short is all zero."""
NO_SKETCHES: Sketches = np.empty((0, BINS), np.uint8)

_NO_SHINGLE = np.iinfo(np.uint64).max


def sketches_of(texts: Sequence[str]) -> Sketches:
    """Of a very long text, only the start is sketched."""
    starts = [text[:BATCH_CHARACTERS] for text in texts]
    return np.concatenate([NO_SKETCHES, *map(_sketch_batch, with_checkpoints(in_batches(starts)))])


def near_duplicate_pairs(sketches: Sketches) -> tuple[Ints, Ints]:
    """Places of sketches that are near-duplicates: the earlier of each pair, and the later.

    Only sketches that agree in a band of four bins are compared, each with the first and the latest such before it.
    """
    all_pairs = [NO_IDS]
    for band in with_checkpoints(sketches.view(np.uint32).T):
        places = np.flatnonzero(band)
        places = places[np.argsort(band[places], kind="stable")]
        is_first = run_starts(band[places])
        followers = np.flatnonzero(~is_first)
        firsts = places[is_first][np.cumsum(is_first)[followers] - 1]
        all_pairs += [earlier * len(sketches) + places[followers] for earlier in (firsts, places[followers - 1])]
    earlier, later = np.divmod(np.unique(np.concatenate(all_pairs)), max(1, len(sketches)))

    is_alike = np.empty(len(earlier), bool)
    for part in with_checkpoints(slices(len(earlier), PAIRS_AT_ONCE)):
        one = sketches[earlier[part]]
        other = sketches[later[part]]
        in_both = np.count_nonzero((one == other) & (one > 0), axis=1)
        is_alike[part] = in_both >= SHARED_SHINGLES * np.count_nonzero(one | other, axis=1)
    return earlier[is_alike], later[is_alike]


def _sketch_batch(texts: Sequence[str]) -> Sketches:
    folded = FoldedTexts(texts)
    shingles, owners = folded.shingles(SHINGLE_WORDS)
    least = np.full(len(texts) * BINS, _NO_SHINGLE, np.uint64)
    np.minimum.at(least, owners * BINS + (shingles >> np.uint64(64 - BIN_BITS)).astype(np.int64), shingles)
    sketches = np.where(least == _NO_SHINGLE, 0, 1 + least % np.uint64(255)).astype(np.uint8).reshape(-1, BINS)
    sketches[folded.word_counts() < FEWEST_WORDS] = 0
    return sketches
