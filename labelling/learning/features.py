"""How alike two texts are: by the bank's vectors, which know the topic, and by n-grams, which know the wording."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from sentsift.arrays import Floats, Ints, unit
from sentsift.corpus.text.words import NGRAM_BITS
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.selection.teachers.ngram import HASH_COUNT, ngram_presence

READ_CHARACTERS = 2000
SAMPLED_ROWS = 4000
"""How rare an n-gram is comes from so many of the bank's rows."""
SHARPNESS = 2.0
"""A similarity is exp(SHARPNESS × (cosine - 1)), of the mean of the two kinds of cosine."""

_rarities_of_store: WeakKeyDictionary[Store, Floats] = WeakKeyDictionary()


@dataclass(frozen=True)
class Features:
    vectors: Floats
    """(texts, dimensions), less the bank's mean, and of unit length."""
    ngrams: sparse.csr_array
    """(texts, hashes), of unit length."""

    @classmethod
    def of_texts(cls, store: Store, texts: Sequence[str]) -> "Features":
        return cls._of(store, texts, store.encoder.encode(list(texts)))

    @classmethod
    def of_rows(cls, store: Store, ids: Ints, texts: Sequence[str]) -> "Features":
        if not store.manifest.keeps_vectors and len(ids) > 0:
            return cls.of_texts(store, texts)
        return cls._of(store, texts, store.vectors(ids))

    @classmethod
    def _of(cls, store: Store, texts: Sequence[str], vectors: Floats) -> "Features":
        ngrams = _presence(texts).astype(np.float32)
        ngrams.data = _rarities(store)[ngrams.indices]
        # A text's words and its runs of letters each make up half of its squared length.
        halves = 2 * np.repeat(np.arange(len(texts)), np.diff(ngrams.indptr)) + (ngrams.indices >> NGRAM_BITS)
        ngrams.data /= np.sqrt(2 * np.bincount(halves, ngrams.data**2), dtype=np.float32)[halves]
        return cls(unit(vectors - store.mean).astype(np.float32), ngrams)

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        ngrams = sparse.vstack([part.ngrams for part in parts], format="csr")
        return cls(np.vstack([part.vectors for part in parts]), ngrams)

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints | slice) -> "Features":
        return Features(self.vectors[rows], self.ngrams[rows])


class Landmarks:
    """Some texts, set up so that many others can be compared with them."""

    def __init__(self, features: Features) -> None:
        self._vectors = features.vectors
        self._ngrams_by_hash = features.ngrams.T.tocsr()

    def similarities(self, others: Features) -> Floats:
        """(others, landmarks), each between 0 and 1."""
        cosines: Floats = (others.ngrams @ self._ngrams_by_hash).toarray()
        cosines += others.vectors @ self._vectors.T
        cosines -= 2
        cosines *= SHARPNESS / 2
        return np.exp(cosines, out=cosines)


def _presence(texts: Sequence[str]) -> sparse.csr_array:
    return ngram_presence([text[:READ_CHARACTERS] for text in texts])


def _rarities(store: Store) -> Floats:
    if store not in _rarities_of_store:
        sample = store.texts(np.sort(Scope(store).sample(SAMPLED_ROWS, seed=0)))
        counts = np.bincount(_presence(sample).indices, minlength=HASH_COUNT)
        _rarities_of_store[store] = (np.log((len(sample) + 1) / (counts + 1)) + 1).astype(np.float32)
    return _rarities_of_store[store]
