"""The steps that `train`, `self-train` and `compare` share: make a teacher, select, train a student, predict."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sentsift.arrays import Ints
from sentsift.errors import InputError
from sentsift.selection.example import Example
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.matching import MatchedTeacher, for_pool, studies_pools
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
        examples = [*sampled(train, experiment.options.shots, seed), *experiment.name_examples]
        held_out_texts = [row.text for row in held_out]
        request = experiment.request(examples, held_out_texts, seed)
        gold = TrainingData.from_examples(examples, experiment.splits.labels)
        return cls(experiment, request, gold, held_out_texts)

    def holding_out(self, held_out: list[Example]) -> "Trial":
        """The same trial without some of its examples, which it then predicts."""
        texts = [example.text for example in held_out]
        left_out = set(held_out)
        examples = [example for example in self.request.examples if example not in left_out]
        request = self.experiment.request(examples, [*self.held_out_texts, *texts], self.request.seed)
        return Trial(self.experiment, request, TrainingData.from_examples(examples, self.gold.labels), texts)

    def make_teacher(self) -> Teacher:
        """The experiment's fixed teacher, or else one that is made for this trial's examples."""
        if self.experiment.fixed_teacher is not None:
            return self.experiment.fixed_teacher
        return self.experiment.teacher.make(self.context(self.gold))

    def make_teacher_for_pool(self, mode: str) -> Teacher:
        """Like `make_teacher`, but a `PoolTeacher` has studied this mode's candidates, and will study no others."""
        teacher = self.make_teacher()
        if not studies_pools(teacher):
            return teacher
        wanted = self.request.size or 1
        request = self.request.model_copy(update={"mode": mode, "size": wanted * (self.request.pool or 1)})
        pool = self.experiment.bank.backend.select(request.without_teacher(), None)
        return for_pool(teacher, pool.table["text"].to_pylist(), wanted)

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
        return self.experiment.student.make(self.context(data))

    def predict(self, model: Teacher) -> Ints:
        """The number of the label that the model gives to each held-out text. An abstention gets no label's number."""
        probabilities = MatchedTeacher.of(model, self.gold.labels).probabilities(self.held_out_texts)
        no_label = len(self.gold.labels) + len(probabilities)
        return np.where(np.isnan(probabilities).any(axis=1), no_label, probabilities.argmax(axis=1))

    def context(self, data: TrainingData) -> TeacherContext:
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
