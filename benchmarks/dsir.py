"""DSIR (Xie et al. 2023), the usual way to choose text that is like a target. It needs the package data-selection."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from scipy import sparse

BATCH_ROWS = 1000
SMOOTHING = 1e-8


class Dsir:
    """DSIR's own features and estimator. The bank's features are made once, where its package would for each task."""

    def __init__(self, texts: list[str]) -> None:
        batches = (texts[start : start + BATCH_ROWS] for start in range(0, len(texts), BATCH_ROWS))
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            batch_features = list(pool.map(_features, batches))
        self._features = sparse.vstack(batch_features).astype(np.float32)

    def ranking(self, examples: list[str], *, resample: bool, seed: int = 0, shortest: float = 0) -> np.ndarray:
        """The texts' places, drawn in proportion to their importance weights. Without `resample`, heaviest first.

        The weights favour very short texts. Like the package's `min_example_length`, `shortest` puts those last. It is
        a share of the examples' median length.
        """
        example_features = _features(examples)
        log_ratios = _log_shares(example_features) - _log_shares(self._features)
        log_weights = self._features @ log_ratios
        if resample:
            # Taking the largest after adding Gumbel noise is the same as sampling without replacement.
            log_weights += np.random.default_rng(seed).gumbel(size=len(log_weights))
        log_weights[self._features.sum(axis=1) < shortest * np.median(example_features.sum(axis=1))] = -np.inf
        return np.argsort(-log_weights)


def _features(texts: list[str]) -> sparse.csr_array:
    """The counts of each text's hashed n-grams, as (texts, buckets)."""
    from data_selection.hashed_ngram_dsir import get_ngram_counts

    counts = [get_ngram_counts(text) for text in texts]
    return sparse.csr_array(np.array(counts, np.int16))


def _log_shares(features: sparse.csr_array) -> np.ndarray:
    """The logarithm of each bucket's share of all the n-grams, as (buckets,)."""
    totals = features.sum(axis=0, dtype=np.float64)
    return np.log(totals / totals.sum() + SMOOTHING)
