"""How good and how quick an encoder is."""

import time
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from scipy import stats

from sentsift.corpus.pairs import Pairs
from sentsift.encoders.protocol import Encoder
from sentsift.errors import InputError
from sentsift.progress import showing_progress

MIN_COSINE_RANGE = 1e-6
"""Cosines that differ by less are all the same but for rounding, and correlate with nothing."""

TIMED_SECONDS = 2
WARM_UP_ROWS = 16
MIN_TIMED_ROWS = 512
MAX_TIMED_ROWS = 4096
"""The most rows in one timed call, which is as many as a build encodes at once."""


class Correlations(NamedTuple):
    pearson: float
    spearman: float


def check_scored(pairs: Pairs) -> None:
    """Refuse pairs on which no correlation can be measured."""
    if len(pairs) < 3 or np.ptp(pairs.scores) == 0:
        raise InputError(
            "A correlation takes three pairs, with scores that differ. Pass a larger file of scored pairs."
        )


def correlations(encoder: Encoder, pairs: Pairs) -> Correlations:
    """How well the cosine of each pair agrees with its score."""
    vectors = encoder.encode([*pairs.left, *pairs.right]).astype(np.float64)
    left, right = np.split(vectors, 2)
    cosines = (left * right).sum(axis=1)
    if np.ptp(cosines) < MIN_COSINE_RANGE:
        return Correlations(pearson=0, spearman=0)
    pearson = np.corrcoef(cosines, pairs.scores)[0, 1]
    spearman = stats.spearmanr(cosines, pairs.scores).statistic
    return Correlations(float(pearson), float(spearman))


def rows_a_second(encoder: Encoder, texts: Sequence[str]) -> float:
    """Time the encoder for a few seconds, after a call to warm it up. The texts are repeated if they run out."""
    endless_texts = cycle(texts)
    rows = 0
    seconds = 0.0
    batch_rows = MIN_TIMED_ROWS
    with showing_progress(False):
        encoder.encode(texts[:WARM_UP_ROWS])
        while seconds < TIMED_SECONDS:
            batch = list(islice(endless_texts, batch_rows))
            started = time.perf_counter()
            encoder.encode(batch)
            seconds += time.perf_counter() - started
            rows += batch_rows
            # A slow encoder keeps to small batches, so that it does not run far past the time.
            batch_rows = int(np.clip(TIMED_SECONDS * rows / seconds, MIN_TIMED_ROWS, MAX_TIMED_ROWS))
    return rows / seconds
