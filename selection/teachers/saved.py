"""The teacher that a name of no listed kind stands for: a saved model, or a Hugging Face classifier."""

from pathlib import Path

from sentsift.devices import Device, model_device, need_pytorch
from sentsift.errors import EncoderError, InputError
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.model_folder import (
    ONNX_KIND,
    REPORT_FILE,
    RUN_FILE,
    TRANSFORMER_KIND,
    ModelRecord,
    damaged_record,
    is_saved,
)
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.teachers.table import KINDS_SENTENCE, TEACHERS


class SavedModelSpec(TeacherSpec):
    """A model that is trained already, by its folder or by its name on the Hugging Face hub."""

    @property
    def folder(self) -> Path:
        return Path(self.name)

    def build(self, context: TeacherContext) -> Teacher:
        try:
            return load_model(self.name, context.device)
        except EncoderError as error:
            may_be_mistyped_kind = "/" not in self.name and not self.folder.exists()
            if not may_be_mistyped_kind:
                raise
            raise EncoderError(f"{error} {KINDS_SENTENCE}") from None


def save_model(spec: TeacherSpec, model: Teacher, folder: Path) -> None:
    """Save a model that `spec` made, so that `load_model` reads it."""
    folder.mkdir(parents=True, exist_ok=True)
    record = spec.save(model, folder)
    record.write(folder)


def load_model(name: str, device: Device) -> Teacher:
    """Load a folder that `save_model` wrote, or any Hugging Face classifier by its folder or its name."""
    folder = Path(name)
    if is_saved(folder):
        record = ModelRecord.read(folder)
        is_for_gpu = (folder / "config.json").is_file() and model_device(device) == "cuda"
        if record.kind == ONNX_KIND and not is_for_gpu:
            from sentsift.selection.teachers.onnx.classifier import OnnxClassifier

            return OnnxClassifier(folder, record)
        if record.kind not in (ONNX_KIND, TRANSFORMER_KIND):
            return _restore(folder, record, device)
    elif (folder / RUN_FILE).is_file() and not (folder / REPORT_FILE).exists():
        raise InputError(f"The training in {folder} has not finished. Run its command again to resume.")
    return _load_classifier(name, device)


def _restore(folder: Path, record: ModelRecord, device: Device) -> Teacher:
    if record.kind not in TEACHERS:
        raise damaged_record(folder)
    return TEACHERS[record.kind].restore(folder, record, device)


def _load_classifier(name: str, device: Device) -> Teacher:
    folder = Path(name)
    if folder.exists() and not (folder / "config.json").is_file():
        raise InputError(
            f"{folder} is not a model. Name a folder that train or self-train wrote, or a Hugging Face classifier."
        )
    need_pytorch(f"{name} is taken to be a Hugging Face model, which", "check the name, or use head")
    from sentsift.selection.teachers.classifier import TransformerClassifier

    return TransformerClassifier.load(name, model_device(device))
