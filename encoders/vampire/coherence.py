"""How well a topic's words go together, by normalised pointwise mutual information (NPMI)."""

import numpy as np
from scipy import sparse

from sentsift.arrays import Floats, Ints


def coherence(topics: Ints, reference: sparse.csc_array) -> Floats:
    """Each topic's mean NPMI over all pairs of its words.

    Args:
        topics: (topics, words): the top words of each topic.
        reference: (rows, vocabulary): not zero where a row has a word.
    """
    return np.array([_mean_npmi(words, reference) for words in topics])


def _mean_npmi(words: Ints, reference: sparse.csc_array) -> float:
    has_word = (reference[:, words] > 0).astype(np.float64)
    joint_shares = (has_word.T @ has_word).toarray() / reference.shape[0]
    word_shares = joint_shares.diagonal()
    pairs = np.triu_indices(len(words), 1)
    together = joint_shares[pairs]
    by_chance = np.outer(word_shares, word_shares)[pairs]
    # Two words that never meet count as 0, as in the authors' code. So do two that are in every row.
    is_defined = (together > 0) & (together < 1)
    npmi = np.log(together[is_defined] / by_chance[is_defined]) / -np.log(together[is_defined])
    return float(npmi.sum() / max(len(together), 1))
