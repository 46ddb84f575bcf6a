"""What a pretraining did. This is stored beside the model, as report.json."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from sentsift.files import StrPath

PLOT_FILE = "loss.png"


class Loss(BaseModel):
    """The loss on the held-out text."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    loss: float
    """In nats for each token that is predicted or judged."""
    perplexity: float | None
    """None for the objectives that judge whether tokens were changed."""


class StageReport(BaseModel):
    name: str
    rows: int
    tokens: int
    steps: int
    epochs: float
    estimated_seconds: float
    losses: dict[int, float] = {}
    """By step, the mean training loss since the step of the entry before."""
    held_out: Loss | None = None
    """The loss at the end of the stage."""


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
    """Measured on the same held-out rows as `before`, under the same masks. A dry run has neither."""
    saw_test: bool
    """Whether test text was mixed in on purpose."""
    warnings: list[str]

    def plot(self, path: StrPath) -> None:
        """Draw the losses into a .png, .svg or .pdf file."""
        from sentsift.training.pretraining.plot import plot_losses

        training: dict[str, dict[int, float]] = {}
        held_out = {0: self.before.loss} if self.before else {}
        steps_done = 0
        for stage in self.stages:
            training[stage.name] = {steps_done + step: loss for step, loss in stage.losses.items()}
            steps_done += stage.steps
            if stage.held_out:
                held_out[steps_done] = stage.held_out.loss
        title = f"{self.model}, {self.objective}"
        if self.saw_test:
            title += ", with test text mixed in"
        plot_losses(title, training, held_out, Path(path))
