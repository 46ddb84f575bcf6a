"""Blend's second look at its candidates: are they worded like the examples?

A sentence vector knows the topic, but little of the genre: a question, a headline, a line of a review.
The n-grams (words, signs and pairs of them) tell those apart.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.corpus.text.ngrams import Ngrams, frequencies
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer
from sentsift.parallel import with_checkpoints
from sentsift.progress import progress
from sentsift.scratch import Scratch
from sentsift.selection.modes.bank_statistics import BankStatistics, ngram_shares
from sentsift.selection.modes.row_ngrams import NgramMaker
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import fill
from sentsift.selection.rows import Rows

WORDING_WEIGHT = 2.0
"""The weight of a candidate's wording, where its rank in the search has the weight one."""
RANK_OFFSET_DIVISOR = 30
"""The pool's size over this is added to each rank, so that the very first ranks do not outweigh any wording."""
POOL_SHARE = 0.7
"""An n-gram is rewarded for being commoner in the examples than in a mix of this much pool and the rest bank.

The bank's part favours what marks the task. The pool's part favours what the candidates are short of.
"""


class Wording:
    """Judges candidates by their words and signs, or if there is a tokenizer, by its tokens.

    Those keep the case and the spacing. A language model learns these too, and text in lower case does it harm.
    """

    def __init__(self, examples: Sequence[str], rows: Rows, tokenizer: TrainerTokenizer | None) -> None:
        self._examples = examples
        self._rows = rows
        self._ngrams = NgramMaker(tokenizer)

    def best(self, pool: Picks, quotas: Ints) -> Picks:
        """Keep each label's quota of the pool, judging by each row's rank in it and by its wording."""
        if len(pool) <= quotas.sum():
            return pool
        ranks = np.arange(len(pool))
        nearness = -np.log(ranks + len(pool) / RANK_OFFSET_DIVISOR)
        by_id = np.argsort(pool.ids)  # so that a batch of rows lies in few shards
        scores = np.empty(len(pool))
        scores[by_id] = self._scores(pool.ids[by_id])
        merit = _standardised(nearness) + WORDING_WEIGHT * _standardised(scores)
        return pool[fill(pool.groups, merit, quotas)]

    def _scores(self, ids: Ints) -> Floats:
        """For each row, the sum of its distinct n-grams' log importance weights, over the square root of its length."""
        pool_ngrams = _StoredNgrams(self._ngrams.of_rows(self._rows, ids), len(ids))
        in_examples = frequencies(self._ngrams.of_texts(self._examples))
        in_pool = frequencies(pool_ngrams)
        mixed_shares = POOL_SHARE * in_pool / in_pool.sum() + (1 - POOL_SHARE) * self._bank_shares
        expected_in_examples = in_examples.sum() * mixed_shares
        weights = np.log((in_examples + 1) / (expected_in_examples + 1))
        return np.concatenate([batch.sums(weights) / np.sqrt(batch.tokens) for batch in pool_ngrams])

    @cached_property
    def _bank_shares(self) -> Floats:
        statistics = BankStatistics.of(self._rows.store)
        if self._ngrams.tokenizer is None:
            return statistics.ngram_shares
        return ngram_shares(self._rows.store, statistics.ngram_rows, self._ngrams)


class _StoredNgrams:
    """The n-grams of some rows, batch by batch. They are needed twice and may not fit in memory, so go to scratch."""

    def __init__(self, batches: Iterator[Ngrams], row_count: int) -> None:
        self._arrays = Scratch()
        with progress("Weighing words", row_count) as advance:
            for batch in batches:
                for array in batch:
                    self._arrays.append(array)
                advance(len(batch.tokens))

    def __iter__(self) -> Iterator[Ngrams]:
        arrays = iter(self._arrays)
        for hashes in with_checkpoints(arrays):
            distinct = next(arrays)
            tokens = next(arrays)
            yield Ngrams(hashes, distinct, tokens)


def _standardised(values: Floats) -> Floats:
    """Shifted and scaled to a mean of zero and a standard deviation of one."""
    scaled: Floats = (values - values.mean()) / max(values.std(), 1e-9)
    return scaled
