"""What is asked of a scoring, and what it found."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sentsift.devices import DEVICE_HELP, Device
from sentsift.options import Options

TEMPLATES = "copa", "qa", "text"


class Scoring(Options):
    target: Literal["premise", "hypothesis"] | None = None
    """Whose words are masked and scored: the premise's, or the choice's.  [default: premise]"""
    ngrams: int = Field(1, ge=1, le=16)
    """Also mask every run of up to this many words."""
    template: str | None = None
    """copa, qa, text, or your own with {premise} and {choice}. By default it follows the file's columns."""
    probe: bool = False
    """Score the choices without the premise, to see whether they give the answers away."""
    baseline: Literal["head"] | None = None
    """With --train, also train the usual classifier head, for comparison."""
    margin: float = Field(0.5, gt=0, le=1000)
    """By how much the right choice is trained to outscore each other one."""
    epochs: float = Field(3, gt=0, le=1000)
    """Passes over --train."""
    learning_rate: float = Field(1e-5, gt=0, le=1)
    """The peak, after a warm-up of 6%."""
    batch_size: int = Field(8, ge=1, le=1 << 16)
    """Questions in a step."""
    quick: bool = False
    """Score in bfloat16 where the device has it. That is about twice as fast, and changes close calls."""
    seed: int = Field(0, ge=0, lt=2**31)
    """For training."""
    device: Device = Field("auto", description=DEVICE_HELP)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        own = self.template and self.template not in TEMPLATES
        if own and [str(self.template).count(slot) for slot in ("{premise}", "{choice}")] != [1, 1]:
            raise ValueError("--template is copa, qa, text, or a text that holds {premise} and {choice} once each.")
        if self.probe and (self.template or self.target == "premise"):
            raise ValueError("--probe reads the choices alone. Leave out --template and --target.")
        return self


class ScoreSummary(BaseModel):
    """Accuracies are fractions of one, over the rows with a label."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    model: str
    template: str | None
    target: str
    ngrams: int
    rows: int
    labelled: int
    accuracy: float | None
    interval: tuple[float, float] | None
    """Wilson's, at 95%."""
    chance: float | None
    trained_on: int
    head_accuracy: float | None
    gives_away: bool | None
    """Of a probe: whether the choices alone score far above chance. None if the rows are too few to tell."""
    warnings: list[str]
