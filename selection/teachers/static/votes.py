"""A table that gives each token, and each pair of tokens, a vote for each label."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import model2vec_rs
import numpy as np
from scipy import sparse

from sentsift.arrays import Floats
from sentsift.encoders.distil.ridge import ridge
from sentsift.encoders.static.bags import bags_of
from sentsift.files import write_whole
from sentsift.selection.teachers.linear import Linear
from sentsift.selection.teachers.model_folder import (
    SHIPPED_VERSION,
    TOKENIZER_FILE,
    ModelRecord,
    read_tokenizer,
    read_weights,
    write_weights,
)
from sentsift.selection.teachers.onnx.files import MODEL_FILE, write_tokenizer_and_labels
from sentsift.selection.teachers.static.tokens import KIND, MAX_TOKENS, Tokens
from sentsift.selection.training_data import TrainingData

# Stored models depend on these two.
PAIR_ROWS = 1 << 17
PAIR_FACTOR = 40_009

MEANING_PENALTY = 1.0
TOKEN_PENALTY = 0.5
PAIR_SCALE = 0.5
"""Pairs are many and rare, so their votes are held closer to zero."""
LEAST_PROBABILITY = 0.005
SOLVER_STEPS = 60


@dataclass(frozen=True)
class TokenVotes:
    """A text's logits are the sum of its votes, over the root of the number of its tokens, and a bias."""

    name: ClassVar[str] = KIND
    labels: list[str]
    linear: Linear
    """Its weights have the shape (vocabulary + PAIR_ROWS, labels)."""
    tokenizer_json: str

    @classmethod
    def fit(cls, tokenizer_json: str, meanings: Floats, data: TrainingData) -> "TokenVotes":
        """`meanings` has a unit vector for each token of the tokenizer."""
        features = _features(model2vec_rs.Tokenizer.from_str(tokenizer_json), data.texts)
        return cls(data.labels, _fit(features, meanings, data), tokenizer_json)

    @classmethod
    def load(cls, folder: Path, record: ModelRecord) -> "TokenVotes":
        arrays = read_weights(folder, record)
        return cls(record.labels, Linear(arrays["weights"], arrays["bias"]), read_tokenizer(folder).to_str())

    def save(self, folder: Path) -> ModelRecord:
        write_whole(folder / TOKENIZER_FILE, self.tokenizer_json.encode())
        checksum = write_weights(folder, self._arrays)
        return ModelRecord(version=SHIPPED_VERSION, kind=KIND, labels=self.labels, checksum=checksum)

    def write_onnx(self, folder: Path) -> None:
        from sentsift.selection.teachers.static.graphs import token_votes_graph  # Loading a model needs no `onnx`.

        write_whole(folder / MODEL_FILE, token_votes_graph(self._arrays, self.tokenizer_json, PAIR_ROWS, PAIR_FACTOR))
        write_tokenizer_and_labels(folder, self.tokenizer_json, MAX_TOKENS, 0, self.labels)

    @property
    def size_bytes(self) -> int:
        return self.linear.weights.nbytes

    def probabilities(self, texts: list[str]) -> Floats:
        return self.linear.probabilities(_features(self._tokenizer, texts))

    @property
    def _arrays(self) -> dict[str, Floats]:
        return {"weights": self.linear.weights, "bias": self.linear.bias}

    @cached_property
    def _tokenizer(self) -> model2vec_rs.Tokenizer:
        return model2vec_rs.Tokenizer.from_str(self.tokenizer_json)


def _features(tokenizer: model2vec_rs.Tokenizer, texts: list[str]) -> sparse.csr_array:
    """(texts, vocabulary + PAIR_ROWS). Each known token of a text and its pair, over the root of the tokens' number."""
    tokens, offsets = Tokens.of(tokenizer, texts)
    lengths = np.diff(offsets)
    previous = np.roll(tokens, 1)
    previous[offsets[:-1][lengths > 0]] = tokenizer.vocab_size  # which stands for the start of a text
    pairs = tokenizer.vocab_size + (PAIR_FACTOR * previous + tokens) % PAIR_ROWS

    features = bags_of(np.column_stack([tokens, pairs]).ravel(), 2 * offsets, tokenizer.vocab_size + PAIR_ROWS)
    features.data /= np.repeat(np.sqrt(lengths, dtype=np.float32), 2 * lengths)
    return features


def _fit(features: sparse.csr_array, token_vectors: Floats, data: TrainingData) -> Linear:
    """Least squares on the logits, in two steps.

    The first gives even an unseen token a vote, by its meaning. The second corrects that, and adds the pairs' votes.
    """
    logits = np.log(data.targets + LEAST_PROBABILITY)
    logits -= logits.mean(axis=1, keepdims=True)
    bias = np.average(logits, axis=0, weights=data.repeats).astype(np.float32)
    # Scaling a row by the root of n makes its squared error count n times.
    row_scales = np.sqrt(data.repeats, dtype=np.float32)
    targets = (row_scales[:, None] * (logits - bias)).astype(np.float32)
    vocabulary_size = len(token_vectors)
    column_scales = np.repeat(np.array([1, PAIR_SCALE], np.float32), [vocabulary_size, PAIR_ROWS])
    design = sparse.csr_array(sparse.diags_array(row_scales) @ features @ sparse.diags_array(column_scales))

    meanings = design[:, :vocabulary_size] @ token_vectors
    penalty = MEANING_PENALTY * np.eye(meanings.shape[1], dtype=np.float32)
    by_meaning = np.linalg.solve(meanings.T @ meanings + penalty, meanings.T @ targets)
    votes = column_scales[:, None] * ridge(design, targets - meanings @ by_meaning, TOKEN_PENALTY, SOLVER_STEPS)
    votes[:vocabulary_size] += token_vectors @ by_meaning
    return Linear(votes.astype(np.float32), bias)
