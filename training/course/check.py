"""Holding out some examples, to see whether the bank's rows help."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import bdtr

from sentsift.selection.example import Example
from sentsift.selection.folds import NO_FOLD
from sentsift.selection.request import Request
from sentsift.selection.teachers.committee.spec import committee_folds
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.training_data import places_of, with_labels
from sentsift.training.course.report import HeldOutCheck
from sentsift.training.selftrain.trial import Trial

FALSE_ALARM_CHANCE = 0.1
"""A dozen examples favour the worse model often. So the examples alone must win by more than chance would give."""


@dataclass(frozen=True)
class FirstRound:
    trial: Trial
    """The whole trial without the held-out examples."""
    held_out: list[Example]

    @property
    def request(self) -> Request:
        return self.trial.request

    def check(self, student: Teacher, examples_alone: Teacher, teacher: Teacher) -> HeldOutCheck | None:
        if not self.held_out:
            return None
        truth = places_of(self.held_out, self.trial.gold.labels)
        student_is_right = self.trial.predict(student) == truth
        alone_is_right = self.trial.predict(examples_alone) == truth
        # A sign test, on the examples that only one of the two gets right.
        wins = int(np.sum(student_is_right & ~alone_is_right))
        losses = int(np.sum(alone_is_right & ~student_is_right))
        return HeldOutCheck(
            examples=len(truth),
            examples_alone_right=int(alone_is_right.sum()),
            teacher_right=int(np.sum(self.trial.predict(teacher) == truth)),
            student_right=int(student_is_right.sum()),
            speaks_against_bank=bool(losses > wins and bdtr(wins, wins + losses, 0.5) <= FALSE_ALARM_CHANCE),
        )


def hold_out(trial: Trial) -> FirstRound:
    """Hold out the committee's own first fold, so that the model fine-tuned without it serves both."""
    examples = with_labels(trial.request.examples)
    folds = committee_folds(trial.context(trial.gold))
    if (folds == NO_FOLD).all():
        return FirstRound(trial, [])
    held_out = list(compress(examples, folds == folds[folds != NO_FOLD].min()))
    return FirstRound(trial.holding_out(held_out), held_out)
