"""The options of `score`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sentsift.corpus.options import ExampleKeywords
from sentsift.devices import DEVICE_HELP, Device
from sentsift.options import Options

Target = Literal["premise", "hypothesis"]

NAMED_TEMPLATES = ("copa", "qa", "text")
PREMISE_SLOT = "{premise}"
CHOICE_SLOT = "{choice}"
TRAINING_OPTIONS = {"baseline", "margin", "epochs", "learning_rate", "batch_size"}
"""The options that mean nothing without questions to train on."""


class ScoringOptions(Options):
    """How questions are scored, and how the model is fine-tuned first."""

    target: Target | None = None
    """Whose words are masked and scored: the premise's, or the choice's.  [default: premise]"""
    ngrams: int = Field(default=1, ge=1, le=16)
    """Also mask every run of up to this many words."""
    template: str | None = None
    """copa, qa, text, or your own with {premise} and {choice}. By default it follows the file's columns."""
    probe: bool = False
    """Score the choices without the premise, to see whether they give the answers away."""
    baseline: Literal["head"] | None = None
    """With --train, also train the usual classifier head, for comparison."""
    margin: float = Field(default=0.5, gt=0, le=1000)
    """By how much the right choice is trained to outscore each other one."""
    epochs: float = Field(default=3, gt=0, le=1000)
    """Passes over --train."""
    learning_rate: float = Field(default=1e-5, gt=0, le=1)
    """The peak learning rate, after a warm-up of 6%."""
    batch_size: int = Field(default=8, ge=1, le=1 << 16)
    """Questions in a step."""
    quick: bool = False
    """Score in bfloat16 where the device has it. That is about twice as fast, and changes close calls."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """For training."""
    device: Device = Field(default="auto", description=DEVICE_HELP)

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.template and self.template not in NAMED_TEMPLATES and not _has_each_slot_once(self.template):
            raise ValueError("--template is copa, qa, text, or a text that holds {premise} and {choice} once each.")
        if self.probe and (self.template or self.target == "premise"):
            raise ValueError("--probe reads the choices alone. Leave out --template and --target.")
        return self

    @property
    def scored_part(self) -> Target:
        """The target with its default filled in. A probe has only the choices to score."""
        if self.probe:
            return "hypothesis"
        return self.target or "premise"


class ScoringKeywords(ExampleKeywords, total=False):
    """The fields of `ScoringOptions`, with the options for reading files."""

    target: Target | None
    ngrams: int
    template: str | None
    probe: bool
    baseline: Literal["head"] | None
    margin: float
    epochs: float
    learning_rate: float
    batch_size: int
    quick: bool
    seed: int
    device: Device


def _has_each_slot_once(template: str) -> bool:
    return template.count(PREMISE_SLOT) == 1 and template.count(CHOICE_SLOT) == 1
