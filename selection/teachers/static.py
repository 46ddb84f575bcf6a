"""The student `static`: a table that gives each token, and each pair of tokens, a vote for each label."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import model2vec_rs
import numpy as np
from scipy import sparse
from tokenizers import Tokenizer

from sentsift.arrays import Floats, unit
from sentsift.corpus.text.scripts import is_multilingual
from sentsift.devices import Device, need_pytorch
from sentsift.encoders import options as model_names
from sentsift.encoders.distil.ridge import ridge
from sentsift.encoders.distil.source_models import load_source_model
from sentsift.encoders.static.bags import bags_of
from sentsift.errors import InputError
from sentsift.files import write_whole
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.linear import Linear
from sentsift.selection.teachers.model_folder import (
    SHIPPED_VERSION,
    TOKENIZER_FILE,
    ModelRecord,
    read_tokenizer,
    read_weights,
    write_weights,
)
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.training_data import TrainingData

KIND = "static"

# Stored models depend on these three.
MAX_TOKENS = 512
PAIR_ROWS = 1 << 17
PAIR_FACTOR = 40_009

MEANING_PENALTY = 1.0
TOKEN_PENALTY = 0.5
PAIR_SCALE = 0.5
"""Pairs are many and rare, so their votes are held closer to zero."""
LEAST_PROBABILITY = 0.005
MAX_LABELS = 1000
SOLVER_STEPS = 60


@dataclass(frozen=True)
class StaticClassifier:
    """A text's logits are the sum of its votes, over the root of the number of its tokens, and a bias."""

    name: ClassVar[str] = KIND
    labels: list[str]
    linear: Linear
    """Its weights have the shape (vocabulary + PAIR_ROWS, labels)."""
    tokenizer_json: str

    @property
    def size_bytes(self) -> int:
        return self.linear.weights.nbytes

    def probabilities(self, texts: list[str]) -> Floats:
        return self.linear.probabilities(_features(self._tokenizer, texts))

    @cached_property
    def _tokenizer(self) -> model2vec_rs.Tokenizer:
        return model2vec_rs.Tokenizer.from_str(self.tokenizer_json)


class StaticSpec(TeacherSpec):
    needs_examples = True
    can_save = True
    can_ship = True
    can_teach_itself = False
    needs_many_rows = True

    def check(self, context: TeacherContext) -> None:
        if len(context.labels) > MAX_LABELS:
            raise InputError(f"A static table holds at most {MAX_LABELS:,} labels. Name another --student.")

    def build(self, context: TeacherContext) -> StaticClassifier:
        data = context.training_data()
        model = model_names.MINILM
        if is_multilingual(data.texts):
            need_pytorch("For Chinese and other scripts, static", None, "sentence_transformers")
            model = model_names.MULTILINGUAL
        source = load_source_model(model, data.texts, context.device)
        tokenizer = Tokenizer.from_str(source.tokenizer.to_str())
        tokenizer.post_processor = None  # It would add special tokens, which the quick tokenizer never does.
        tokenizer_json = tokenizer.to_str()

        token_vectors = source.token_vectors()
        features = _features(model2vec_rs.Tokenizer.from_str(tokenizer_json), data.texts)
        linear = _fit(features, unit(token_vectors - token_vectors.mean(axis=0)), data)
        return StaticClassifier(data.labels, linear, tokenizer_json)

    def save(self, teacher: Teacher, folder: Path) -> ModelRecord:
        assert isinstance(teacher, StaticClassifier)
        write_whole(folder / TOKENIZER_FILE, teacher.tokenizer_json.encode())
        checksum = write_weights(folder, {"weights": teacher.linear.weights, "bias": teacher.linear.bias})
        return ModelRecord(version=SHIPPED_VERSION, kind=KIND, labels=teacher.labels, checksum=checksum)

    def ship(self, teacher: Teacher, folder: Path) -> ModelRecord:
        from sentsift.selection.teachers.onnx.graphs import TableShape, write_token_votes

        assert isinstance(teacher, StaticClassifier)
        record = self.save(teacher, folder)
        write_token_votes(
            folder,
            teacher.linear,
            teacher.tokenizer_json,
            TableShape(MAX_TOKENS, PAIR_ROWS, PAIR_FACTOR),
            teacher.labels,
        )
        return record

    @classmethod
    def restore(cls, folder: Path, record: ModelRecord, device: Device) -> StaticClassifier:
        arrays = read_weights(folder, record)
        return StaticClassifier(
            record.labels, Linear(arrays["weights"], arrays["bias"]), read_tokenizer(folder).to_str()
        )


def _features(tokenizer: model2vec_rs.Tokenizer, texts: list[str]) -> sparse.csr_array:
    """(texts, vocabulary + PAIR_ROWS). Each known token of a text and its pair, over the root of the tokens' number."""
    tokens, offsets = tokenizer.tokenize(texts, MAX_TOKENS)
    tokens = tokens.astype(np.int64)
    offsets = offsets.astype(np.int64)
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
