"""What `self-train`, `compare` and `predict` found. Accuracy, F1 and gains are fractions of one."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from sentsift.files import StrPath
from sentsift.selection.summary import Summary

TEACHER, GOLD, RANDOM = "teacher", "gold only", "random"
BASE = "base"


class Score(BaseModel):
    name: str
    accuracy: float
    macro_f1: float


class Run(BaseModel):
    recipe: str
    teacher: str
    student: str
    gold: bool
    """Whether a student saw the examples beside its selection."""
    examples: int
    test_rows: int
    warnings: list[str]


class TrainingReport(Run):
    format: Literal["sentsift-training"] = "sentsift-training"
    version: int = 1
    seed: int
    selections: list[Summary]
    """One for each round."""
    scores: list[Score]
    """Of the teacher, and of each round's student. Empty with no test set."""


class Spread(BaseModel):
    mean: float
    deviation: float | None
    """The standard deviation over seeds, if there are several."""
    values: list[float]


class Gain(BaseModel):
    """In accuracy, with its 95% interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.mean:+.1f} ({100 * self.low:+.1f} to {100 * self.high:+.1f})"


class Arm(BaseModel):
    name: str
    """teacher, gold only, random, or a mode; or base, or a recipe of pretraining."""
    rows: int
    """Selected rows that it was trained on: the fewest of any run."""
    accuracy: Spread
    macro_f1: Spread
    over_random: Gain | None
    over_gold: Gain | None
    """Among adapted models, the two baselines are rand-tapt and the base model."""
    loss: float | None = None
    """An adapted model's, on the test text."""


class Comparison(Run):
    seeds: list[int]
    folds: int | None
    """None if there was a test set."""
    arms: list[Arm]
    helped: bool
    """Whether the best mode is clearly above random text, and above the examples alone."""
    ship: str
    """The name of the arm to use."""
    verdict: list[str]
    saw_test: bool = False
    """Whether the test set's text was pretrained on."""

    @property
    def title(self) -> str:
        return f"{self.recipe.capitalize()}: {self.student}" + f", taught by {self.teacher}" * bool(self.teacher)

    def gains(self) -> tuple[str, list[Gain | None]]:
        """The baseline that is shown, and each arm's gain over it."""
        if self.teacher:
            return "random", [arm.over_random for arm in self.arms]
        return BASE, [arm.over_gold for arm in self.arms]

    def plot(self, path: StrPath) -> None:
        """Draw it into a .png, .svg or .pdf file."""
        from sentsift.training.students.plot import plot

        plot(self, Path(path))


class Predicted(BaseModel):
    rows: int
    labels: dict[str, int]
    scored: int
    """Rows that came with a label."""
    accuracy: float | None
    macro_f1: float | None
    warnings: list[str]
