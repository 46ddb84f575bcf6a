"""The steps that `self-train` and `compare` share: make a teacher, select, train a student, predict."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sentsift.arrays import Ints
from sentsift.errors import InputError
from sentsift.selection.request import Example, Request
from sentsift.selection.result import Selection
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.matching import MatchedTeacher
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.training_data import TrainingData
from sentsift.training.selftrain.experiment import Experiment
from sentsift.training.students.splits import sampled

GOLD_SHARE = 0.25
"""A few examples are repeated until they are this share of what a student sees."""


@dataclass(frozen=True)
class Trial:
    """An experiment on one training set with one seed. No model sees the held-out texts before `predict`."""

    experiment: Experiment[Any]
    request: Request
    gold: TrainingData
    """The labelled examples."""
    held_out_texts: list[str]

    @classmethod
    def of(cls, experiment: Experiment[Any], train: list[Example], held_out: list[Example], seed: int) -> "Trial":
        examples = sampled(train, experiment.options.shots, seed)
        held_out_texts = [row.text for row in held_out]
        request = experiment.request(examples, held_out_texts, seed)
        gold = TrainingData.from_examples(examples, experiment.splits.labels)
        return cls(experiment, request, gold, held_out_texts)

    def make_teacher(self) -> Teacher:
        """The experiment's fixed teacher, or else one that is made for this trial's examples."""
        if self.experiment.fixed_teacher is not None:
            return self.experiment.fixed_teacher
        return self.experiment.teacher.make(self._context(self.gold))

    def select(self, teacher: Teacher, mode: str, round_number: int) -> Selection:
        """Select rows, and have the teacher label them. After round 1, the teacher is the last round's student."""
        teacher_name = self.experiment.teacher.name
        if round_number > 1:
            teacher_name = f"the student of round {round_number - 1}"
        request = self.request.model_copy(update={"mode": mode, "teacher": teacher_name})
        selection = self.experiment.bank.backend.select(request, lambda: teacher)
        if len(selection) == 0:
            raise InputError(f"There is nothing to train on. {selection.summary.shortfall}")
        return selection

    def train_student(self, selection: Selection | None) -> Teacher:
        """Train on a selection, or with None on the examples alone."""
        data = self.gold if selection is None else self._student_data(selection)
        return self.experiment.student.make(self._context(data))

    def predict(self, model: Teacher) -> Ints:
        """The number of the label that the model gives to each held-out text."""
        probabilities = MatchedTeacher.of(model, self.gold.labels).probabilities(self.held_out_texts)
        return np.asarray(probabilities.argmax(axis=1))

    def _context(self, data: TrainingData) -> TeacherContext:
        return replace(self.experiment.context, examples=self.request.examples, data=data, seed=self.request.seed)

    def _student_data(self, selection: Selection) -> TrainingData:
        options = self.experiment.options
        texts = selection.table["text"].to_pylist()
        probabilities = np.column_stack(selection.table["probabilities"].flatten())
        if options.labels == "hard":
            selected = TrainingData.hard(texts, self.gold.labels, probabilities.argmax(axis=1))
        else:
            selected = TrainingData.soft(texts, self.gold.labels, probabilities)
        if not options.gold:
            return selected
        wanted_gold_rows = GOLD_SHARE / (1 - GOLD_SHARE) * len(selected)
        repeats = max(1, round(wanted_gold_rows / len(self.gold)))
        return selected + replace(self.gold, repeats=self.gold.repeats * repeats)
