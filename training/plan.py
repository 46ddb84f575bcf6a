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
from sentsift.devices import model_device
from sentsift.errors import InputError
from sentsift.files import StrPath
from sentsift.indexer.scope import Scope
from sentsift.indexer.store import Store
from sentsift.selection.bank import Bank
from sentsift.selection.inputs import read_texts
from sentsift.selection.labelled import Labelled
from sentsift.selection.request import Example, Request
from sentsift.selection.result import Selection
from sentsift.selection.select import select
from sentsift.selection.teacher import Matched, Teacher, name_of
from sentsift.training import saved
from sentsift.training.models import Trainer, is_trained_here, stamp, trainable
from sentsift.training.options import HEAD, NGRAM, RECIPES, SELECTING, Comparing, FineTuning, Recipe
from sentsift.training.splits import Splits, sampled
from sentsift.version import VERSION

GOLD_SHARE = 0.25
"""Few examples are repeated until they are this share of what a student sees."""

Asked = TypeVar("Asked", bound=Recipe)


class Plan(Generic[Asked]):
    """Everything that can be refused is refused here, before anything is trained."""

    def __init__(self, kind: type[Asked], bank: Bank | StrPath, train: Any, test: Any, options: dict[str, Any]) -> None:
        options = {
            name: os.fspath(value) if name in ("teacher", "student") and isinstance(value, os.PathLike) else value
            for name, value in options.items()
        }
        reading, tuning = ExampleOptions.taken_from(options), FineTuning.taken_from(options)
        exclude, self._own_teacher = options.pop("exclude", None), None
        if not isinstance(options.get("teacher"), str | None):
            self._own_teacher, options["teacher"] = options["teacher"], name_of(options["teacher"])
        passed = {name: options.pop(name) for name in SELECTING if name in options}
        self.asked = asked = _with_defaults(kind(**options))
        self.student = trainable(asked.student or NGRAM)
        self.teacher = asked.teacher or (
            HEAD if asked.recipe == "distillation" or self.student == NGRAM else self.student
        )
        self.trains_teacher = self._own_teacher is None and is_trained_here(self.teacher)
        self.teacher = trainable(self.teacher) if self.trains_teacher else self.teacher
        self._selecting = passed | asked.model_dump(include={"size", "keep", "pool", "min_confidence"})
        checked = Request(examples=["checked before any file is read"], teacher=self.teacher, **self._selecting)  # type: ignore[arg-type]
        if checked.shares == "equal" and checked.keep == "all":
            raise InputError("--shares equal balances the teacher's labels, which needs --keep confident. Pass that.")
        if checked.teacher_label and self.trains_teacher:
            raise InputError(f"{self.teacher} learns the examples' own labels. Leave out --teacher-label.")

        self.store: Store = (bank if isinstance(bank, Bank) else Bank.open(bank, device=asked.device))._store
        Scope(self.store, checked.source, checked.skip_source, checked.where)
        self.splits = Splits.read(train, test, reading)
        self._barred = [*self.splits.test_texts, *read_texts(exclude, reading)]
        self._tuning, self.trainer = (
            tuning,
            Trainer(tuning, asked.device, remembers=kind is Comparing or asked.rounds > 1),
        )
        model_device(asked.device)
        for spec in [self.student, *[self.teacher] * self.trains_teacher]:
            self.trainer.check(spec)
        self.given_teacher: Matched | None = None
        if not self.trains_teacher:
            teacher = saved.load(self.teacher, asked.device) if self._own_teacher is None else self._own_teacher
            self.given_teacher = Matched.of(teacher, self.splits.labels, checked.teacher_label)

    @cached_property
    def key(self) -> str:
        """Names all that the results depend on, so that an interrupted run takes up only its own work."""
        rows = [[(row.text, row.label) for row in part] for part in (self.splits.train, self.splits.test)]
        teacher = stamp(self.teacher) if self._own_teacher is None else secrets.token_hex()
        options = [self.asked.model_dump(exclude={"device"}), self._tuning.model_dump(), self._selecting]
        identity = [
            VERSION,
            self.store.manifest.model_dump_json(),
            rows,
            self._barred,
            teacher,
            stamp(self.student),
            options,
        ]
        return xxhash.xxh3_128_hexdigest(json.dumps(identity, default=list).encode())

    def trial(self, train: list[Example], held_out: list[Example], seed: int) -> "Trial":
        examples = sampled(train, self.asked.shots, seed)
        exclude = list(dict.fromkeys([*self._barred, *(row.text for row in held_out)]))
        selecting = self._selecting | {"teacher": self.teacher, "teacher_label": (), "seed": seed}
        request = Request(examples=examples, exclude=exclude, **selecting)  # type: ignore[arg-type]
        return Trial(
            self, request, Labelled.from_examples(examples, self.splits.labels), [row.text for row in held_out]
        )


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
        selection = select(self.plan.store, request, lambda: teacher)
        if not len(selection):
            raise InputError(f"There is nothing to train on. {selection.summary.shortfall}")
        return selection

    def student(self, selection: Selection | None) -> Teacher:
        """Train on a selection, or on the examples alone."""
        data = self.gold if selection is None else self._taught(selection)
        return self.plan.trainer.fit(self.plan.student, data, self.request.seed)

    def predict(self, model: Teacher) -> Ints:
        return np.asarray(Matched.of(model, self.gold.labels).probabilities(self._held_out).argmax(axis=1))

    def _taught(self, selection: Selection) -> Labelled:
        texts, gold = selection.table["text"].to_pylist(), self.gold
        probabilities = np.column_stack(selection.table["probabilities"].flatten())
        if self.plan.asked.labels == "hard":
            taught = Labelled.hard(texts, gold.labels, probabilities.argmax(axis=1))
        else:
            taught = Labelled.soft(texts, gold.labels, probabilities)
        repeats = max(1, round(GOLD_SHARE / (1 - GOLD_SHARE) * len(taught) / len(gold)))
        return taught + replace(gold, repeats=gold.repeats * repeats) if self.plan.asked.gold else taught


def _with_defaults(asked: Asked) -> Asked:
    defaults = dict(RECIPES[asked.recipe])
    if asked.pool or asked.min_confidence is not None:
        defaults["keep"] = "confident"
    if (asked.keep or defaults["keep"]) == "all":
        defaults.pop("pool", None)
    return asked.model_copy(update={name: value for name, value in defaults.items() if getattr(asked, name) is None})
