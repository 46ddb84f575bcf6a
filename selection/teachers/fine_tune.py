"""The teacher and student `fine-tune:MODEL`: a Hugging Face model, fine-tuned here. Plain `fine-tune` is MiniLM."""

from pathlib import Path
from typing import Self

from sentsift.devices import model_device
from sentsift.encoders import options as model_names
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.model_folder import TRANSFORMER_KIND, ModelRecord
from sentsift.selection.teachers.protocol import Teacher

KIND = "fine-tune"


class FineTuneSpec(TeacherSpec):
    """Its methods import PyTorch only after `check` has found it, since the base install lacks it."""

    needs_examples = True
    needs_pytorch = True
    can_save = True
    can_ship = True

    @classmethod
    def of_model(cls, model: str) -> Self:
        """The spec that fine-tunes this model, which is a folder or a name on the hub."""
        return cls(f"{KIND}:{model}")

    @classmethod
    def accepts(cls, argument: str | None) -> bool:
        return True

    @property
    def folder(self) -> Path | None:
        return Path(self.argument) if self.argument else None

    def resolved(self, multilingual: bool) -> Self:
        return self.of_model(self.model(multilingual))

    def pytorch_advice(self, context: TeacherContext) -> tuple[str, str]:
        return f"Fine-tuning {self.model(context.multilingual)}", "use ngram or head"

    def check(self, context: TeacherContext) -> None:
        super().check(context)
        from sentsift.encoders.neural.loading import check_model

        check_model(self.model(context.multilingual))

    def build(self, context: TeacherContext) -> Teacher:
        from sentsift.selection.teachers.transformer_training import fine_tune

        return fine_tune(self.model(context.multilingual), context, model_device(context.device))

    def save(self, teacher: Teacher, folder: Path) -> ModelRecord:
        from sentsift.selection.teachers.classifier import TransformerClassifier

        assert isinstance(teacher, TransformerClassifier)
        teacher.pretrained.save(folder)
        return ModelRecord(kind=TRANSFORMER_KIND, labels=teacher.labels)

    def ship(self, teacher: Teacher, folder: Path) -> ModelRecord:
        from sentsift.selection.teachers.classifier import TransformerClassifier
        from sentsift.selection.teachers.onnx.files import record_of
        from sentsift.selection.teachers.onnx.from_pytorch import write_transformer

        assert isinstance(teacher, TransformerClassifier)
        self.save(teacher, folder)
        teacher.skip_unread_tokens()
        write_transformer(folder, teacher.pretrained, teacher.labels)
        return record_of(folder, teacher.labels)

    def model(self, multilingual: bool) -> str:
        """The model that the name gives, or else the MiniLM that suits the bank."""
        if self.name != KIND:
            return self.argument
        return model_names.MULTILINGUAL if multilingual else model_names.MINILM
