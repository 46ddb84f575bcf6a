"""The student `compact`: a transformer of MiniLM's size, which learns more from few rows than MiniLM does.

It is the first five layers of E5-small or of MiniLM, whichever suits the task, and a sixth that averages the tokens.
docs/design.md gives the reasons.
"""

from pathlib import Path
from typing import Self

from sentsift.devices import model_device
from sentsift.encoders import options as model_names
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.fine_tune import FineTuneSpec
from sentsift.selection.teachers.protocol import Teacher

KEPT_LAYERS = 5


class AveragingSpec(FineTuneSpec):
    """Fine-tunes a BERT model with one more layer, which averages the tokens."""

    @classmethod
    def of_minilm(cls, multilingual: bool) -> Self:
        """MiniLM, which unlike `compact` learns well from the examples alone."""
        return cls(f"fine-tune:{model_names.MULTILINGUAL if multilingual else model_names.MINILM}")

    def stamp(self) -> list[object]:
        return [*super().stamp(), "averaging"]

    def build(self, context: TeacherContext) -> Teacher:
        from sentsift.selection.teachers.averaging import fine_tune_averaging

        device = model_device(context.device)
        return fine_tune_averaging(self.body(context, device), self.kept_layers(context.multilingual), context, device)

    def body(self, context: TeacherContext, device: str) -> str:
        """The model to start from."""
        return self.model(context.multilingual)

    def kept_layers(self, multilingual: bool) -> int | None:
        """How many of the model's own layers stay. None keeps all."""
        return None


class CompactSpec(AveragingSpec):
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

    def check(self, context: TeacherContext) -> None:
        super().check(context)
        if not context.multilingual:
            AveragingSpec.of_minilm(multilingual=False).check(context)

    def body(self, context: TeacherContext, device: str) -> str:
        from sentsift.selection.teachers.bodies import better_body

        usual = self.model(context.multilingual)
        if context.multilingual or context.start is not None:
            return usual
        return better_body(usual, model_names.MINILM, KEPT_LAYERS, context, device)

    def kept_layers(self, multilingual: bool) -> int | None:
        # Cutting the multilingual model costs accuracy and saves little, since its vocabulary is most of its size.
        return None if multilingual else KEPT_LAYERS
