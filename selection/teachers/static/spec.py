"""Making, saving and loading the student `static`."""

from pathlib import Path

from tokenizers import Tokenizer

from sentsift.arrays import unit
from sentsift.corpus.text.scripts import is_multilingual, needs_multilingual
from sentsift.devices import Device, has_pytorch, need_pytorch
from sentsift.encoders import options as model_names
from sentsift.encoders.distil.source_models import load_source_model
from sentsift.errors import InputError
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.model_folder import NETWORK_VERSION, ModelRecord
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.teachers.static.network import TokenNetwork
from sentsift.selection.teachers.static.votes import TokenVotes

MAX_LABELS = 1000
FEWEST_ROWS_FOR_NETWORK = 20_000
"""With fewer texts, fragments and words than this, the network has too few steps to learn in."""


class StaticSpec(TeacherSpec):
    """With PyTorch and many rows it makes a small network, which reads the order of the words. Otherwise, votes."""

    needs_examples = True
    can_save = True
    can_ship = True
    can_teach_itself = False
    needs_many_rows = True

    def check(self, context: TeacherContext) -> None:
        if len(context.labels) > MAX_LABELS:
            raise InputError(f"A static table holds at most {MAX_LABELS:,} labels. Name another --student.")

    def stamp(self) -> list[object]:
        """PyTorch decides its form, and in `train` which model hands it down."""
        return [*super().stamp(), has_pytorch()]

    def build(self, context: TeacherContext) -> TokenNetwork | TokenVotes:
        data = context.training_data()
        model = model_names.MINILM
        examples = [example.text for example in context.examples]
        if is_multilingual(data.texts) or needs_multilingual(examples, context.multilingual):
            need_pytorch("For Chinese and other scripts, static", None, "sentence_transformers")
            model = model_names.MULTILINGUAL
        source = load_source_model(model, data.texts, context.device)
        tokenizer = Tokenizer.from_str(source.tokenizer.to_str())
        tokenizer.post_processor = None  # It would add special tokens, which the quick tokenizer never does.
        token_vectors = source.token_vectors()
        meanings = unit(token_vectors - token_vectors.mean(axis=0))

        if not has_pytorch() or len(data) < FEWEST_ROWS_FOR_NETWORK:
            return TokenVotes.fit(tokenizer.to_str(), meanings, data)
        from sentsift.selection.teachers.static.network_training import train_network

        return train_network(tokenizer.to_str(), meanings, data, context.seed)

    def save(self, teacher: Teacher, folder: Path) -> ModelRecord:
        assert isinstance(teacher, TokenNetwork | TokenVotes)
        return teacher.save(folder)

    def ship(self, teacher: Teacher, folder: Path) -> ModelRecord:
        record = self.save(teacher, folder)
        if isinstance(teacher, TokenVotes):  # A network is saved as ONNX in any case.
            teacher.write_onnx(folder)
        return record

    @classmethod
    def restore(cls, folder: Path, record: ModelRecord, device: Device) -> TokenNetwork | TokenVotes:
        form = TokenNetwork if record.version >= NETWORK_VERSION else TokenVotes
        return form.load(folder, record)
