"""The word counts of an Arrow array of texts. ASCII texts are counted in Arrow's own buffer, with no Python strings."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints, slices_by_weight
from sentsift.corpus.text.normalise import as_mask
from sentsift.corpus.text.words import word_counts

MAX_PLAIN_BYTES = 100_000
"""A longer text is left to `word_counts`, which cuts a very long one into pieces, perhaps within a word."""

_BATCH_BYTES = 1 << 19  # small enough for the processor's cache
_LOWER_CASE_BIT = 0x20


def bulk_word_counts(texts: pa.Array) -> Ints:
    """What `word_counts` gives for these texts. The array has the type `string`, and no nulls."""
    sizes = pc.binary_length(texts).to_numpy()
    counts = np.zeros(len(texts), np.int64)
    for batch in slices_by_weight(sizes, _BATCH_BYTES):
        counts[batch] = _ascii_word_counts(texts[batch])
    others = np.flatnonzero(~as_mask(pc.string_is_ascii(texts)) | (sizes > MAX_PLAIN_BYTES))
    counts[others] = word_counts(texts.take(others).to_pylist())
    return counts


def _ascii_word_counts(texts: pa.Array) -> Ints:
    """How many runs of ASCII letters and digits each text has."""
    _, offset_buffer, data_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    counts = np.zeros(len(texts), np.int64)
    is_filled = np.diff(offsets) > 0
    if not is_filled.any():
        return counts
    data = np.frombuffer(data_buffer, np.uint8)[offsets[0] : offsets[-1]]
    text_starts = offsets[:-1][is_filled] - offsets[0]

    # A byte below the start of a range wraps around to a large number, so one comparison tests both ends.
    in_word = (data | _LOWER_CASE_BIT) - ord("a") < 26
    in_word |= data - ord("0") < 10
    starts_word = np.empty(len(data), bool)
    starts_word[1:] = in_word[1:] & ~in_word[:-1]
    starts_word[text_starts] = in_word[text_starts]
    # 16 bits hold the count of any text of up to MAX_PLAIN_BYTES, and are summed faster than 64.
    counts[is_filled] = np.add.reduceat(starts_word, text_starts, dtype=np.uint16)
    return counts
