"""The word counts of an Arrow array of texts. ASCII texts are counted in Arrow's own buffer, with no Python strings."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints
from sentsift.corpus.text.normalise import as_mask
from sentsift.corpus.text.text_bytes import Bytes, byte_batches
from sentsift.corpus.text.words import word_counts

MAX_PLAIN_BYTES = 100_000
"""A longer text is left to `word_counts`, which cuts a very long one into pieces, perhaps within a word."""

_LOWER_CASE_BIT = 0x20


def bulk_word_counts(texts: pa.Array) -> Ints:
    """What `word_counts` gives for these texts. The array has the type `string`, and no nulls."""
    sizes = pc.binary_length(texts).to_numpy()
    counts = np.zeros(len(texts), np.int64)
    for rows, data, starts in byte_batches(texts):
        counts[rows] = _ascii_word_counts(data, starts)
    others = np.flatnonzero(~as_mask(pc.string_is_ascii(texts)) | (sizes > MAX_PLAIN_BYTES))
    counts[others] = word_counts(texts.take(others).to_pylist())
    return counts


def _ascii_word_counts(data: Bytes, text_starts: Ints) -> Ints:
    """How many runs of ASCII letters and digits each text has."""
    # A byte below the start of a range wraps around to a large number, so one comparison tests both ends.
    in_word = (data | _LOWER_CASE_BIT) - ord("a") < 26
    in_word |= data - ord("0") < 10
    starts_word = np.empty(len(data), bool)
    starts_word[1:] = in_word[1:] & ~in_word[:-1]
    starts_word[text_starts] = in_word[text_starts]
    # 16 bits hold the count of any text of up to MAX_PLAIN_BYTES, and are summed faster than 64.
    return np.add.reduceat(starts_word, text_starts, dtype=np.uint16).astype(np.int64)
