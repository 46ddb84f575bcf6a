"""Texts as bags of tokens: a sparse matrix with a row for each text and a column for each token."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def bags_of(tokens: NDArray[Any], offsets: NDArray[Any], vocabulary_size: int) -> sparse.csr_array:
    """Make a (texts, vocabulary) matrix of counts.

    `tokens` holds the tokens of all texts end to end, and text i has those from `offsets[i]` to `offsets[i + 1]`. A
    token that a text repeats gets an entry of 1 each time, so `indices` and `indptr` are these two arrays again.
    """
    ones = np.ones(len(tokens), np.float32)
    return sparse.csr_array((ones, tokens, offsets), shape=(len(offsets) - 1, vocabulary_size))


def bags_from_lengths(tokens: NDArray[Any], lengths: NDArray[Any], vocabulary_size: int) -> sparse.csr_array:
    """Like `bags_of`, from the number of tokens in each text."""
    return bags_of(tokens, np.append(0, np.cumsum(lengths)), vocabulary_size)
