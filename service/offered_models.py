"""The teachers, rerankers, tokenizers and trained models that the operator offers.

A request knows them only by name. It can never give a spec of its own, which could read a folder on this machine or
download a model.
"""

import re
from collections.abc import Iterable
from functools import partial

from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer
from sentsift.errors import InputError, counted, listed
from sentsift.indexer.storage.bank_encoder import load_encoder
from sentsift.indexer.storage.store import Store
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.select import select
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.options import LlmOptions
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.teachers.specs import load_teacher, parse_teacher, teacher_for
from sentsift.service.options import ServingOptions

_NAMED_ENTRY = re.compile(r"(?P<name>[\w.-]+)=(?P<spec>.*)")


class ModelMenu:
    """The models of one kind that requests may name, from the values of a flag. Each is SPEC or NAME=SPEC."""

    def __init__(self, noun: str, flag: str, entries: Iterable[str]) -> None:
        self._noun = noun
        self._flag = flag
        self.specs: dict[str, str] = {}
        """By name, in the operator's order."""
        for entry in entries:
            name, spec = _name_and_spec(entry)
            name_is_taken = name in self.specs and self.specs[name] != spec
            if name_is_taken or not spec:
                raise InputError(f"{flag} {name} must stand for one model. Write NAME=SPEC, with a name for each.")
            self.specs[name] = spec

    @property
    def names(self) -> list[str]:
        return list(self.specs)

    def check(self, name: str | None) -> None:
        """Refuse a name that is not offered. None, for a request that names no model, is always allowed."""
        if name is None or name in self.specs:
            return
        remedy = f"Its {self._noun}s are: {listed(self.names)}. Name one" if self.specs else "It has none. Leave it out"
        raise InputError(
            f"This service has no {self._noun} {listed([name])}. {remedy}, or ask its operator to list that "
            f"one with sentsift serve {self._flag}."
        )

    def spec_of(self, name: str | None) -> str | None:
        """Check a request's name for a model, and give the spec that it stands for."""
        self.check(name)
        return None if name is None else self.specs[name]


class OfferedModels:
    """Selects with the models that a request names.

    All that can be loaded or checked is, when the service starts, so that a mistake stops the start and not a request.
    """

    def __init__(self, options: ServingOptions, multilingual: bool) -> None:
        self.device = options.device
        self.llm = LlmOptions.from_keywords(options.model_dump(include=set(LlmOptions.model_fields)))
        self.classifiers = ModelMenu("model", "--model", options.model)
        self.teachers = ModelMenu("teacher", "--teacher", options.teacher)
        self.llm.check_teacher(*self.teachers.specs.values())
        self.rerankers = ModelMenu("reranker", "--rerank", options.rerank)
        self.tokenizers = ModelMenu("tokenizer", "--tokenizer", options.tokenizer)

        self._shared_teachers: dict[str, Teacher] = {}  # by spec, so that two names for one model load it once
        context = TeacherContext(device=self.device, multilingual=multilingual, llm=self.llm)
        for spec in dict.fromkeys(self.teachers.specs.values()):
            parsed = parse_teacher(spec)
            if parsed.made_per_request:
                parsed.prepare(context)
            else:
                self._shared_teachers[spec] = parsed.make(context)
        self._classifiers = {
            name: load_teacher(spec, device=self.device) for name, spec in self.classifiers.specs.items()
        }
        self._encoders = {name: load_encoder(spec, device=self.device) for name, spec in self.rerankers.specs.items()}
        self._tokenizers = {name: TrainerTokenizer.load(spec) for name, spec in self.tokenizers.specs.items()}

    def check(self, request: Request) -> None:
        """Refuse a request that names a model which is not offered."""
        self.teachers.check(request.teacher)
        self.rerankers.check(request.rerank)
        self.tokenizers.check(request.tokenizer)

    def classifier(self, name: str | None) -> Teacher:
        """The model that a prediction names. It need name none if only one is offered."""
        names = self.classifiers.names
        if name is None and len(names) != 1:
            remedy = f"Name one of: {listed(names)}" if names else "Ask its operator to list one with serve --model"
            raise InputError(f"This service has {counted(len(names), 'model')}. {remedy}.")
        self.classifiers.check(name)
        return self._classifiers[names[0] if name is None else name]

    def select(self, store: Store, request: Request) -> Selection:
        self.check(request)
        teacher_spec = self.teachers.spec_of(request.teacher)
        get_teacher = partial(self._teacher, teacher_spec, request, store) if teacher_spec else None
        reranker = self._encoders[request.rerank] if request.rerank else None
        tokenizer = self._tokenizers[request.tokenizer] if request.tokenizer else None
        return select(store, request, get_teacher, reranker, tokenizer)

    def _teacher(self, spec: str, request: Request, store: Store) -> Teacher:
        if spec in self._shared_teachers:
            return self._shared_teachers[spec]
        context = TeacherContext(device=self.device, multilingual=store.manifest.multilingual, llm=self.llm)
        return teacher_for(spec, request, context)


def _name_and_spec(entry: str) -> tuple[str, str]:
    """Split NAME=SPEC. A SPEC alone is its own name."""
    match = _NAMED_ENTRY.fullmatch(entry)
    if match is None:
        return entry, entry
    return match["name"], match["spec"]
