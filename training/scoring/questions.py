"""A multiple-choice question, and each choice joined to its premise."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from sentsift.errors import InputError

_PATTERNS = {None: "{choice}", "qa": "Q: {premise} A: {choice}", "text": "{premise} {choice}"}


class Joined(NamedTuple):
    """A text, and the characters of it that are scored."""

    text: str
    start: int
    end: int
    place: str
    """Where it came from, for a message."""


@dataclass(frozen=True)
class Question:
    premise: str
    choices: list[str]
    label: int | None
    asks: str | None
    """In COPA: cause or effect."""
    place: str

    def joined(self, template: str | None, target: str) -> list[Joined]:
        """With no template, the choices alone."""
        scored = "{premise}" if target == "premise" else "{choice}"
        parts = (self._parts(choice, template) for choice in self.choices)
        return [filled(form, {"{premise}": one, "{choice}": other}, scored, self.place) for form, one, other in parts]

    def _parts(self, choice: str, template: str | None) -> tuple[str, str, str]:
        """The pattern, the premise and the choice."""
        if template != "copa":
            return _PATTERNS.get(template, str(template)), self.premise, choice
        if self.asks is None:
            raise InputError(f'{self.place} has neither cause nor effect as its "question". Pass --template text.')
        if self.asks == "cause":  # turned round, which scores far better than "because"
            return "{choice} so {premise}", _running_on(self.premise), choice.removesuffix(".")
        return "{premise} so {choice}", self.premise.removesuffix("."), _running_on(choice)


def filled(template: str, slots: dict[str, str], scored: str, place: str) -> Joined:
    """Braces in the slots' own texts stay as they are."""
    parts = re.split(f"({'|'.join(map(re.escape, slots))})", template)
    texts = [slots.get(part, part) for part in parts]
    start = len("".join(texts[: parts.index(scored)]))
    return Joined("".join(texts), start, start + len(slots[scored]), place)


def _running_on(clause: str) -> str:
    return clause if re.match(r"I\b|[A-Z]{2}", clause) else clause[0].lower() + clause[1:]
