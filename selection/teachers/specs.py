"""From a name such as head, ngram or fine-tune:MODEL to a teacher or a student. Names are parsed nowhere else."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from sentsift.corpus.options import ExampleOptions
from sentsift.devices import Device
from sentsift.errors import InputError
from sentsift.files import StrPath
from sentsift.selection.example import Example
from sentsift.selection.inputs import read_examples
from sentsift.selection.label_names import LabelNames
from sentsift.selection.request import Request
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.fine_tune import FineTuneSpec
from sentsift.selection.teachers.model_folder import is_saved
from sentsift.selection.teachers.options import FineTuning, LlmOptions, TeacherKeywords
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.teachers.saved import SavedModelSpec
from sentsift.selection.teachers.table import TEACHERS
from sentsift.selection.training_data import labels_of


def parse_teacher(name: StrPath) -> TeacherSpec:
    """The spec that a teacher's name stands for. Nothing is loaded yet.

    A name is KIND or KIND:ARGUMENT, for a kind in `table.py`. Any other name, and any `Path`, stands for a saved
    model or a Hugging Face classifier.
    """
    if isinstance(name, str):
        kind, colon, argument = name.partition(":")
        if kind in TEACHERS and TEACHERS[kind].accepts(argument if colon else None):
            return TEACHERS[kind].for_name(name)
    return SavedModelSpec(os.fspath(name))


def parse_student(name: str) -> TeacherSpec:
    """The spec that a student's name stands for. A student is always trained, so a bare MODEL is fine-tune:MODEL."""
    spec = parse_teacher(name)
    if isinstance(spec, SavedModelSpec):
        return FineTuneSpec.of_model(name)
    if not (spec.needs_examples and spec.can_save):
        raise InputError(
            f"{name} can only be a teacher. As the student, name compact, static, ngram, head or a model to fine-tune."
        )
    return spec


def teacher_for(name: StrPath, request: Request, context: TeacherContext) -> Teacher:
    """Make the named teacher for a request's examples and seed.

    The name may differ from `request.teacher`, which on a service is the operator's alias for it.
    """
    return parse_teacher(name).make(replace(context, examples=request.examples, seed=request.seed))


def load_teacher(
    spec: StrPath, examples: Any = None, *, device: Device = "auto", seed: int = 0, **options: Unpack[TeacherKeywords]
) -> Teacher:
    """Load a model that is trained already, or train one on the examples.

    Args:
        spec: Any name that `--teacher` takes. "committee", "head", "ngram" and the like are trained here. A saved
            model's folder, a Hugging Face classifier and "score:..." are loaded.
        examples: Labelled texts to train on, given as in `Bank.select`. A model that is loaded ignores them.
        device: "auto", "cpu" or "cuda".
        seed: The seed of the training.
        **options: `text_field`, `label_field`, `format` and `encoding` say how to read the examples. `epochs`,
            `learning_rate`, `batch_size` and `max_tokens` say how to fine-tune a transformer. `label_names` join the
            examples or stand in for them. `llm_url` names the server of "llm:MODEL", which is asked about every text.

    Returns:
        A `Teacher`, which `Bank.select`, `predict`, `self_train` and `compare` all take.

    Example:
        >>> teacher = sentsift.load_teacher("ngram", "train.jsonl")
        >>> teacher.labels
        ['cook', 'sail']
        >>> teacher.probabilities(["One text.", "Another.", "A third."]).shape
        (3, 2)
    """
    reading, remaining = ExampleOptions.split_from(options)
    llm, remaining = LlmOptions.split_from(remaining)
    llm.check_teacher(spec)
    names = LabelNames.read(remaining.pop("label_names", None), reading.encoding)
    tuning = FineTuning.from_keywords(remaining)
    has_no_task = examples is None and not names
    # With nothing to train on, "static" can only mean a model that was saved under that name.
    is_folder = has_no_task and spec in TEACHERS and is_saved(Path(spec))
    parsed = parse_teacher(Path(spec) if is_folder else spec)
    if parsed.needs_examples and has_no_task:
        raise InputError(f"{spec} is trained on labelled examples, and there are none. Name a saved model's folder.")
    if parsed.needs_labels and has_no_task:
        raise InputError(f"{spec} takes its labels from examples, and there are none. Name a saved model's folder.")
    rows = []
    if parsed.made_per_request and examples is not None:
        rows = [Example.model_validate(row) for row in read_examples(examples, reading)]
    names = names.spelt_like(labels_of(rows))
    context = TeacherContext(
        examples=[*rows, *names.as_examples()],
        seed=seed,
        device=device,
        tuning=tuning,
        descriptions=names.descriptions,
        llm=llm,
    )
    return parsed.make(context)
