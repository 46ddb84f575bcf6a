"""How good and how quick an encoder is."""

import time
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from scipy import stats

from sentsift.corpus.io.pairs import Pairs
from sentsift.encoders.protocol import Encoder
from sentsift.errors import InputError
from sentsift.progress import showing_progress

TIMED_SECONDS = 2
TIMED_ROWS = 4096
"""At once, as in a build."""


def check_scored(pairs: Pairs) -> None:
    if len(pairs) < 3 or not np.ptp(pairs.scores):
        raise InputError(
            "A correlation takes three pairs, with scores that differ. Pass a larger file of scored pairs."
        )


def correlations(encoder: Encoder, pairs: Pairs) -> tuple[float, float]:
    """Pearson's and Spearman's, between the pairs' cosines and their scores."""
    left, right = np.split(encoder.encode([*pairs.left, *pairs.right]).astype(np.float64), 2)
    cosines = (left * right).sum(axis=1)
    if np.ptp(cosines) < 1e-6:
        return 0, 0
    return float(np.corrcoef(cosines, pairs.scores)[0, 1]), float(stats.spearmanr(cosines, pairs.scores).statistic)


def rows_a_second(encoder: Encoder, texts: Sequence[str]) -> float:
    """After a first call, and on as many of the texts as take a few seconds."""
    stream, rows, seconds, size = cycle(texts), 0, 0.0, 512
    with showing_progress(False):
        encoder.encode(texts[:16])
        while seconds < TIMED_SECONDS:
            batch, started = list(islice(stream, size)), time.perf_counter()
            encoder.encode(batch)
            rows, seconds = rows + size, seconds + time.perf_counter() - started
            size = int(np.clip(TIMED_SECONDS * rows / seconds, 512, TIMED_ROWS))
    return rows / seconds
