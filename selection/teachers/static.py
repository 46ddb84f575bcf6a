"""The student `static`: a table that gives each token a vote for each label. It runs no neural network."""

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

MAX_TOKENS = 512
MEANING_PENALTY = 1.0
TOKEN_PENALTY = 1.0
SOLVER_STEPS = 60


@dataclass(frozen=True)
class StaticClassifier:
    """A text's logits are the sum of its tokens' votes, over the root of their number, and a bias."""

    name: ClassVar[str] = KIND
    labels: list[str]
    linear: Linear
    """Its weights have the shape (vocabulary, labels)."""
    tokenizer_json: str

    @property
    def size_bytes(self) -> int:
        return self.linear.weights.nbytes

    def probabilities(self, texts: list[str]) -> Floats:
        return self.linear.probabilities(_scaled_bags(self._tokenizer, texts))

    @cached_property
    def _tokenizer(self) -> model2vec_rs.Tokenizer:
        return model2vec_rs.Tokenizer.from_str(self.tokenizer_json)


class StaticSpec(TeacherSpec):
    needs_examples = True
    can_save = True
    can_ship = True
    can_teach_itself = False
    needs_many_rows = True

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
        bags = _scaled_bags(model2vec_rs.Tokenizer.from_str(tokenizer_json), data.texts)
        linear = _fit(bags, unit(token_vectors - token_vectors.mean(axis=0)), data)
        return StaticClassifier(data.labels, linear, tokenizer_json)

    def save(self, teacher: Teacher, folder: Path) -> ModelRecord:
        assert isinstance(teacher, StaticClassifier)
        write_whole(folder / TOKENIZER_FILE, teacher.tokenizer_json.encode())
        checksum = write_weights(folder, {"weights": teacher.linear.weights, "bias": teacher.linear.bias})
        return ModelRecord(version=SHIPPED_VERSION, kind=KIND, labels=teacher.labels, checksum=checksum)

    def ship(self, teacher: Teacher, folder: Path) -> ModelRecord:
        from sentsift.selection.teachers.onnx.graphs import write_token_votes

        assert isinstance(teacher, StaticClassifier)
        record = self.save(teacher, folder)
        write_token_votes(folder, teacher.linear, teacher.tokenizer_json, MAX_TOKENS, teacher.labels)
        return record

    @classmethod
    def restore(cls, folder: Path, record: ModelRecord, device: Device) -> StaticClassifier:
        arrays = read_weights(folder, record)
        return StaticClassifier(
            record.labels, Linear(arrays["weights"], arrays["bias"]), read_tokenizer(folder).to_str()
        )


def _scaled_bags(tokenizer: model2vec_rs.Tokenizer, texts: list[str]) -> sparse.csr_array:
    """(texts, vocabulary). Each known token of a text, over the root of their number."""
    tokens, offsets = tokenizer.tokenize(texts, MAX_TOKENS)
    bags = bags_of(tokens, offsets, tokenizer.vocab_size)
    lengths = np.diff(bags.indptr)
    bags.data /= np.repeat(np.sqrt(lengths, dtype=np.float32), lengths)
    return bags


def _fit(bags: sparse.csr_array, token_vectors: Floats, data: TrainingData) -> Linear:
    """Least squares in two steps. The first gives even an unseen token a vote, by its meaning. The second corrects."""
    label_means = np.average(data.targets, axis=0, weights=data.repeats).astype(np.float32)
    # Scaling a row by the root of n makes its squared error count n times.
    row_scales = np.sqrt(data.repeats, dtype=np.float32)
    design = sparse.csr_array(sparse.diags_array(row_scales) @ bags)
    design.sum_duplicates()
    targets = (row_scales[:, None] * (data.targets - label_means)).astype(np.float32)

    meanings = design @ token_vectors
    penalty = MEANING_PENALTY * np.eye(meanings.shape[1], dtype=np.float32)
    votes = token_vectors @ np.linalg.solve(meanings.T @ meanings + penalty, meanings.T @ targets)
    votes += ridge(design, targets - design @ votes, TOKEN_PENALTY, SOLVER_STEPS)
    return Linear.from_least_squares(votes, label_means)
