"""A run's options, with the recipe's defaults filled in, and the steps that `self-train` and `compare` share."""

import json
import os
import secrets
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import xxhash

from sentsift.arrays import Ints
from sentsift.corpus.options import ExampleOptions
from sentsift.errors import InputError
from sentsift.files import StrPath
from sentsift.selection.bank import Bank
from sentsift.selection.inputs import read_texts
from sentsift.selection.labelled import Labelled
from sentsift.selection.request import Example, Request
from sentsift.selection.result import Selection
from sentsift.selection.selector import Selector
from sentsift.selection.teachers import saved
from sentsift.selection.teachers.protocol import MatchedTeacher, Teacher, name_of
from sentsift.selection.teachers.specs import Trainer, is_trained_here, parse_student, stamp
from sentsift.training.options import HEAD, NGRAM, SELECTING, FineTuning, Recipe
from sentsift.training.students.splits import Splits, sampled
from sentsift.version import VERSION

GOLD_SHARE = 0.25
"""Few examples are repeated until they are this share of what a student sees."""

Asked = TypeVar("Asked", bound=Recipe)


class Plan(Generic[Asked]):
    """Everything that can be refused is refused here, before anything is trained."""

    def __init__(
        self, kind: type[Asked], bank: Selector | StrPath, train: Any, test: Any, options: dict[str, Any]
    ) -> None:
        reading, self._tuning = ExampleOptions.taken_from(options), FineTuning.taken_from(options)
        exclude, teacher = options.pop("exclude", None), options.get("teacher")
        filters = {name: options.pop(name) for name in SELECTING if name in options}
        options |= {role: name_of(options[role]) for role in ("teacher", "student") if options.get(role) is not None}
        self.asked = asked = kind(**options).with_defaults()
        self._own_teacher = None if isinstance(teacher, str | os.PathLike) else teacher
        self.bank = bank if isinstance(bank, Selector) else Bank.open(bank, device=asked.device)
        multilingual = self.bank.info().multilingual
        self.teacher, self.student = _models(asked, multilingual)
        self.trains_teacher = self._own_teacher is None and is_trained_here(self.teacher)
        self._selecting = filters | asked.model_dump(include={"size", "keep", "pool", "min_confidence"})
        request = self._checked_request()

        self.bank._check_scope(request)
        self.splits = Splits.read(train, test, reading)
        self._barred = [*self.splits.test_texts, *read_texts(exclude, reading)]

        self.trainer = Trainer(self._tuning, asked.device, multilingual)
        self.trainer.check(self.student)
        self.given_teacher: MatchedTeacher | None = None
        if self.trains_teacher:
            self.trainer.check(self.teacher)
        else:
            teacher = saved.load(self.teacher, asked.device) if self._own_teacher is None else self._own_teacher
            self.given_teacher = MatchedTeacher.of(teacher, self.splits.labels, request.teacher_label)

    def _checked_request(self) -> Request:
        request = Request(examples=["checked before any file is read"], teacher=self.teacher, **self._selecting)  # type: ignore[arg-type]
        if request.shares == "equal" and request.keep == "all":
            raise InputError("--shares equal balances the teacher's labels, which needs --keep confident. Pass that.")
        if request.teacher_label and self.trains_teacher:
            raise InputError(f"{self.teacher} learns the examples' own labels. Leave out --teacher-label.")
        return request

    @cached_property
    def key(self) -> str:
        """Names all that the results depend on, so that an interrupted run takes up only its own work."""
        rows = [[(row.text, row.label) for row in part] for part in (self.splits.train, self.splits.test)]
        teacher = stamp(self.teacher) if self._own_teacher is None else secrets.token_hex()
        options = [self.asked.model_dump(exclude={"device"}), self._tuning.model_dump(), self._selecting]
        data = [self.bank._identity(), rows, self._barred]
        identity = [VERSION, data, teacher, stamp(self.student), options]
        return xxhash.xxh3_128_hexdigest(json.dumps(identity, default=list).encode())

    def trial(self, train: list[Example], held_out: list[Example], seed: int) -> "Trial":
        examples = sampled(train, self.asked.shots, seed)
        exclude = list(dict.fromkeys([*self._barred, *(row.text for row in held_out)]))
        selecting = self._selecting | {"teacher": self.teacher, "teacher_label": (), "seed": seed}
        request = Request(examples=examples, exclude=exclude, **selecting)  # type: ignore[arg-type]
        gold = Labelled.from_examples(examples, self.splits.labels)
        return Trial(self, request, gold, [row.text for row in held_out])


@dataclass(frozen=True)
class Trial:
    """One training set and one seed. Only `predict` sees the held-out texts."""

    plan: Plan[Any]
    request: Request
    gold: Labelled
    _held_out: list[str]

    def teacher(self) -> Teacher:
        return self.plan.given_teacher or self.plan.trainer.fit(self.plan.teacher, self.gold, self.request.seed)

    def select(self, teacher: Teacher, mode: str, round_: int) -> Selection:
        name = self.plan.teacher if round_ == 1 else f"the student of round {round_ - 1}"
        request = self.request.model_copy(update={"mode": mode, "teacher": name})
        selection = self.plan.bank._select(request, lambda: teacher)
        if not len(selection):
            raise InputError(f"There is nothing to train on. {selection.summary.shortfall}")
        return selection

    def student(self, selection: Selection | None) -> Teacher:
        """Train on a selection, or on the examples alone."""
        data = self.gold if selection is None else self._taught(selection)
        return self.plan.trainer.fit(self.plan.student, data, self.request.seed)

    def predict(self, model: Teacher) -> Ints:
        return np.asarray(MatchedTeacher.of(model, self.gold.labels).probabilities(self._held_out).argmax(axis=1))

    def _taught(self, selection: Selection) -> Labelled:
        texts, gold = selection.table["text"].to_pylist(), self.gold
        probabilities = np.column_stack(selection.table["probabilities"].flatten())
        if self.plan.asked.labels == "hard":
            taught = Labelled.hard(texts, gold.labels, probabilities.argmax(axis=1))
        else:
            taught = Labelled.soft(texts, gold.labels, probabilities)
        repeats = max(1, round(GOLD_SHARE / (1 - GOLD_SHARE) * len(taught) / len(gold)))
        return taught + replace(gold, repeats=gold.repeats * repeats) if self.plan.asked.gold else taught


def _models(asked: Recipe, multilingual: bool) -> tuple[str, str]:
    """The names of the teacher and the student."""
    student = parse_student(asked.student or NGRAM).resolved(multilingual).name
    teacher = asked.teacher or (HEAD if asked.recipe == "distillation" or student == NGRAM else student)
    return parse_student(teacher).resolved(multilingual).name if is_trained_here(teacher) else teacher, student
