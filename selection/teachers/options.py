"""The options of training a teacher or a student. The shell's help imports this module, so it stays light."""

from typing import TypedDict

from pydantic import Field

from sentsift.corpus.options import ExampleKeywords
from sentsift.options import Options


class FineTuning(Options):
    epochs: float = Field(default=2, gt=0, le=1000)
    """Passes of a transformer over its rows. A small set gets more, as it needs them."""
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    """A transformer's peak learning rate. By default it follows the model's width."""
    batch_size: int = Field(default=16, ge=1, le=1 << 16)
    """A transformer's rows in one step."""
    max_tokens: int = Field(default=256, ge=8, le=1 << 16)
    """How much of a text a transformer is trained on."""


class FineTuningKeywords(TypedDict, total=False):
    """The fields of `FineTuning`, as keyword arguments."""

    epochs: float
    learning_rate: float | None
    batch_size: int
    max_tokens: int


class TeacherKeywords(ExampleKeywords, FineTuningKeywords, total=False):
    """The options of `load_teacher`: how to read the examples, and how to fine-tune."""
