"""A teacher whose answers are cached on disk, and which is made only when it has to answer."""

from collections.abc import Sequence
from functools import cached_property

from sentsift.arrays import Floats
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.cache import TextCache
from sentsift.selection.teachers.protocol import Teacher, size_of
from sentsift.version import VERSION


class RememberedTeacher:
    """Stands for the model that a spec would train in a context. A rerun that asks nothing new trains nothing."""

    def __init__(self, spec: TeacherSpec, context: TeacherContext) -> None:
        self.name = spec.name
        self.labels = context.labels
        self._spec = spec
        self._context = context
        settings = [context.seed, context.multilingual, context.tuning.model_dump()]
        self._cache = TextCache(["probabilities", VERSION, spec.stamp(), context.training_data().digest(), settings])

    @cached_property
    def model(self) -> Teacher:
        return self._spec.make(self._context)

    @property
    def size_bytes(self) -> int | None:
        return size_of(self.model)

    def probabilities(self, texts: list[str]) -> Floats:
        if not self._cache.has_all(texts):
            _ = self.model  # Trained here, it shows its own progress.
        return self._cache.computed(texts, self._compute, "Running the model")

    def _compute(self, texts: Sequence[str]) -> Floats:
        return self.model.probabilities(list(texts))
