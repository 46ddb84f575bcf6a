"""What the bank's text is like in general, from a seeded sample. A blend looks for what differs from it."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from sentsift.arrays import Floats, slices
from sentsift.corpus.text.ngrams import Ngrams, frequencies
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.selection.rows import Rows

SAMPLE_ROWS = 10_000
SHRINKAGE = 20
"""With this many examples, half of the whitening is trusted."""


@dataclass(frozen=True)
class Background:
    ngram_shares: Floats
    variances: Floats
    axes: Floats
    """(dimensions, dimensions): the principal axes of the rows' vectors, as columns."""

    @classmethod
    def of(cls, store: Store) -> "Background":
        if store not in _known:
            ids = np.sort(Scope(store).sample(SAMPLE_ROWS, seed=0))
            counts = frequencies(Ngrams.of_rows(ids, store.texts, Rows.batch))
            # In single precision, the last digits would depend on the number of threads, and so would a selection.
            parts = (store.vectors(ids[part]).astype(np.float64) - store.mean for part in slices(len(ids), Rows.batch))
            none = np.zeros((len(store.mean), len(store.mean)))
            variances, axes = np.linalg.eigh(sum((centred.T @ centred for centred in parts), none))
            _known[store] = cls(counts / max(counts.sum(), 1), variances.clip(0) / max(variances.mean(), 1e-9), axes)
        return _known[store]

    def whiten(self, direction: Floats, examples: int) -> Floats:
        """Turn a direction away from the axes along which all text varies, towards what is its own.

        The fewer examples it is the mean of, the more of its own is noise, and the less it is turned.
        """
        turned: Floats = direction @ self.axes / np.sqrt(self.variances + SHRINKAGE / examples) @ self.axes.T
        return turned


_known: WeakKeyDictionary[Store, Background] = WeakKeyDictionary()
