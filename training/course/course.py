"""The course that a student takes: two rounds of selected rows, with a check on held-out examples between them.

In the first round no model sees a third of the examples, which then show whether the bank helps. If it does, the
second round uses all the examples, and dwells on the rows that the student still gets wrong.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from sentsift.arrays import Floats
from sentsift.errors import counted
from sentsift.progress import announce
from sentsift.selection.teachers.base import TeacherSpec
from sentsift.selection.teachers.cache import TextCache
from sentsift.selection.teachers.matching import for_pool
from sentsift.selection.teachers.model_folder import is_saved
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.teachers.remembered import RememberedTeacher
from sentsift.selection.teachers.saved import load_model, save_model
from sentsift.selection.training_data import TrainingData
from sentsift.training.course.check import hold_out
from sentsift.training.course.estimate import announce_estimate
from sentsift.training.course.fragments import with_fragments
from sentsift.training.course.labels import Labeller, doubts_about
from sentsift.training.course.models import examples_alone_spec, main_student_spec
from sentsift.training.course.report import HeldOutCheck
from sentsift.training.course.rows import RowSource
from sentsift.training.selftrain.trial import Trial

STUDENT_FOLDERS = ("round-1", "round-2")
TEACHER_FOLDERS = ("round-1-teacher", "round-2-teacher")
EXAMPLES_SHARE = 0.1
"""The examples are repeated until they are this share of what the student sees."""
DISAGREEMENT_SHARE = 0.25
"""In the second round, so many rows on which the two disagree most count twice, and as many others are left out."""


@dataclass(frozen=True)
class Outcome:
    model: Teacher
    spec: TeacherSpec
    """The kind of `model`."""
    teacher: Teacher | None
    """None if the bank gave no row to label."""
    rows: int
    """How many of the bank's rows the model learnt from."""
    check: HeldOutCheck | None
    """None if no example could be held out."""
    fell_back: bool
    warnings: list[str]


class Course:
    """One run on one trial's examples. With a folder, it keeps each round's models there, to resume from."""

    def __init__(self, trial: Trial, mode: str, folder: Path | None = None) -> None:
        self._trial = trial
        self._experiment = trial.experiment
        self._mode = mode
        self._folder = folder
        self._source = RowSource(trial, mode)
        self._student_spec = main_student_spec(trial)

    @cached_property
    def examples_alone(self) -> RememberedTeacher:
        """The model to beat."""
        return _on_examples_alone(self._trial)

    def run(self) -> Outcome:
        experiment = self._experiment
        if not experiment.student.needs_many_rows:
            return self._two_rounds()
        teacher = experiment.fixed_teacher
        folder = experiment.teacher.folder
        if teacher is not None and folder is not None and is_saved(folder):
            # A model that sentsift trained is quick enough to label the table's rows itself.
            return self._handed_down(Outcome(teacher, experiment.teacher, teacher, 0, None, False, []))
        return self._handed_down(self._two_rounds())

    def _two_rounds(self) -> Outcome:
        first = hold_out(self._trial)
        size = self._experiment.options.size or self._source.default_size()
        first_texts = self._source.texts(first.request, max(1, size // 2))
        if not first_texts:
            return self._fallen_back(teacher=None, check=None)

        announce("1. Making the teacher, from the examples that are not held out.")
        teacher = self._teacher(TEACHER_FOLDERS[0], first.trial)
        first_alone = _on_examples_alone(first.trial)
        if self._folder is not None and not is_saved(self._folder / STUDENT_FOLDERS[0]):
            announce_estimate(self._experiment, teacher, first_alone, first_texts, size)

        announce(f"2. Teaching the student with {counted(len(first_texts), 'row')}.")
        teacher = for_pool(teacher, first_texts, size)
        labeller = Labeller(teacher, first.trial)
        train_first = partial(self._trained, first.trial, labeller.labelled(first_texts))
        student = self._kept_for_resuming(STUDENT_FOLDERS[0], train_first)
        check = first.check(student, first_alone, teacher)
        if check is not None and check.speaks_against_bank:
            return self._fallen_back(teacher, check)

        texts = self._source.texts(self._trial.request, size)
        announce(f"3. Teaching it further, with all the examples and {counted(len(texts), 'row')}.")
        if self._experiment.fixed_teacher is None:
            teacher = for_pool(self._teacher(TEACHER_FOLDERS[1], self._trial, earlier=teacher), texts, size)
            labeller = Labeller(teacher, self._trial)
        rows = labeller.labelled(texts)
        teach_further = partial(self._taught_further, student, rows)
        student = self._kept_for_resuming(STUDENT_FOLDERS[1], teach_further)
        warnings = [*self._source.warnings, *doubts_about(rows, len(texts))]
        return Outcome(student, self._student_spec, teacher, len(rows), check, False, warnings)

    def _teacher(self, name: str, trial: Trial, earlier: Teacher | None = None) -> Teacher:
        """The kinds that cannot be saved, such as the committee, cache their members' work instead."""
        if self._experiment.fixed_teacher is not None:
            return self._experiment.fixed_teacher
        spec = self._experiment.teacher
        folder = self._folder / name if self._folder is not None and spec.can_save else None
        if folder is not None and is_saved(folder):
            return load_model(str(folder), self._experiment.options.device)
        teacher = spec.make(replace(trial.context(trial.gold), answered=getattr(earlier, "answered", {})))
        if folder is not None:
            save_model(spec, teacher, folder)
        return teacher

    def _handed_down(self, outcome: Outcome) -> Outcome:
        """A table of tokens needs many more rows than a large teacher has time for. The outcome's model labels them."""
        spec = self._experiment.student
        texts = self._source.texts(self._trial.request, self._source.size_for_table(self._experiment.options.size))
        announce(f"Handing the model down to {spec.name}, with {counted(len(texts), 'row')}.")
        gold = self._trial.gold
        cache = TextCache(["handed down", self._experiment.key, self._mode, self._trial.request.seed, gold.digest()])
        pieces = with_fragments(texts)
        probabilities = cache.computed(pieces, lambda batch: outcome.model.probabilities(list(batch)), "Labelling")
        model = spec.make(self._trial.context(TrainingData.soft(pieces, gold.labels, probabilities) + gold))
        warnings = list(dict.fromkeys([*self._source.warnings, *outcome.warnings]))
        return replace(outcome, model=model, spec=spec, rows=len(texts), warnings=warnings)

    def _fallen_back(self, teacher: Teacher | None, check: HeldOutCheck | None) -> Outcome:
        announce("The bank did not help. Training on the examples alone.")
        spec = examples_alone_spec(self._trial)
        return Outcome(self.examples_alone.model, spec, teacher, 0, check, True, self._source.warnings)

    def _kept_for_resuming(self, name: str, make_student: Callable[[], Teacher]) -> Teacher:
        if self._folder is None:
            return make_student()
        folder = self._folder / name
        if not is_saved(folder):
            save_model(self._student_spec, make_student(), folder)
        return load_model(str(folder), self._experiment.options.device)

    def _taught_further(self, student: Teacher, rows: TrainingData) -> Teacher:
        lesson = _dwelling_on_disagreement(rows, student.probabilities(rows.texts))
        return self._trained(self._trial, lesson, start=student)

    def _trained(self, trial: Trial, rows: TrainingData, start: Teacher | None = None) -> Teacher:
        repeats = max(1, round(EXAMPLES_SHARE / (1 - EXAMPLES_SHARE) * len(rows) / len(trial.gold)))
        context = trial.context(rows + replace(trial.gold, repeats=repeats * trial.gold.repeats))
        # The user's --epochs are those of the whole course.
        tuning = context.tuning.model_copy(update={"epochs": context.tuning.epochs / 2})
        return self._student_spec.make(replace(context, start=start, tuning=tuning))


def _on_examples_alone(trial: Trial) -> RememberedTeacher:
    return RememberedTeacher(examples_alone_spec(trial), trial.context(trial.gold))


def _dwelling_on_disagreement(rows: TrainingData, student_probabilities: Floats) -> TrainingData:
    disagreement = np.abs(rows.targets - student_probabilities).sum(axis=1)
    least_first = np.argsort(disagreement, kind="stable")
    count = int(DISAGREEMENT_SHARE * len(rows))
    repeats = np.ones(len(rows), np.int64)
    repeats[least_first[:count]] = 0
    repeats[least_first[len(rows) - count :]] = 2
    return replace(rows, repeats=repeats)[repeats > 0]
