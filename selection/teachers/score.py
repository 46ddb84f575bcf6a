"""The teacher `score:MODEL|TEMPLATE|LABEL=WORD|LABEL=WORD`: a masked language model that needs no examples."""

from pathlib import Path

from sentsift.devices import model_device
from sentsift.errors import InputError
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.protocol import Teacher


class ScoreSpec(TeacherSpec):
    needs_pytorch = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model, _, prompt = self.argument.partition("|")
        self._template, *entries = prompt.split("|")
        self._labels: list[str] = []
        self._words: list[str] = []
        for entry in entries:
            label, _, word = entry.partition("=")
            self._labels.append(label.strip())
            self._words.append((word or label).strip())

    @classmethod
    def accepts(cls, argument: str | None) -> bool:
        return argument is not None

    @property
    def folder(self) -> Path:
        return Path(self._model)

    def pytorch_advice(self, context: TeacherContext) -> tuple[str, str]:
        return "A scoring teacher", "use head"

    def check(self, context: TeacherContext) -> None:
        super().check(context)
        has_slots = self._template.count("{text}") == 1 and self._template.count("{label}") == 1
        has_choices = len(self._labels) > 1 and _are_distinct(self._labels) and _are_distinct(self._words)
        if not (self._model and has_slots and has_choices):
            raise InputError(
                "A scoring teacher is a model, a template with {text} and {label}, and two or more labels with a word "
                'of their own each. Write it as "score:MODEL|{text} It was {label}.|positive=great|negative=terrible".'
            )

    def build(self, context: TeacherContext) -> Teacher:
        from sentsift.selection.teachers.prompted import PromptedTeacher

        label_words = dict(zip(self._labels, self._words, strict=True))
        return PromptedTeacher(self.name, self._model, self._template, label_words, model_device(context.device))


def _are_distinct(names: list[str]) -> bool:
    """Whether no name is empty, and none is repeated."""
    return all(names) and len(set(names)) == len(names)
