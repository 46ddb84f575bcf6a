"""The teacher and student `ngram`: a linear model of words, pairs of words, and runs of four letters."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy import sparse

from sentsift.arrays import Floats, Ints, slices
from sentsift.corpus.text.words import NGRAM_BITS, FoldedTexts, in_batches
from sentsift.devices import Device
from sentsift.encoders.distil.ridge import ridge
from sentsift.errors import InputError
from sentsift.parallel import in_parallel
from sentsift.progress import progress
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.linear import Linear
from sentsift.selection.teachers.model_folder import ModelRecord, read_weights, write_weights
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.training_data import TrainingData

KIND = "ngram"

PENALTY = 0.5
SOLVER_STEPS = 60
MAX_WEIGHTS = 1 << 29
MAX_CHARACTERS = 200_000
"""Of a longer text, only this much is read."""
LABELS_AT_ONCE = 4
BIAS_FEATURE = 0.1
"""The value of a feature that every text has. Its weight becomes the bias."""
LETTERS_BIT = 1 << NGRAM_BITS
"""Set in the hash of a run of letters, so that it never collides with the hash of a word or a pair."""
HASH_COUNT = 2 * LETTERS_BIT


@dataclass(frozen=True)
class NgramModel:
    name: ClassVar[str] = KIND
    labels: list[str]
    linear: Linear
    hashes: Ints
    """The n-grams that were seen in training, in rising order. Each is one feature."""
    rarities: Floats
    """The inverse document frequency of each of those n-grams."""

    @classmethod
    def fit(cls, data: TrainingData) -> "NgramModel":
        """Fit by least squares on the probabilities, which copies a teacher better than cross-entropy does."""
        presence = ngram_presence(data.texts)
        texts_per_hash = np.bincount(presence.indices)
        hashes = np.flatnonzero(texts_per_hash)
        if len(hashes) * len(data.labels) > MAX_WEIGHTS:
            raise InputError(
                f"An n-gram model of {len(data.labels):,} labels on these texts would have over {MAX_WEIGHTS:,} "
                "weights. Lower --size, or use head."
            )
        rarities = (np.log((len(data) + 1) / (texts_per_hash[hashes] + 1)) + 1).astype(np.float32)
        linear = _least_squares(_features(presence, hashes, rarities), data)
        return cls(data.labels, linear, hashes, rarities)

    def features(self, texts: list[str]) -> sparse.csr_array:
        """What the linear map is given, of shape (texts, n-grams seen in training)."""
        return _features(ngram_presence(texts), self.hashes, self.rarities)

    def probabilities(self, texts: list[str]) -> Floats:
        return self.linear.probabilities(self.features(texts))


class NgramSpec(TeacherSpec):
    needs_examples = True
    can_save = True
    can_teach_itself = False

    def build(self, context: TeacherContext) -> NgramModel:
        return NgramModel.fit(context.training_data())

    def save(self, teacher: Teacher, folder: Path) -> ModelRecord:
        assert isinstance(teacher, NgramModel)
        linear = teacher.linear
        checksum = write_weights(
            folder,
            {"weights": linear.weights, "bias": linear.bias, "hashes": teacher.hashes, "rarities": teacher.rarities},
        )
        return ModelRecord(kind=KIND, labels=teacher.labels, checksum=checksum)

    @classmethod
    def restore(cls, folder: Path, record: ModelRecord, device: Device) -> NgramModel:
        arrays = read_weights(folder, record)
        linear = Linear(arrays["weights"], arrays["bias"])
        return NgramModel(record.labels, linear, arrays["hashes"], arrays["rarities"])


def _least_squares(features: sparse.csr_array, data: TrainingData) -> Linear:
    """Ridge regression from the features to each label's probability, less that label's mean."""
    label_count = len(data.labels)
    label_means = np.average(data.targets, axis=0, weights=data.repeats).astype(np.float32)
    # Scaling a row by the root of n makes its squared error count n times.
    row_scales = np.sqrt(data.repeats, dtype=np.float32)
    with_bias = sparse.hstack([features, np.full((len(data), 1), BIAS_FEATURE, np.float32)])
    design = sparse.csr_array(sparse.diags_array(row_scales) @ with_bias)
    targets = (row_scales[:, None] * (data.targets - label_means)).astype(np.float32)

    def solve(labels: slice) -> Floats:
        return ridge(design, targets[:, labels], PENALTY, SOLVER_STEPS)

    parts = []
    with progress("Fitting the n-gram model", label_count, " labels") as advance:
        for part in in_parallel(solve, slices(label_count, LABELS_AT_ONCE)):
            parts.append(part)
            advance(part.shape[1])
    solution = np.hstack(parts)
    weights = solution[:-1]
    bias = label_means + BIAS_FEATURE * solution[-1]
    return Linear.from_least_squares(weights, bias)


def ngram_presence(texts: Sequence[str]) -> sparse.csr_array:
    """Whether each text has each n-gram, of shape (texts, HASH_COUNT)."""
    no_texts = sparse.csr_array((0, HASH_COUNT), dtype=bool)
    return sparse.vstack([no_texts, *in_parallel(_batch_presence, in_batches(texts))], format="csr")


def _batch_presence(texts: Sequence[str]) -> sparse.csr_array:
    folded = FoldedTexts([text[:MAX_CHARACTERS] for text in texts])
    word_hashes, words_per_text = folded.ngrams()
    letter_hashes, runs_per_text = folded.letter_runs()
    text_numbers = np.arange(len(texts), dtype=np.int32)
    word_rows = np.repeat(text_numbers, 2 * words_per_text)  # Each word has two hashes: its own, and its pair's.
    letter_rows = np.repeat(text_numbers, runs_per_text)
    rows = np.concatenate([word_rows, letter_rows])
    columns = np.concatenate([word_hashes.ravel(), letter_hashes | LETTERS_BIT]).astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (len(texts), HASH_COUNT))


def _features(presence: sparse.csr_array, hashes: Ints, rarities: Floats) -> sparse.csr_array:
    """The rarity of each known n-gram that a text has, of shape (texts, hashes).

    Each row is scaled so that its words, and its runs of letters, each make up half of its squared length.
    """
    features = presence[:, hashes].astype(np.float32)
    features.data = rarities[features.indices]
    rows = np.repeat(np.arange(features.shape[0]), np.diff(features.indptr))
    # The words of row r are group 2r, and its runs of letters are group 2r + 1.
    groups = 2 * rows + (hashes >> NGRAM_BITS)[features.indices]
    squared_lengths = np.bincount(groups, features.data**2)
    features.data /= np.sqrt(2 * squared_lengths, dtype=np.float32)[groups]
    return features
