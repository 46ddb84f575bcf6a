"""Everything that `train`, `self-train` and `compare` settle before they train: options, data, bank and models."""

import json
import os
import secrets
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import xxhash

from sentsift.corpus.labels import spellings_like
from sentsift.corpus.options import SplitOptions
from sentsift.corpus.text.scripts import needs_multilingual
from sentsift.devices import INSTALL, has_pytorch, model_device
from sentsift.errors import InputError
from sentsift.files import StrPath
from sentsift.selection.bank import Bank
from sentsift.selection.example import Example
from sentsift.selection.inputs import read_exclusions
from sentsift.selection.keep.table import KEEP_RULES
from sentsift.selection.request import Request
from sentsift.selection.selector import Selector
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.class_numbers import with_named_classes
from sentsift.selection.teachers.committee.spec import check_example_count
from sentsift.selection.teachers.head import HeadSpec
from sentsift.selection.teachers.matching import MatchedTeacher
from sentsift.selection.teachers.options import FineTuning, LlmOptions
from sentsift.selection.teachers.protocol import name_of
from sentsift.selection.teachers.specs import parse_student, parse_teacher
from sentsift.selection.training_data import with_labels
from sentsift.training.options import DEFAULT_TEACHER, REQUEST_OPTIONS, TRAIN_RECIPE, ComparisonOptions, RecipeOptions
from sentsift.training.students.splits import Splits, sampled
from sentsift.version import TRAINING_VERSION

RunOptions = TypeVar("RunOptions", bound=RecipeOptions)


class Experiment(Generic[RunOptions]):
    """A checked run. Whatever can be refused is refused when this is made, before anything is trained or written.

    Attributes:
        options: The run's own options, with the recipe's defaults filled in.
        bank: Where the rows come from.
        splits: The training rows and the test rows.
        name_examples: An example for each of the label names.
        teacher: The teacher's spec. If the user passed a function or a model, this only gives its name.
        student: The student's spec.
        fixed_teacher: The teacher, if it is the same in every trial. None if each trial makes its own.
        context: The settings with which every model of the run is made.
    """

    def __init__(
        self,
        options_class: type[RunOptions],
        bank: Selector | StrPath,
        train: Any,
        test: Any,
        keywords: Mapping[str, Any],
    ) -> None:
        reading, remaining = SplitOptions.split_from(keywords)
        tuning, remaining = FineTuning.split_from(remaining)
        llm, remaining = LlmOptions.split_from(remaining)
        llm.check_teacher(keywords.get("teacher"))
        label_names = remaining.pop("label_names", None)
        self.options = _run_options(options_class, remaining)
        self._teacher_object = _teacher_object(keywords.get("teacher"))
        self._request_fields = {name: keywords[name] for name in REQUEST_OPTIONS if name in keywords}
        self._request_fields |= self.options.model_dump(include={"size", "keep", "pool", "min_confidence"})

        self.bank = bank if isinstance(bank, Selector) else Bank.open(bank, device=self.options.device)
        multilingual = self.bank.info().multilingual
        assert self.options.student, "every recipe has a default student"
        self.student = parse_student(self.options.student).resolved(multilingual)
        self.teacher = _teacher_spec(self.options, self.student).resolved(multilingual)
        request = self._checked_request()

        is_train = self.options.recipe == TRAIN_RECIPE
        self.splits = Splits.read(train, test, reading, label_names, keep_examples=is_train)
        self.name_examples = self.splits.names.as_examples()
        if self.has_only_names and not is_train:
            raise InputError("The papers' recipes need labelled examples. From label names alone, use sentsift train.")
        self._excluded = [*self.splits.test_texts, *read_exclusions(keywords.get("exclude"), reading)]

        if is_train and not self.has_only_names:
            multilingual = needs_multilingual([example.text for example in self.splits.train], multilingual)
        self.context = TeacherContext(
            device=self.options.device,
            multilingual=multilingual,
            tuning=tuning,
            descriptions=self.splits.names.descriptions,
            llm=self._share_of_calls(llm),
        )
        self._check_models()
        self.fixed_teacher = self._load_fixed_teacher(request)

    @cached_property
    def key(self) -> str:
        """A hash of all that the results depend on, so that an interrupted run takes up only its own work."""
        train_rows = [(row.text, row.label) for row in self.splits.train]
        test_rows = [(row.text, row.label) for row in self.splits.test]
        data = [self.bank.backend.identity(), [train_rows, test_rows], self._excluded]
        # Nothing tells whether a Python object has changed, so a run that has one as its teacher is never resumed.
        teacher = self.teacher.stamp() if self._teacher_object is None else secrets.token_hex()
        settings = [self.options.model_dump(exclude={"device"}), self.context.tuning.model_dump(), self._request_fields]
        identity: list[object] = [TRAINING_VERSION, data, teacher, self.student.stamp(), settings]
        # These join only if they are in use, so that a run without them has the key that it always had.
        if self.splits.names:
            identity.append(dict(self.splits.names.descriptions))
        if self.teacher.costs_calls:
            identity.append([self.context.llm.llm_url, self.context.llm.max_calls])
        return xxhash.xxh3_128_hexdigest(json.dumps(identity, default=list).encode())

    def request(self, examples: list[Example], held_out_texts: list[str], seed: int) -> Request:
        """The request of one trial. It never retrieves the test set, the user's exclusions or the held-out texts."""
        return Request.from_keywords(
            {
                **self._request_fields,
                "size": self.options.size or 1,  # A course settles its own size.
                "examples": examples,
                "exclude": list(dict.fromkeys([*self._excluded, *held_out_texts])),
                "teacher": self.teacher.name,
                "teacher_label": (),  # The fixed teacher's labels have been renamed already.
                "seed": seed,
            }
        )

    @property
    def has_only_names(self) -> bool:
        return not with_labels(self.splits.train)

    @property
    def can_time_teacher(self) -> bool:
        """A function may cost money too."""
        return self._teacher_object is None and not self.teacher.costs_calls

    @property
    def can_cache_labels(self) -> bool:
        """A committee's labels, and its like's, depend on the pool that it studied. A Python object may change."""
        return self._teacher_object is None and (self.teacher.can_save or not self.teacher.made_per_request)

    def _share_of_calls(self, llm: LlmOptions) -> LlmOptions:
        """--max-calls bounds a whole comparison, so each teacher that it makes gets an equal part."""
        options = self.options
        if llm.max_calls is None or not isinstance(options, ComparisonOptions):
            return llm
        teachers = options.seeds * (1 if self.splits.test else options.folds)
        if options.recipe == TRAIN_RECIPE:
            teachers *= 1 + max(1, len(options.mode))  # Random text has a course too.
        if llm.max_calls < teachers:
            raise InputError(f"This comparison makes {teachers} teachers, which share --max-calls. Raise that.")
        return llm.model_copy(update={"max_calls": llm.max_calls // teachers})

    @property
    def _makes_teacher_per_trial(self) -> bool:
        return self._teacher_object is None and self.teacher.made_per_request

    def _checked_request(self) -> Request:
        """Check the options for selecting, with a stand-in for the examples, so that no file need be read first."""
        request = Request.from_keywords(
            {**self._request_fields, "size": 1, "examples": ["a stand-in"], "teacher": self.teacher.name}
        )
        if request.shares == "equal" and self.options.recipe != TRAIN_RECIPE and not KEEP_RULES[request.keep].chooses:
            raise InputError("--shares equal balances the teacher's labels, which needs --keep confident. Pass that.")
        if request.teacher_label and self._makes_teacher_per_trial:
            raise InputError(f"{self.teacher.name} learns the examples' own labels. Leave out --teacher-label.")
        self.bank.backend.check_scope(request)
        return request

    def _check_models(self) -> None:
        model_device(self.options.device)
        self.student.check(replace(self.context, examples=[*self.splits.train, *self.name_examples]))
        if self._makes_teacher_per_trial:
            self.teacher.check(self.context)
        if self.options.recipe != TRAIN_RECIPE:
            return
        check_example_count(len(sampled(self.splits.train, self.options.shots, self.options.seed)))
        if not self.student.can_ship:
            raise InputError(f"{self.student.name} cannot be written as ONNX. For speed, name static as the student.")
        if self.context.multilingual and not has_pytorch():
            raise InputError(f"For Chinese and other scripts, train needs PyTorch. {INSTALL}.")
        if self.context.multilingual and isinstance(self.student, HeadSpec):
            raise InputError("For Chinese and other scripts, head cannot be written as ONNX. Leave out --student.")

    def _load_fixed_teacher(self, request: Request) -> MatchedTeacher | None:
        if self._makes_teacher_per_trial:
            return None
        teacher = self._teacher_object
        if teacher is None:
            teacher = self.teacher.make(self.context)
        labels = self.splits.labels
        class_names = self.splits.class_names
        if class_names and not request.teacher_label:
            teacher = with_named_classes(teacher, labels, class_names)
        spellings = spellings_like(request.teacher_label, labels, class_names)
        return MatchedTeacher.of(teacher, labels, [spellings.get(label, label) for label in request.teacher_label])


def _run_options(options_class: type[RunOptions], keywords: Mapping[str, Any]) -> RunOptions:
    """The options model, which holds a teacher or a student only by its name."""
    own = {name: value for name, value in keywords.items() if name not in (*REQUEST_OPTIONS, "exclude")}
    model_names = {role: name_of(own[role]) for role in ("teacher", "student") if own.get(role) is not None}
    return options_class.from_keywords(own | model_names).with_defaults()


def _teacher_object(teacher: object) -> object | None:
    """The teacher, if it was passed as a function or a model, and None if it was named."""
    return None if isinstance(teacher, str | os.PathLike) else teacher


def _teacher_spec(options: RecipeOptions, student: TeacherSpec) -> TeacherSpec:
    if options.teacher:
        return parse_teacher(options.teacher)
    if options.recipe == "distillation" or not student.can_teach_itself:
        return parse_teacher(DEFAULT_TEACHER)
    return student
