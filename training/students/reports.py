"""What `self-train`, `compare` and `predict` found. Accuracy and F1 are fractions of one."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from sentsift.files import StrPath
from sentsift.selection.summary import Summary
from sentsift.training.students.arms import BASE, RANDOM, Arm, Gain


class ModelScore(BaseModel):
    """How one model did on the test set."""

    name: str
    accuracy: float
    macro_f1: float


class ExperimentReport(BaseModel):
    """The fields that the reports of `self-train` and `compare` share."""

    recipe: str
    teacher: str
    """Empty in a comparison of adapted models, which has no teacher."""
    student: str
    gold: bool
    """Whether a student saw the examples as well as its selection."""
    examples: int
    test_rows: int
    warnings: list[str]


class TrainingReport(ExperimentReport):
    """What `self-train` did. It is stored beside the student."""

    format: Literal["sentsift-training"] = "sentsift-training"
    version: int = 1
    seed: int
    selections: list[Summary]
    """The summary of each round's selection."""
    scores: list[ModelScore]
    """The teacher's score, and then that of each round's student. It is empty if there was no test set."""


class Comparison(ExperimentReport):
    """What `compare` found."""

    seeds: list[int]
    folds: int | None
    """The number of folds of the cross-validation, or None if there was a test set."""
    arms: list[Arm]
    helped: bool
    """Whether the best mode is clearly above random text, and above the examples alone."""
    ship: str
    """The name of the arm to use."""
    verdict: list[str]
    """The conclusion, in a few sentences."""
    saw_test: bool = False
    """Whether the test set's text was pretrained on."""

    @property
    def title(self) -> str:
        title = f"{self.recipe.capitalize()}: {self.student}"
        if self.teacher:
            title += f", taught by {self.teacher}"
        return title

    def gains(self) -> tuple[str, list[Gain | None]]:
        """The name of the baseline that tables and plots show, and each arm's gain over it."""
        if self.teacher:
            return RANDOM, [arm.over_random for arm in self.arms]
        return BASE, [arm.over_gold for arm in self.arms]

    def plot(self, path: StrPath) -> None:
        """Draw the comparison into a .png, .svg or .pdf file."""
        from sentsift.training.students.plot import plot_arms  # Matplotlib is slow to import.

        baseline, gains = self.gains()
        plot_arms(self.arms, gains, baseline, f"{self.title}\n{self.verdict[0]}", Path(path))


class PredictionSummary(BaseModel):
    """What `predict` did."""

    rows: int
    labels: dict[str, int]
    """How many rows got each label."""
    scored: int
    """How many rows came with a label of their own, against which the model was scored."""
    accuracy: float | None
    macro_f1: float | None
    warnings: list[str]
