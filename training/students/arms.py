"""The arms of a comparison: each is one way of making a model. Accuracy, F1 and gains are fractions of one."""

from pydantic import BaseModel

from sentsift.selection.modes.table import BASELINE_MODE

# The arms that are neither a mode that searches nor a recipe of pretraining.
TEACHER = "teacher"
GOLD = "gold only"
"""The student, trained on the labelled examples alone."""
RANDOM = BASELINE_MODE
BASE = "base"
"""The language model as it was before any further pretraining."""


class Spread(BaseModel):
    """A figure over several seeds."""

    mean: float
    deviation: float | None
    """The standard deviation over the seeds, or None if there is only one."""
    values: list[float]


class Gain(BaseModel):
    """A difference in accuracy, with its 95% interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.mean:+.1f} ({100 * self.low:+.1f} to {100 * self.high:+.1f})"


class Arm(BaseModel):
    name: str
    """Among students: teacher, gold only, random, or a mode. Among adapted models: base, or a recipe."""
    rows: int
    """How many selected rows it was trained on. If its trials differ, this is the fewest."""
    accuracy: Spread
    macro_f1: Spread
    over_random: Gain | None
    """The gain over random text. Among adapted models, that is rand-tapt."""
    over_gold: Gain | None
    """The gain over the examples alone. Among adapted models, that is the base model."""
    loss: float | None = None
    """An adapted model's loss on the test text."""
