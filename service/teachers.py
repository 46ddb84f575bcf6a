"""The teachers that the operator listed. A request knows them only by name."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from sentsift.devices import Device
from sentsift.errors import InputError, listed
from sentsift.selection.head import minilm_on
from sentsift.selection.request import Request
from sentsift.training import saved
from sentsift.training.models import Trainer, is_trained_here, teacher_for
from sentsift.training.options import HEAD, FineTuning


class Teachers:
    """Saved models are loaded once, at the start. The others are trained for each request."""

    def __init__(self, given: Iterable[str], device: Device) -> None:
        self.device = device
        self.specs: dict[str, str] = {}
        for entry in given:
            name, spec = match.groups() if (match := re.fullmatch(r"([\w.-]+)=(.*)", entry)) else (entry, entry)
            if not spec or self.specs.setdefault(name, spec) != spec:
                raise InputError(f"--teacher {name} must stand for one model. Write NAME=SPEC, with a name for each.")
        specs = set(self.specs.values())
        self._loaded = {spec: saved.load(spec, device) for spec in specs if not is_trained_here(spec)}
        for spec in specs - set(self._loaded):
            Trainer(FineTuning(), device).check(spec)
        if HEAD in specs:
            minilm_on(device)(["Download it now."])

    def spec(self, name: str | None) -> str | None:
        if name and name not in self.specs:
            known = f"Its teachers are: {listed(self.specs)}. Name one" if self.specs else "It has none. Leave it out"
            raise InputError(
                f"This service has no teacher {listed([name])}. {known}, or ask its operator to list that "
                "one with sentsift serve --teacher."
            )
        return self.specs.get(name or "")

    def getter(self, request: Request) -> Callable[[], object] | None:
        if not (spec := self.spec(request.teacher)):
            return None
        if spec in self._loaded:
            return lambda: self._loaded[spec]
        return partial(teacher_for, request.model_copy(update={"teacher": spec}), self.device)
