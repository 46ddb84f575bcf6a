"""Blend's second look at its candidates: are they worded like the examples?

A sentence vector knows the topic, but little of the genre: a question, a headline, a line of a review.
Words, signs and their pairs tell those apart.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Floats, Ints, changes, slices
from sentsift.corpus.words import NGRAM_BITS, Folded, in_batches
from sentsift.indexer.scope import Scope
from sentsift.indexer.store import Store
from sentsift.parallel import in_parallel
from sentsift.selection.picks import Picks
from sentsift.selection.rows import Rows
from sentsift.selection.task import NO_LABEL

POOL = 2
"""Blend finds this many candidates for each row that it returns."""
WORDING_WEIGHT = 2.0
"""Beside the order of the search, which has weight one."""
POOL_SHARE = 0.7
"""An n-gram is rewarded for being commoner in the examples than in this mix of the pool and the bank.

The bank's part favours what marks the task. The pool's part favours what the candidates are short of.
"""
BACKGROUND_ROWS = 10_000

_backgrounds: WeakKeyDictionary[Store, Floats] = WeakKeyDictionary()


class _Ngrams(NamedTuple):
    hashes: NDArray[np.uint32]
    """Each text's distinct n-grams, text after text."""
    distinct: Ints
    tokens: Ints


def best_worded(pool: Picks, quotas: Ints, examples: Sequence[str], rows: Rows) -> Picks:
    """Keep each label's quota of the pool. Where a label is short, the best of the rest stand in."""
    if len(pool) <= quotas.sum():
        return pool
    nearness = -np.log(np.arange(len(pool)) + len(pool) / 30)
    merit = _standardised(nearness) + WORDING_WEIGHT * _standardised(_likeness(pool.ids, examples, rows))
    order = np.lexsort((-merit, pool.groups))
    groups = pool.groups[order]
    rank = np.arange(len(pool)) - np.searchsorted(groups, groups)
    spare = (groups == NO_LABEL) | (rank >= quotas[groups])
    return pool[order[np.lexsort((-merit[order], spare))[: quotas.sum()]]]


def _likeness(ids: Ints, examples: Sequence[str], rows: Rows) -> Floats:
    """Each row's sum of log importance weights over its distinct n-grams, over the root of its length."""
    pool = _of_rows(ids, rows.texts, rows.batch)
    wanted = _counts(in_parallel(_ngrams, in_batches(examples)))
    pooled = _counts(pool)
    expected = wanted.sum() * (POOL_SHARE * pooled / pooled.sum() + (1 - POOL_SHARE) * _background(rows.store))
    weights = np.log((wanted + 1) / (expected + 1))
    return np.concatenate(
        [
            np.add.reduceat(weights[hashes], np.cumsum(distinct) - distinct, dtype=np.float64) / np.sqrt(tokens)
            for hashes, distinct, tokens in pool
        ]
    )


def _background(store: Store) -> Floats:
    """The n-grams' shares in a seeded sample of the bank."""
    if store not in _backgrounds:
        counts = _counts(_of_rows(np.sort(Scope(store).sample(BACKGROUND_ROWS, seed=0)), store.texts, Rows.batch))
        _backgrounds[store] = counts / counts.sum()
    return _backgrounds[store]


def _of_rows(ids: Ints, texts: Callable[[Ints], list[str]], batch: int) -> list[_Ngrams]:
    return list(in_parallel(lambda part: _ngrams(texts(ids[part])), slices(len(ids), batch)))


def _ngrams(texts: Sequence[str]) -> _Ngrams:
    hashes, tokens = Folded(texts).ngrams()
    keys = np.sort((np.repeat(np.arange(len(texts)) << NGRAM_BITS, tokens)[:, None] | hashes).ravel())
    keys = keys[changes(keys)]
    return _Ngrams((keys & (1 << NGRAM_BITS) - 1).astype(np.uint32), np.bincount(keys >> NGRAM_BITS), tokens)


def _counts(batches: Iterable[_Ngrams]) -> Floats:
    """In how many of the texts each n-gram occurs."""
    counts = np.zeros(1 << NGRAM_BITS, np.float32)
    for batch in batches:
        np.add.at(counts, batch.hashes, np.float32(1))
    return counts


def _standardised(values: Floats) -> Floats:
    scaled: Floats = (values - values.mean()) / max(values.std(), 1e-9)
    return scaled
