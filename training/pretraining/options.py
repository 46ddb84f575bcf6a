"""What is asked of a pretraining, and of a comparison of several."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from sentsift.devices import DEVICE_HELP, Device
from sentsift.options import Names, Options, several
from sentsift.selection.request import Count

Recipe = Literal["tapt", "curated-tapt", "dapt", "dapt-tapt", "knn-tapt", "rand-tapt"]
Objective = Literal["mlm", "whole-word", "clm", "rtd", "rts", "std"]
Model = Annotated[str, Field(min_length=1), BeforeValidator(lambda name: _spelled(name))]

DETECTING = "rtd", "rts", "std"
UNRELATED = "unrelated"
NEIGHBOURS = 50
TAPT_EPOCHS, STEP_BUDGET, PLAIN_EPOCHS = 100, 12_500, 3


def _spelled(name: Any) -> Any:
    return os.fspath(name) if isinstance(name, os.PathLike) else name


class Pretraining(Options):
    recipe: Recipe | None = None
    """One of the paper's. It says what the files are, and sets the length of the run."""
    objective: Objective | None = None
    """Predict masked tokens, masked whole words, or the next token; or tell which tokens a generator replaced, were
    replaced at random, or were shuffled. By default mlm, or clm for a decoder."""
    inherit: Model | None = None
    """A model with the same vocabulary to distil from, less and less over the first half of a stage."""
    max_steps: Count | None = None
    """Steps of the optimiser. With --epochs too, the fewer count."""
    epochs: float | None = Field(None, gt=0, le=100_000)
    """Passes over the text."""
    domain_steps: Count | None = None
    """In dapt-tapt, the steps on the domain's text, if they are to differ."""
    batch_size: int = Field(256, ge=1, le=1 << 16)
    """Rows or blocks in a step, on average, over all devices."""
    device_tokens: int | None = Field(None, ge=8, le=1 << 20)
    """Tokens that a device takes at once; gradients are accumulated for the rest. By default it follows the memory."""
    learning_rate: float = Field(1e-4, gt=0, le=1)
    """The peak, after a warm-up of 6%."""
    max_tokens: int = Field(512, ge=8, le=1 << 16)
    """The length of a block. A longer line is cut into several."""
    layout: Literal["lines", "blocks"] | None = None
    """Train on each row by itself, or on rows packed into blocks. By default lines, and blocks for a domain."""
    neighbours: Count | None = None
    """Rows of the bank for each text, in knn-tapt and rand-tapt.  [default: 50]"""
    source: Names = ()
    """Take only the bank's sources with this name. In dapt they are the domain."""
    seed: int = Field(0, ge=0, lt=2**31)
    """For sampling, masking and training."""
    device: Device = Field("auto", description=DEVICE_HELP)
    dry_run: bool = False
    """Stop after the estimate of the time."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.inherit and self.objective in DETECTING:
            raise ValueError("--inherit distils predicted tokens. Use it with mlm, whole-word or clm.")
        if self.neighbours and self.recipe not in ("knn-tapt", "rand-tapt"):
            raise ValueError("--neighbours is for --recipe knn-tapt and rand-tapt. Name one, or leave it out.")
        if self.domain_steps and self.recipe != "dapt-tapt":
            raise ValueError("--domain-steps is for --recipe dapt-tapt. Pass --max-steps in its place.")
        return self


class Adapting(Options):
    adapt: Model | None = None
    """Compare ways of pretraining this language model further, in place of students."""
    arm: Annotated[tuple[Literal[Recipe, "unrelated"], ...], BeforeValidator(several)] = ()
    """With --adapt, a recipe to try, or the least related source as a control. By default, all that apply."""
    neighbours: Count | None = None
    """Rows of the bank for each example, in knn-tapt and rand-tapt.  [default: 50]"""
    objective: Objective | None = None
    """As in pretrain."""
    pretrain_steps: Count | None = None
    """The same number of steps for every arm, in place of the paper's."""
    pretrain_batch_size: int | None = Field(None, ge=1, le=1 << 16)
    """As --batch-size in pretrain.  [default: 256]"""
    pretrain_learning_rate: float | None = Field(None, gt=0, le=1)
    """As --learning-rate in pretrain."""
    with_test: bool = False
    """Pretrain on the test set's text too, without its labels. The results say so."""
