"""From a name such as head, ngram or fine-tune:MODEL to a teacher or a student."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from sentsift.arrays import Floats
from sentsift.corpus.options import ExampleOptions
from sentsift.devices import Device, model_device, need_pytorch
from sentsift.encoders import options as names
from sentsift.errors import InputError
from sentsift.files import StrPath
from sentsift.selection.inputs import read_examples
from sentsift.selection.labelled import Labelled
from sentsift.selection.request import Example, Request
from sentsift.selection.teachers import saved
from sentsift.selection.teachers.head import Embed, Head, minilm_on
from sentsift.selection.teachers.ngram import NgramModel
from sentsift.selection.teachers.protocol import Teacher
from sentsift.training.options import FINE_TUNE, HEAD, NGRAM, SCORE, FineTuning


def load_teacher(
    spec: StrPath, examples: Any = None, *, device: Device = "auto", seed: int = 0, **options: Any
) -> Teacher:
    """Load a saved model or a Hugging Face classifier, or train head, ngram or fine-tune:MODEL on the examples.

    The options are those for reading examples, and `epochs`, `learning_rate`, `batch_size` and `max_tokens`.
    """
    reading = ExampleOptions.taken_from(options)
    tuning = FineTuning(**options)
    if not is_trained_here(spec):
        return saved.load(os.fspath(spec), device)
    if examples is None:
        raise InputError(f"{spec} is trained on labelled examples, and there are none. Name a saved model's folder.")
    rows = [Example.model_validate(row) for row in read_examples(examples, reading)]
    return Trainer(tuning, device).fit(str(spec), Labelled.from_examples(rows), seed)


def teacher_for(request: Request, device: Device, multilingual: bool) -> Teacher:
    """The teacher that a request names."""
    assert request.teacher
    if not is_trained_here(request.teacher):
        return saved.load(request.teacher, device)
    return Trainer(FineTuning(), device, multilingual).fit(
        request.teacher, Labelled.from_examples(request.examples), request.seed
    )


def is_trained_here(spec: object) -> bool:
    return isinstance(spec, str) and (spec in (HEAD, NGRAM) or spec.partition(":")[0] == FINE_TUNE)


def trainable(spec: str, multilingual: bool = False) -> str:
    """The one spelling of a model that is to be trained."""
    if spec in (HEAD, NGRAM):
        return spec
    default = names.MULTILINGUAL if multilingual else names.MINILM
    return f"{FINE_TUNE}:{default if spec == FINE_TUNE else spec.removeprefix(FINE_TUNE + ':')}"


class Trainer:
    """Fits models. The heads that one of these fits share their sentence vectors, if it `remembers`."""

    def __init__(self, tuning: FineTuning, device: Device, multilingual: bool = False, remembers: bool = False) -> None:
        """`multilingual` is said of the bank."""
        self._tuning, self._device, self._multilingual = tuning, device, multilingual
        self._embedder: Callable[[bool], Embed] = partial(minilm_on, device)
        if remembers:
            self._embedder = cache(lambda multilingual: _Remembering(minilm_on(device, multilingual)))

    def check(self, spec: str) -> None:
        """Refuse now a model that could not be trained later."""
        model_device(self._device)
        self._fitter(spec)

    def fit(self, spec: str, data: Labelled, seed: int) -> Teacher:
        return self._fitter(spec)(data, seed)

    def _fitter(self, spec: str) -> Callable[[Labelled, int], Teacher]:
        if spec == HEAD:
            return lambda data, _: Head.fit(data, self._embedder, self._multilingual)
        if spec == NGRAM:
            return lambda data, _: NgramModel.fit(data)
        name = trainable(spec, self._multilingual).removeprefix(f"{FINE_TUNE}:")
        need_pytorch(f"Fine-tuning {name}", "use ngram or head")
        from sentsift.encoders.neural.pretrained import check_model
        from sentsift.selection.teachers.finetune import fine_tune

        check_model(name)
        return lambda data, seed: fine_tune(name, data, self._tuning, model_device(self._device), seed)


class _Remembering:
    def __init__(self, embed: Embed) -> None:
        self._embed = embed
        self._vectors: dict[str, Floats] = {}

    def __call__(self, texts: Sequence[str]) -> Floats:
        new = list(filter(lambda text: text not in self._vectors, dict.fromkeys(texts)))
        self._vectors.update(zip(new, self._embed(new), strict=True))
        return np.array(list(map(self._vectors.__getitem__, texts)), np.float32) if texts else self._embed([])


def folder_of(spec: str) -> Path:
    """Where the model would lie, if the spec names one on this machine."""
    return Path(
        spec.removeprefix(SCORE).partition("|")[0] if spec.startswith(SCORE) else spec.removeprefix(f"{FINE_TUNE}:")
    )


def stamp(spec: str) -> list[Any]:
    """Changes when a model's folder does."""
    folder = folder_of(spec)
    files = sorted(folder.glob("*")) if spec not in (HEAD, NGRAM) and folder.is_dir() else []
    return [spec, *((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file())]
