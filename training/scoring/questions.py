"""A multiple-choice question, and the passages that join its premise to each choice."""

import re
from dataclasses import dataclass

from sentsift.encoders.neural.templates import Passage, fill_template
from sentsift.errors import InputError
from sentsift.training.scoring.options import CHOICE_SLOT, PREMISE_SLOT, Target

_PATTERNS = {"qa": "Q: {premise} A: {choice}", "text": "{premise} {choice}"}
_KEEPS_ITS_CAPITAL = re.compile(r"I\b|[A-Z]{2}")
"""The pronoun "I", or an acronym."""


@dataclass(frozen=True)
class Question:
    premise: str
    choices: list[str]
    label: int | None
    """The index of the right choice, if it is known."""
    asks_for: str | None
    """In data shaped like COPA, whether the right choice is the premise's "cause" or its "effect"."""
    place: str
    """The file and line, for error messages."""

    def passages(self, template: str | None, target: Target) -> list[Passage]:
        """One passage for each choice. With no template, a passage is the choice alone."""
        scored_slot = PREMISE_SLOT if target == "premise" else CHOICE_SLOT
        if template == "copa":
            return [self._causal_passage(choice, scored_slot) for choice in self.choices]
        pattern = CHOICE_SLOT if template is None else _PATTERNS.get(template, template)
        return [self._fill(pattern, self.premise, choice, scored_slot) for choice in self.choices]

    def _causal_passage(self, choice: str, scored_slot: str) -> Passage:
        """Write "Cause so effect.", which scores far better than "Effect because cause." does."""
        if self.asks_for is None:
            raise InputError(f'{self.place} has neither cause nor effect as its "question". Pass --template text.')
        if self.asks_for == "cause":
            return self._fill("{choice} so {premise}", _mid_sentence(self.premise), _unfinished(choice), scored_slot)
        return self._fill("{premise} so {choice}", _unfinished(self.premise), _mid_sentence(choice), scored_slot)

    def _fill(self, pattern: str, premise: str, choice: str, scored_slot: str) -> Passage:
        return fill_template(pattern, {PREMISE_SLOT: premise, CHOICE_SLOT: choice}, scored_slot, self.place)


def _unfinished(sentence: str) -> str:
    """The sentence as the first clause of a longer one."""
    return sentence.removesuffix(".")


def _mid_sentence(sentence: str) -> str:
    """The sentence as the last clause of a longer one."""
    if _KEEPS_ITS_CAPITAL.match(sentence):
        return sentence
    return sentence[0].lower() + sentence[1:]
