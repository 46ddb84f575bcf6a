"""A teacher that answers in a person's place."""

import os
from collections.abc import Sequence

import numpy as np

from sentsift.devices import Device
from sentsift.errors import InputError
from sentsift.labelling.backend import ProjectBackend
from sentsift.labelling.models import OTHER, Added, Answer, BatchRequest, Submission
from sentsift.labelling.plans import with_names_as_examples
from sentsift.progress import progress, showing_progress
from sentsift.selection.example import Example
from sentsift.selection.label_names import LabelNames
from sentsift.selection.modes.table import BASELINE_MODE
from sentsift.selection.request import Request
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.matching import MatchedTeacher
from sentsift.selection.teachers.options import LlmOptions
from sentsift.selection.teachers.specs import parse_teacher

FEWEST_IN_ROUND = 20
MOST_ROUNDS = 25


def make_stand_in(
    project: ProjectBackend, teacher: object, renamed: Sequence[str], llm: LlmOptions, device: Device
) -> MatchedTeacher:
    """A model that was trained elsewhere need not know `other`."""
    labels = project.outline().labels
    if isinstance(teacher, str | os.PathLike):
        teacher = _named_teacher(project, teacher, llm, device)
    try:
        return MatchedTeacher.of(teacher, [*labels, OTHER], renamed)
    except InputError:
        if len(labels) == 1:
            raise
        return MatchedTeacher.of(teacher, labels, renamed)


def let_answer(project: ProjectBackend, teacher: MatchedTeacher, name: str, size: int) -> Added:
    """Ask in rounds, so that each is chosen by the answers before it. Every round's answers are stored at once."""
    round_size = max(FEWEST_IN_ROUND, size // MOST_ROUNDS)
    total = Added()
    with progress(f"Asking {name}", size) as advance:
        while (left := size - sum(dict(total).values())) > 0:
            with showing_progress(False):
                rows = project.next(BatchRequest(size=min(left, round_size))).rows
                if not rows:
                    break
                probabilities = teacher.probabilities([row.text for row in rows])
            answers = [
                Answer(id=row.id, label=None if np.isnan(own).any() else teacher.labels[own.argmax()])
                for row, own in zip(rows, probabilities, strict=True)
            ]
            added = project.add(Submission(answers=tuple(answers), by=name, is_model=True))
            total = Added(**{field: count + getattr(added, field) for field, count in total})
            advance(len(rows))
    return total


def _named_teacher(project: ProjectBackend, name: str | os.PathLike[str], llm: LlmOptions, device: Device) -> object:
    spec = parse_teacher(name)
    outline = project.outline()
    bank = project.bank().backend
    examples = with_names_as_examples(outline)
    descriptions = dict(outline.label_names)
    if all(example.label != OTHER for example in examples):
        if spec.costs_calls:  # A language model needs only the name.
            descriptions[OTHER] = ""
            examples += LabelNames({OTHER: ""}).as_examples()
        elif spec.needs_examples:  # With more random rows than a label has examples, it would answer nothing else.
            request = Request(examples=examples, size=len(examples) // len(outline.labels), mode=BASELINE_MODE)
            examples += [
                Example(text=text, label=OTHER) for text in bank.select(request, None).table["text"].to_pylist()
            ]
    context = TeacherContext(
        examples=examples,
        device=device,
        multilingual=bank.info().multilingual,
        descriptions=descriptions,
        catch_all=OTHER,
        llm=llm,
    )
    return spec.make(context)
