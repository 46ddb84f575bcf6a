"""The base class of every kind of teacher, and what a kind is given to make its teacher from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

from sentsift.arrays import Floats
from sentsift.devices import Device, model_device, need_pytorch
from sentsift.errors import InputError
from sentsift.selection.example import Example
from sentsift.selection.teachers.model_folder import ModelRecord, folder_stamp
from sentsift.selection.teachers.options import FineTuning, LlmOptions
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.training_data import TrainingData, labels_of


@dataclass(frozen=True, kw_only=True)
class TeacherContext:
    """The task that a teacher is made for, and the settings to make it with. A kind reads what it needs."""

    examples: Sequence[Example] = ()
    data: TrainingData | None = None
    """Rows to train on in place of the examples. A student's rows have soft labels, which examples cannot hold."""
    seed: int = 0
    device: Device = "auto"
    multilingual: bool = False
    """Whether the bank is multilingual, in which case a default model should be too."""
    tuning: FineTuning = field(default_factory=FineTuning)
    start: Teacher | None = None
    """An earlier model of the same kind, which a transformer trains further, in place. Other kinds start anew."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """What `--label-names` says of each label. The names are among the examples too."""
    catch_all: str | None = None
    """The label for a text that no other fits, if there is one."""
    answered: Mapping[str, Floats] = field(default_factory=dict)
    """What an earlier teacher of this run was told by the same language model, so that it is not paid for again."""
    llm: LlmOptions = field(default_factory=LlmOptions)

    @property
    def labels(self) -> list[str]:
        """The task's labels, in sorted order."""
        if self.data is not None:
            return self.data.labels
        return labels_of(self.examples)

    def training_data(self) -> TrainingData:
        """The texts and labels to train on. Examples with fewer than two labels are refused."""
        if self.data is not None:
            return self.data
        return TrainingData.from_examples(self.examples)


class TeacherSpec(ABC):
    """A teacher's name, parsed: it says what the teacher needs, and makes it.

    A name is KIND or KIND:ARGUMENT. Each kind is a subclass that sets the flags below and writes `build`. Every
    other method has a default. Creating a spec loads no model and reads no file.
    """

    needs_examples: ClassVar[bool] = False
    """Whether it learns from the task's labelled examples."""
    needs_labels: ClassVar[bool] = False
    """Whether it must be told the task's labels, although it learns nothing from the examples."""
    needs_pytorch: ClassVar[bool] = False
    """Whether it always needs PyTorch. A kind that needs it only sometimes calls `need_pytorch` itself."""
    can_save: ClassVar[bool] = False
    """Whether it has `save` and `restore`. A kind that is trained and can be saved may also be a student."""
    can_ship: ClassVar[bool] = False
    """Whether it also has `ship`, and so may be the student of `train`."""
    needs_many_rows: ClassVar[bool] = False
    """Whether, as a student, it wants more rows than a large teacher has the time to label."""
    costs_calls: ClassVar[bool] = False
    """Whether its answers are paid for, so that it must not be asked just to time it."""
    can_teach_itself: ClassVar[bool] = True
    """Whether self-training takes this kind as the default teacher when it is the student."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.argument = name.partition(":")[2]

    @classmethod
    def accepts(cls, argument: str | None) -> bool:
        """Whether a name with this text after its colon is of this kind. None stands for a name with no colon.

        A name that its kind does not accept is taken for a saved model's folder, or a Hugging Face model.
        """
        return argument is None

    @classmethod
    def for_name(cls, name: str) -> "TeacherSpec":
        """The spec of a name that this kind accepts. A kind whose forms differ in their flags has a class for each."""
        return cls(name)

    @abstractmethod
    def build(self, context: TeacherContext) -> Teacher:
        """Train or load the teacher. Callers use `make`, which checks first."""

    @property
    def made_per_request(self) -> bool:
        """Whether each task needs a teacher of its own. If not, one is loaded once and shared."""
        return self.needs_examples or self.needs_labels

    @property
    def folder(self) -> Path | None:
        """Where its model lies if it is on this machine, or None if the name holds no model."""
        return None

    def make(self, context: TeacherContext) -> Teacher:
        """Check, and then train or load the teacher."""
        self.check(context)
        return self.build(context)

    def check(self, context: TeacherContext) -> None:
        """Refuse a teacher that could not be made, without making it. The context may have no examples yet."""
        if self.needs_pytorch:
            need_pytorch(*self.pytorch_advice(context))

    def pytorch_advice(self, context: TeacherContext) -> tuple[str, str]:
        """For the error when PyTorch is missing: what needs it, and what to do in its place."""
        return f"The teacher {self.name}", "use head"

    def prepare(self, context: TeacherContext) -> None:
        """Check the teacher and the device, and download now what the first request would otherwise wait for."""
        model_device(context.device)
        self.check(context)

    def resolved(self, multilingual: bool) -> Self:
        """The spec with any default model spelt out, so that one model has one name in reports."""
        return self

    def stamp(self) -> list[object]:
        """Plain data that changes when the model does, so that a resumed run uses no stale work."""
        return folder_stamp(self.name, self.folder)

    def save(self, teacher: Teacher, folder: Path) -> ModelRecord:
        """Write a teacher that `build` made into an existing folder, and return the record that describes it."""
        raise InputError(f"{self.name} cannot be saved. Name head, ngram or fine-tune:MODEL in its place.")

    def ship(self, teacher: Teacher, folder: Path) -> ModelRecord:
        """Like `save`, but the folder also runs with onnxruntime and tokenizers alone."""
        raise InputError(f"{self.name} cannot be written as ONNX. Name compact, static or head in its place.")

    @classmethod
    def restore(cls, folder: Path, record: ModelRecord, device: Device) -> Teacher:
        """Load what `save` wrote. The record's `kind` is this kind's name in the table."""
        raise InputError(f'{folder} holds a model of the kind "{record.kind}", which cannot be loaded. Train it anew.')
