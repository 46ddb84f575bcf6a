"""The student `compact`: a transformer of MiniLM's size, which learns more from few rows than MiniLM does.

It is the first five layers of E5-small, and a sixth that averages the tokens. docs/design.md gives the reasons.
"""

from pathlib import Path
from typing import ClassVar, Self

from sentsift.devices import model_device
from sentsift.encoders import options as model_names
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.fine_tune import FineTuneSpec
from sentsift.selection.teachers.protocol import Teacher

KIND = "compact"


class AveragingSpec(FineTuneSpec):
    """Fine-tunes a BERT model with one more layer, which averages the tokens."""

    kept_layers: ClassVar[int | None] = None
    """How many of the model's own layers stay. None keeps all."""

    @classmethod
    def of_minilm(cls, multilingual: bool) -> Self:
        """The best that a small model does with the examples alone."""
        return cls(f"fine-tune:{model_names.MULTILINGUAL if multilingual else model_names.MINILM}")

    def stamp(self) -> list[object]:
        return [*super().stamp(), "averaging", self.kept_layers]

    def build(self, context: TeacherContext) -> Teacher:
        from sentsift.selection.teachers.averaging import fine_tune_averaging

        return fine_tune_averaging(
            self.model(context.multilingual), self.kept_layers, context, model_device(context.device)
        )


class CompactSpec(AveragingSpec):
    kept_layers = 5

    @classmethod
    def accepts(cls, argument: str | None) -> bool:
        return argument is None

    @property
    def folder(self) -> Path | None:
        return None

    def resolved(self, multilingual: bool) -> Self:
        return self

    def model(self, multilingual: bool) -> str:
        return model_names.MULTILINGUAL if multilingual else model_names.E5_SMALL
