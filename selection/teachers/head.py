"""The teacher and student `head`, a logistic regression on MiniLM's vectors, and the teacher `head:MODEL`."""

from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from sentsift.arrays import Floats
from sentsift.corpus.text.scripts import is_multilingual
from sentsift.devices import Device, has_pytorch, model_device, need_pytorch
from sentsift.encoders import options as model_names
from sentsift.encoders.neural.minilm import MiniLM
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.cache import Compute, TextCache
from sentsift.selection.teachers.committee.spec import make_lone_head
from sentsift.selection.teachers.linear import Linear
from sentsift.selection.teachers.model_folder import (
    MULTILINGUAL_VERSION,
    ModelRecord,
    folder_stamp,
    read_weights,
    write_weights,
)
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.teachers.vectors import SentenceVectors

KIND = "head"

PENALTY = 1 / 300
"""This is multiplied by the root of the number of examples, which keeps confidences honest from dozens of examples
to thousands."""
OTHER_SCRIPTS_SHARE = 0.5
"""The multilingual model needs PyTorch. Without it, the English one serves until this share is in other scripts."""


@dataclass(frozen=True)
class Head:
    name: ClassVar[str] = KIND
    labels: list[str]
    linear: Linear
    embed: Compute
    multilingual: bool
    """Whether `embed` is the multilingual MiniLM."""

    @property
    def size_bytes(self) -> int | None:
        return SentenceVectors(_model_name(self.multilingual), "cpu").size_bytes

    def probabilities(self, texts: list[str]) -> Floats:
        return self.linear.probabilities(self.embed(texts))


class HeadSpec(TeacherSpec):
    needs_examples = True
    can_save = True
    can_ship = True

    @classmethod
    def for_name(cls, name: str) -> TeacherSpec:
        return cls(name) if name == KIND else ModelHeadSpec(name)

    @classmethod
    def accepts(cls, argument: str | None) -> bool:
        return argument != ""

    def prepare(self, context: TeacherContext) -> None:
        super().prepare(context)
        embed = minilm_on(context.device, context.multilingual and has_pytorch())
        embed(["Download it now."])

    def build(self, context: TeacherContext) -> Head:
        data = context.training_data()
        multilingual = _wants_multilingual_model(data.texts, context.multilingual)
        embed = minilm_on(context.device, multilingual)
        model = _model_name(multilingual)
        vectors = TextCache(["head", folder_stamp(model, Path(model)), model_device(context.device)])
        embed = partial(vectors.computed, compute=embed, description="Encoding")
        penalty = PENALTY * float(np.sqrt(data.repeats.sum()))
        linear = Linear.logistic(embed(data.texts), data, penalty)
        return Head(data.labels, linear, embed, multilingual)

    def save(self, teacher: Teacher, folder: Path) -> ModelRecord:
        assert isinstance(teacher, Head)
        checksum = write_weights(folder, {"weights": teacher.linear.weights, "bias": teacher.linear.bias})
        version = MULTILINGUAL_VERSION if teacher.multilingual else 1
        return ModelRecord(
            version=version, kind=KIND, labels=teacher.labels, checksum=checksum, multilingual=teacher.multilingual
        )

    def ship(self, teacher: Teacher, folder: Path) -> ModelRecord:
        from sentsift.selection.teachers.onnx.files import record_of
        from sentsift.selection.teachers.onnx.graphs import write_minilm_head

        assert isinstance(teacher, Head)
        assert not teacher.multilingual, "train refuses it at the start"
        write_minilm_head(folder, teacher.linear, teacher.labels)
        return record_of(folder, teacher.labels)

    @classmethod
    def restore(cls, folder: Path, record: ModelRecord, device: Device) -> Head:
        arrays = read_weights(folder, record)
        linear = Linear(arrays["weights"], arrays["bias"])
        return Head(record.labels, linear, minilm_on(device, record.multilingual), record.multilingual)


class ModelHeadSpec(TeacherSpec):
    """`head:MODEL`, for any encoder."""

    needs_examples = True

    @property
    def folder(self) -> Path:
        return Path(self.argument)

    def prepare(self, context: TeacherContext) -> None:
        super().prepare(context)
        SentenceVectors(self.argument, context.device).download()

    def build(self, context: TeacherContext) -> Teacher:
        return make_lone_head(self.name, SentenceVectors(self.argument, context.device), context)


@cache
def minilm_on(device: Device, multilingual: bool) -> Compute:
    """MiniLM, loaded once for each process. The English model on a CPU runs through ONNX, and so needs no PyTorch."""
    if multilingual:
        need_pytorch("For Chinese and other scripts, head", "name ngram in its place (as in --teacher ngram)")
    elif model_device(device) == "cpu":
        return MiniLM().encode_each
    from sentsift.encoders.neural.torch_minilm import TorchMiniLM

    return TorchMiniLM(_model_name(multilingual), model_device(device)).encode


def _model_name(multilingual: bool) -> str:
    return model_names.MULTILINGUAL if multilingual else model_names.MINILM


def _wants_multilingual_model(texts: list[str], bank_is_multilingual: bool) -> bool:
    if has_pytorch():
        return bank_is_multilingual or is_multilingual(texts)
    return is_multilingual(texts, OTHER_SCRIPTS_SHARE)
