"""A language model as a teacher. It labels the rows of which a cheap model is unsure, and teaches that model."""

from dataclasses import dataclass, replace

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.errors import InputError, counted, warn
from sentsift.progress import announce
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.committee.committee import Committee
from sentsift.selection.teachers.committee.spec import MAX_EXAMPLES, make_committee
from sentsift.selection.teachers.llm.answers import Answers
from sentsift.selection.training_data import TrainingData

DEFAULT_MAX_CALLS = 1000
ROUNDS = 4
"""The cheap model is fitted anew after each part of the calls, so that it does not ask the same thing many times."""
MARGIN_DECIMALS = 3
"""Margins are rounded, so that a rerun on other hardware picks the same rows and finds their answers in the cache."""


@dataclass(frozen=True)
class LanguageModelTeacher:
    name: str
    answers: Answers
    context: TeacherContext

    @property
    def labels(self) -> list[str]:
        return self.context.labels

    def probabilities(self, texts: list[str]) -> Floats:
        """Ask about every text. A selection does not, since it goes through `for_pool`."""
        calls = len(self.answers.unanswered(texts))
        if calls > 0:
            announce(f"Asking {self.answers.model} about {counted(calls, 'row')}.")
        return self.answers.of(texts)

    def for_pool(self, texts: list[str], wanted: int) -> "TaughtCommittee":
        texts = list(dict.fromkeys(texts))
        budget = self.answers.options.max_calls or min(wanted, DEFAULT_MAX_CALLS)
        # The pool of `train` grows once. Rows that were answered before then count towards the calls.
        answered = dict(self.context.answered)
        calls = max(0, min(len(texts), budget) - len(answered))
        if calls > 0:
            most_calls = min(max(len(texts), wanted), budget)
            announce(
                f"Asking {self.answers.model} at {self.answers.options.llm_url} about {calls:,} of "
                f"{counted(len(texts), 'row')}, with at most {counted(most_calls, 'call')} in all. "
                "Earlier answers cost none."
            )
        committee = self._committee(answered).for_pool(texts, wanted)
        for round_calls in filter(None, map(len, np.array_split(np.arange(calls), ROUNDS))):
            remaining = [text for text in texts if text not in answered]
            asked = [remaining[row] for row in _least_sure(committee.probabilities(remaining), round_calls)]
            answered.update(zip(asked, self.answers.of(asked), strict=True))
            committee = self._committee(answered).for_pool(texts, wanted)
        self._check_abstentions(answered)
        return TaughtCommittee(f"{self.name}, with a committee for the other rows", committee, answered)

    def _committee(self, answered: dict[str, Floats]) -> Committee:
        data = self.context.training_data()
        labelled = [text for text, row in answered.items() if not np.isnan(row).any()][
            : max(0, MAX_EXAMPLES - len(data))
        ]
        if labelled:
            data += TrainingData.soft(labelled, self.labels, np.array([answered[text] for text in labelled]))
        return make_committee(replace(self.context, data=data), quick=True)

    def _check_abstentions(self, answered: dict[str, Floats]) -> None:
        """Failed calls, and an earlier round's abstentions, have had their own warnings."""
        unlabelled = {text for text, row in answered.items() if np.isnan(row).any()}
        abstentions = len(unlabelled - self.answers.failed - self.context.answered.keys())
        replies = len(answered) - len(unlabelled) + abstentions
        message = f"{self.answers.model} gave no label to {abstentions:,} of {counted(replies, 'row')}."
        remedy = "Describe the labels with --label-names, or name a stronger model."
        if replies and abstentions == replies:
            raise InputError(f"{message} {remedy}")
        if 2 * abstentions > replies:
            warn(f"{message} {remedy}")


@dataclass(frozen=True)
class TaughtCommittee:
    """Gives the language model's answer where there is one, and else that of a committee that learnt from those."""

    name: str
    committee: Committee
    answered: dict[str, Floats]

    @property
    def labels(self) -> list[str]:
        return self.committee.labels

    def probabilities(self, texts: list[str]) -> Floats:
        probabilities = self.committee.probabilities(texts)
        for row, text in enumerate(texts):
            if text in self.answered:
                probabilities[row] = self.answered[text]
        return probabilities


def _least_sure(probabilities: Floats, count: int) -> Ints:
    """The rows whose two likeliest labels are closest."""
    second, first = np.sort(probabilities, axis=1)[:, -2:].T
    return np.argsort((first - second).round(MARGIN_DECIMALS), kind="stable")[:count]
