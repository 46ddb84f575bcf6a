"""Select exactly N sentences that look like your task from a large bank of text."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sentsift.devices import avoid_openmp_clash
from sentsift.errors import BankError, EncoderError, InputError, SentsiftError, SentsiftWarning, ServiceError
from sentsift.version import VERSION

if TYPE_CHECKING:
    from sentsift.clients.client import Client
    from sentsift.encoders.protocol import Encoder
    from sentsift.indexer.storage.bank_encoder import load_encoder
    from sentsift.labelling.labelling import Labelling
    from sentsift.selection.bank import Bank
    from sentsift.selection.decontamination.run import decontaminate
    from sentsift.selection.overlap import overlap
    from sentsift.selection.request import Request
    from sentsift.selection.result import Selection
    from sentsift.selection.teachers.protocol import Teacher
    from sentsift.selection.teachers.specs import load_teacher
    from sentsift.training.compare import compare
    from sentsift.training.course.train import train
    from sentsift.training.pretraining.pretrain import pretrain
    from sentsift.training.scoring.score import score
    from sentsift.training.selftrain.rounds import self_train
    from sentsift.training.students.predict import predict

avoid_openmp_clash()

__version__ = VERSION
__all__ = [
    "Bank",
    "BankError",
    "Client",
    "Encoder",
    "EncoderError",
    "InputError",
    "Labelling",
    "Request",
    "Selection",
    "SentsiftError",
    "SentsiftWarning",
    "ServiceError",
    "Teacher",
    "compare",
    "decontaminate",
    "load_encoder",
    "load_teacher",
    "overlap",
    "predict",
    "pretrain",
    "score",
    "self_train",
    "train",
]

# Imported on first use, so that `sentsift --help` loads neither FAISS nor a model.
_LAZY = {
    "Bank": "sentsift.selection.bank",
    "Client": "sentsift.clients.client",
    "Encoder": "sentsift.encoders.protocol",
    "Labelling": "sentsift.labelling.labelling",
    "Request": "sentsift.selection.request",
    "Selection": "sentsift.selection.result",
    "Teacher": "sentsift.selection.teachers.protocol",
    "compare": "sentsift.training.compare",
    "decontaminate": "sentsift.selection.decontamination.run",
    "load_encoder": "sentsift.indexer.storage.bank_encoder",
    "load_teacher": "sentsift.selection.teachers.specs",
    "overlap": "sentsift.selection.overlap",
    "predict": "sentsift.training.students.predict",
    "pretrain": "sentsift.training.pretraining.pretrain",
    "score": "sentsift.training.scoring.score",
    "self_train": "sentsift.training.selftrain.rounds",
    "train": "sentsift.training.course.train",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'sentsift' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
