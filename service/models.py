"""The teachers and rerankers that the operator listed. A request knows them only by name."""

import re
from collections.abc import Iterable
from functools import partial

from sentsift.devices import has_pytorch
from sentsift.errors import InputError, listed
from sentsift.indexer.storage.bank_encoder import load_encoder
from sentsift.indexer.storage.store import Store
from sentsift.selection.request import Request
from sentsift.selection.result import Selection
from sentsift.selection.select import select
from sentsift.selection.teachers import saved
from sentsift.selection.teachers.head import minilm_on
from sentsift.selection.teachers.specs import Trainer, is_trained_here, teacher_for
from sentsift.service.options import Serving
from sentsift.training.options import HEAD, FineTuning


class Listed(dict[str, str]):
    """Each name's spec."""

    def __init__(self, noun: str, flag: str, entries: Iterable[str]) -> None:
        self._noun, self._flag = noun, flag
        for entry in entries:
            name, spec = match.groups() if (match := re.fullmatch(r"([\w.-]+)=(.*)", entry)) else (entry, entry)
            if not spec or self.setdefault(name, spec) != spec:
                raise InputError(f"{flag} {name} must stand for one model. Write NAME=SPEC, with a name for each.")

    def spec(self, name: str | None) -> str | None:
        if name and name not in self:
            known = f"Its {self._noun}s are: {listed(self)}. Name one" if self else "It has none. Leave it out"
            raise InputError(
                f"This service has no {self._noun} {listed([name])}. {known}, or ask its operator to list that "
                f"one with sentsift serve {self._flag}."
            )
        return self.get(name or "")


class Models:
    """Saved models are loaded once, at the start. The others are trained for each request."""

    def __init__(self, serving: Serving, multilingual: bool) -> None:
        self.device = device = serving.device
        self.teachers = Listed("teacher", "--teacher", serving.teacher)
        self.rerankers = Listed("reranker", "--rerank", serving.rerank)
        specs = set(self.teachers.values())
        self._loaded = {spec: saved.load(spec, device) for spec in specs if not is_trained_here(spec)}
        self._encoders = {name: load_encoder(spec, device=device) for name, spec in self.rerankers.items()}
        for spec in specs - set(self._loaded):
            Trainer(FineTuning(), device, multilingual).check(spec)
        if HEAD in specs:
            minilm_on(device, multilingual and has_pytorch())(["Download it now."])

    def check(self, request: Request) -> None:
        self.teachers.spec(request.teacher)
        self.rerankers.spec(request.rerank)

    def select(self, store: Store, request: Request) -> Selection:
        self.check(request)
        get_teacher = partial(self._teacher, request, store) if request.teacher else None
        return select(store, request, get_teacher, self._encoders.get(request.rerank or ""))

    def _teacher(self, request: Request, store: Store) -> object:
        spec = self.teachers[request.teacher or ""]
        named = request.model_copy(update={"teacher": spec})
        return self._loaded.get(spec) or teacher_for(named, self.device, store.manifest.multilingual)
