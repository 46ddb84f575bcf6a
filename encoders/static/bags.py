"""Texts as counts of their tokens."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def bags_of(tokens: NDArray[Any], offsets: NDArray[Any], vocabulary: int) -> sparse.csr_array:
    """(texts, vocabulary), from all tokens end to end. A token that is repeated has an entry each time."""
    return sparse.csr_array((np.ones(len(tokens), np.float32), tokens, offsets), (len(offsets) - 1, vocabulary))
