"""Blend's second look at its candidates: are they worded like the examples?

A sentence vector knows the topic, but little of the genre: a question, a headline, a line of a review.
Words, signs and their pairs tell those apart.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.corpus.text.ngrams import Ngrams, frequencies
from sentsift.corpus.text.words import in_batches
from sentsift.parallel import in_parallel
from sentsift.progress import progress
from sentsift.scratch import Scratch
from sentsift.selection.modes.bank_statistics import Background
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import fill
from sentsift.selection.rows import Rows

POOL = 2
"""Blend finds this many candidates for each row that it returns."""
WORDING_WEIGHT = 2.0
"""Beside the order of the search, which has weight one."""
POOL_SHARE = 0.7
"""An n-gram is rewarded for being commoner in the examples than in this mix of the pool and the bank.

The bank's part favours what marks the task. The pool's part favours what the candidates are short of.
"""


def best_worded(pool: Picks, quotas: Ints, examples: Sequence[str], rows: Rows) -> Picks:
    """Keep each label's quota of the pool."""
    if len(pool) <= quotas.sum():
        return pool
    nearness = -np.log(np.arange(len(pool)) + len(pool) / 30)
    merit = _standardised(nearness) + WORDING_WEIGHT * _standardised(_likeness(pool.ids, examples, rows))
    return pool[fill(pool.groups, merit, quotas)]


def _likeness(ids: Ints, examples: Sequence[str], rows: Rows) -> Floats:
    """Each row's sum of log importance weights over its distinct n-grams, over the root of its length."""
    scratch = Scratch()
    with progress("Weighing words", len(ids)) as advance:
        for batch in Ngrams.of_rows(ids, rows.texts, rows.batch):
            for array in batch:
                scratch.append(array)
            advance(len(batch.tokens))

    def pool() -> Iterator[Ngrams]:
        arrays = iter(scratch)
        return map(Ngrams, arrays, arrays, arrays)

    wanted, pooled = frequencies(in_parallel(Ngrams.of, in_batches(examples))), frequencies(pool())
    shares = POOL_SHARE * pooled / pooled.sum() + (1 - POOL_SHARE) * Background.of(rows.store).ngram_shares
    weights = np.log((wanted + 1) / (wanted.sum() * shares + 1))
    return np.concatenate([batch.sums(weights) / np.sqrt(batch.tokens) for batch in pool()])


def _standardised(values: Floats) -> Floats:
    scaled: Floats = (values - values.mean()) / max(values.std(), 1e-9)
    return scaled
