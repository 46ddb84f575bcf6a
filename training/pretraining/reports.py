"""What a pretraining did."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from sentsift.files import StrPath


class Loss(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    loss: float
    """In nats for each token that is predicted or judged."""
    perplexity: float | None
    """None for the objectives that judge tokens."""


class StageReport(BaseModel):
    name: str
    rows: int
    tokens: int
    steps: int
    epochs: float
    estimated_seconds: float
    losses: dict[int, float] = {}
    """The mean training loss since the last, by step."""
    held_out: Loss | None = None


class PretrainingReport(BaseModel):
    format: Literal["sentsift-pretraining"] = "sentsift-pretraining"
    version: int = 1
    model: str
    recipe: str | None
    objective: str
    inherit: str | None
    seed: int
    stages: list[StageReport]
    held_out_rows: int
    before: Loss | None = None
    after: Loss | None = None
    """On the same held-out rows, under the same masks. A dry run has neither."""
    saw_test: bool
    """Whether test text was mixed in on purpose."""
    warnings: list[str]

    def plot(self, path: StrPath) -> None:
        """Draw the losses into a .png, .svg or .pdf file."""
        from sentsift.training.pretraining.plot import plot

        plot(self, Path(path))
