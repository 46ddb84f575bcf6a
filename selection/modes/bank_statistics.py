"""What the bank's text is like in general, from a seeded sample. A blend looks for what differs from it."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from sentsift.arrays import Floats, Ints, slices
from sentsift.corpus.text.ngrams import frequencies
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.selection.modes.row_ngrams import NgramMaker
from sentsift.selection.origin import leading_ids
from sentsift.selection.rows import Rows

SAMPLE_ROWS = 10_000
SAMPLE_BYTES = 256 << 20
NGRAM_SAMPLE_BYTES = 16 << 20
"""Of long rows fewer are read, and fewer still for their n-grams, which are slower to make than their vectors."""
SHRINKAGE = 20
"""With this many examples, half of the whitening is trusted."""


@dataclass(frozen=True)
class BankStatistics:
    ngram_rows: Ints
    """The ids of the rows whose n-grams were counted."""
    ngram_shares: Floats
    """(n-gram hashes,): each n-gram's share of all that the rows hold, where it counts once in a row."""
    variances: Floats
    """(dimensions,): of the rows' vectors along each of `axes`, scaled to a mean of one."""
    axes: Floats
    """(dimensions, dimensions): the principal axes of the rows' vectors, as columns."""

    @classmethod
    def of(cls, store: Store) -> "BankStatistics":
        """They are measured once for each open bank."""
        if store not in _measured:
            _measured[store] = cls._measure(store)
        return _measured[store]

    @classmethod
    def _measure(cls, store: Store) -> "BankStatistics":
        rows = Rows(store)
        sample = Scope(store).sample(SAMPLE_ROWS, seed=0)
        store.open_rows(sample)
        ids = leading_ids(rows, sample, SAMPLE_BYTES)
        ngram_rows = np.sort(leading_ids(rows, ids, NGRAM_SAMPLE_BYTES))
        variances, axes = np.linalg.eigh(_scatter_matrix(store, np.sort(ids)))
        return cls(
            ngram_rows=ngram_rows,
            ngram_shares=ngram_shares(store, ngram_rows, NgramMaker()),
            variances=variances.clip(0) / max(variances.mean(), 1e-9),
            axes=axes,
        )

    def whiten(self, direction: Floats, examples: int) -> Floats:
        """Turn a direction away from the axes along which all text varies, and so towards what sets it apart.

        `direction` is (dimensions,) or (directions, dimensions), and is the mean of this many examples. The fewer
        they are, the more of what sets it apart is noise, and the less it is turned.
        """
        along_axes = direction @ self.axes
        spreads = np.sqrt(self.variances + SHRINKAGE / examples)
        turned: Floats = (along_axes / spreads) @ self.axes.T
        return turned


_measured: WeakKeyDictionary[Store, BankStatistics] = WeakKeyDictionary()


def ngram_shares(store: Store, ids: Ints, maker: NgramMaker) -> Floats:
    counts = frequencies(maker.of_rows(Rows(store), ids))
    return np.asarray(counts / max(counts.sum(), 1))


def _scatter_matrix(store: Store, ids: Ints) -> Floats:
    """(dimensions, dimensions): the covariance of these rows' vectors around the bank's mean, times their number."""
    dimensions = len(store.mean)
    scatter = np.zeros((dimensions, dimensions))
    for part in slices(len(ids), Rows.batch):
        # In single precision, the last digits would depend on the number of threads, and so would a selection.
        centred = store.vectors(ids[part]).astype(np.float64) - store.mean
        scatter += centred.T @ centred
    return scatter
