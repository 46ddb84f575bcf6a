"""The options of `pretrain`, and those that `compare` takes for comparing pretrained models."""

import os
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import BeforeValidator, Field, model_validator

from sentsift.corpus.options import ExclusionKeywords
from sentsift.devices import DEVICE_HELP, Device
from sentsift.files import StrPath
from sentsift.options import Names, Options, one_or_many
from sentsift.selection.request import Count
from sentsift.training.pretraining.objectives import OBJECTIVES, ObjectiveName
from sentsift.training.pretraining.recipes import RECIPES, RecipeName, RowLayout


def _path_as_text(name: Any) -> Any:
    return os.fspath(name) if isinstance(name, os.PathLike) else name


ModelName = Annotated[str, Field(min_length=1), BeforeValidator(_path_as_text)]
ArmName = Literal[RecipeName, "unrelated"]


class PretrainingOptions(Options):
    """What a model is pretrained on, with which objective, and for how long."""

    recipe: RecipeName | None = None
    """One of the paper's. It says what the files are, and sets the length of the run."""
    objective: ObjectiveName | None = None
    """Predict masked tokens, masked whole words, or the next token; or tell which tokens a generator replaced, were
    replaced at random, or were shuffled. By default mlm, or clm for a decoder."""
    inherit: ModelName | None = None
    """A model with the same vocabulary to distil from, less and less over the first half of a stage."""
    max_steps: Count | None = None
    """Steps of the optimiser. With --epochs too, the fewer count."""
    epochs: float | None = Field(default=None, gt=0, le=100_000)
    """Passes over the text."""
    domain_steps: Count | None = None
    """In dapt-tapt, the steps on the domain's text, if they are to differ."""
    batch_size: int = Field(default=256, ge=1, le=1 << 16)
    """Rows or blocks in a step, on average, over all devices."""
    device_tokens: int | None = Field(default=None, ge=8, le=1 << 20)
    """Tokens that a device takes at once; gradients are accumulated for the rest. By default it follows the memory."""
    learning_rate: float = Field(default=1e-4, gt=0, le=1)
    """The peak learning rate, after a warm-up of 6%."""
    max_tokens: int = Field(default=512, ge=8, le=1 << 16)
    """The length of a block. A longer line is cut into several."""
    layout: RowLayout | None = None
    """Train on each row by itself, or on rows packed into blocks. By default lines, and blocks for a domain."""
    neighbours: Count | None = None
    """Rows of the bank for each text, in knn-tapt and rand-tapt.  [default: 50]"""
    source: Names = ()
    """Take only the bank's sources with this name. In dapt they are the domain."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """For sampling, masking and training."""
    device: Device = Field(default="auto", description=DEVICE_HELP)
    dry_run: bool = False
    """Stop after the estimate of the time."""

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        recipe = RECIPES[self.recipe]
        if self.inherit and self.objective and OBJECTIVES[self.objective].detects_changes:
            raise ValueError("--inherit distils predicted tokens. Use it with mlm, whole-word or clm.")
        if self.neighbours and not recipe.added_rows:
            raise ValueError("--neighbours is for --recipe knn-tapt and rand-tapt. Name one, or leave it out.")
        if self.domain_steps and not (recipe.domain_stage and recipe.task_stage):
            raise ValueError("--domain-steps is for --recipe dapt-tapt. Pass --max-steps in its place.")
        return self


class PretrainingKeywords(ExclusionKeywords, total=False):
    """The fields of `PretrainingOptions`, with the options for reading files."""

    recipe: RecipeName | None
    objective: ObjectiveName | None
    inherit: StrPath | None
    max_steps: int | None
    epochs: float | None
    domain_steps: int | None
    batch_size: int
    device_tokens: int | None
    learning_rate: float
    max_tokens: int
    layout: RowLayout | None
    neighbours: int | None
    source: str | Sequence[str] | None
    seed: int
    device: Device
    dry_run: bool


class AdaptingOptions(Options):
    """Which ways of pretraining a model are compared, and the settings that they share."""

    adapt: ModelName | None = None
    """Compare ways of pretraining this language model further, in place of students."""
    arm: Annotated[tuple[ArmName, ...], BeforeValidator(one_or_many)] = ()
    """With --adapt, a recipe to try, or the least related source as a control. By default, all that apply."""
    neighbours: Count | None = None
    """Rows of the bank for each example, in knn-tapt and rand-tapt.  [default: 50]"""
    objective: ObjectiveName | None = None
    """As in pretrain."""
    pretrain_steps: Count | None = None
    """The same number of steps for every arm, in place of the paper's."""
    pretrain_batch_size: int | None = Field(default=None, ge=1, le=1 << 16)
    """As --batch-size in pretrain.  [default: 256]"""
    pretrain_learning_rate: float | None = Field(default=None, gt=0, le=1)
    """As --learning-rate in pretrain."""
    with_test: bool = False
    """Pretrain on the test set's text too, without its labels. The results say so."""


class AdaptingKeywords(TypedDict, total=False):
    """The fields of `AdaptingOptions`, with the two kinds of text that only such a comparison takes."""

    adapt: StrPath | None
    arm: ArmName | Sequence[ArmName] | None
    neighbours: int | None
    objective: ObjectiveName | None
    pretrain_steps: int | None
    pretrain_batch_size: int | None
    pretrain_learning_rate: float | None
    with_test: bool
    domain: Any
    curated: Any
