"""The student `ngram`: a linear model of words, their pairs, and runs of four letters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from sentsift.arrays import Floats, Ints, slices
from sentsift.corpus.text.words import NGRAM_BITS, Folded, in_batches
from sentsift.encoders.distil.ridge import ridge
from sentsift.errors import InputError
from sentsift.parallel import in_parallel
from sentsift.progress import progress
from sentsift.selection.labelled import Labelled
from sentsift.selection.teachers.linear import Linear

PENALTY = 0.5
STEPS = 60
MAX_WEIGHTS = 1 << 29
LABELS_AT_ONCE = 4
CONSTANT = 0.1
"""A feature that every text has, for the bias."""


@dataclass(frozen=True)
class NgramModel:
    name: ClassVar[str] = "ngram"
    labels: list[str]
    linear: Linear
    hashes: Ints
    """The n-grams seen in training, rising. Those of letters have the bit above `NGRAM_BITS` set."""
    rarities: Floats
    """Their inverse document frequencies."""

    @classmethod
    def fit(cls, data: Labelled) -> "NgramModel":
        """Least squares on the probabilities, which copies a teacher better than cross-entropy does."""
        present = _present(data.texts)
        counts = np.bincount(present.indices)
        hashes, count = np.flatnonzero(counts), len(data.labels)
        if len(hashes) * count > MAX_WEIGHTS:
            raise InputError(
                f"An n-gram model of {count:,} labels on these texts would have over {MAX_WEIGHTS:,} weights. "
                "Lower --size, or use head."
            )
        rarities = (np.log((len(data) + 1) / (counts[hashes] + 1)) + 1).astype(np.float32)
        roots = np.sqrt(data.repeats, dtype=np.float32)
        design = sparse.hstack([_features(present, hashes, rarities), np.full((len(data), 1), CONSTANT, np.float32)])
        design = sparse.csr_array(sparse.diags_array(roots) @ design)
        prior = np.average(data.targets, axis=0, weights=data.repeats).astype(np.float32)
        targets = (roots[:, None] * (data.targets - prior)).astype(np.float32)
        solved = []
        with progress("Fitting the n-gram model", count, " labels") as advance:
            for part in in_parallel(
                lambda at: ridge(design, targets[:, at], PENALTY, STEPS), slices(count, LABELS_AT_ONCE)
            ):
                solved.append(part)
                advance(part.shape[1])
        # The fit lies between zero and one. This scale makes a softmax of a sure fit about 0.95.
        scale, weights = np.float32(3 + np.log(count - 1)), np.hstack(solved)
        return cls(
            data.labels, Linear(scale * weights[:-1], scale * (prior + CONSTANT * weights[-1])), hashes, rarities
        )

    def probabilities(self, texts: list[str]) -> Floats:
        return self.linear.probabilities(_features(_present(texts), self.hashes, self.rarities))


def _present(texts: Sequence[str]) -> Any:
    """(texts, hashes): whether each text has each n-gram."""

    def of_batch(batch: Sequence[str]) -> Any:
        folded = Folded(batch)
        (words, tokens), (letters, runs) = folded.ngrams(), folded.letter_runs()
        rows = np.repeat(np.tile(np.arange(len(batch), dtype=np.int32), 2), np.concatenate([2 * tokens, runs]))
        hashes = np.concatenate([words.ravel(), letters | 1 << NGRAM_BITS]).astype(np.int32)
        return sparse.csr_array((np.ones(len(rows), bool), (rows, hashes)), (len(batch), 2 << NGRAM_BITS))

    empty = sparse.csr_array((0, 2 << NGRAM_BITS), dtype=bool)
    return sparse.vstack([empty, *in_parallel(of_batch, in_batches(texts))], format="csr")


def _features(present: Any, hashes: Ints, rarities: Floats) -> Any:
    """Words and letters each make up half of a text's squared length."""
    features = present[:, hashes].astype(np.float32)
    features.data = rarities[features.indices]
    rows = np.repeat(np.arange(features.shape[0]), np.diff(features.indptr))
    halves = 2 * rows + (hashes >> NGRAM_BITS)[features.indices]
    features.data /= np.sqrt(2 * np.bincount(halves, features.data**2), dtype=np.float32)[halves]
    return features
