"""What `train` did. Accuracy and F1 are fractions of one."""

from typing import Literal

from pydantic import BaseModel

EXAMPLES_ALONE = "examples alone"
TEACHER = "teacher"
SHIPPED = "shipped model"


class HeldOutCheck(BaseModel):
    """How the first round's models did on the examples that none of them had seen."""

    examples: int
    examples_alone_right: int
    teacher_right: int
    student_right: int
    speaks_against_bank: bool


class ModelRow(BaseModel):
    """One row of the closing table."""

    name: str
    """One of the three names above."""
    model: str
    accuracy: float | None = None
    """On the test set. With none, that of the first round's model on the held-out examples, if there are any."""
    low: float | None = None
    high: float | None = None
    """With `low`, the accuracy's 95% interval."""
    macro_f1: float | None = None
    size_bytes: int | None = None
    rows_per_second: float | None = None
    """On the machine that trained it."""


class ModelReport(BaseModel):
    """It is stored beside the model."""

    format: Literal["sentsift-shipped-model"] = "sentsift-shipped-model"
    version: int = 1
    labels: list[str]
    teacher: str
    members: dict[str, float]
    """If the teacher is a committee, each member's share of the weight."""
    student: str
    examples: int
    label_names: int
    rows: int
    """How many of the bank's rows were labelled for the shipped model."""
    test_rows: int
    seed: int
    check: HeldOutCheck | None
    fell_back: bool
    """Whether the bank did not help, so that the shipped model is, or was taught by, that of the examples alone."""
    scores: list[ModelRow]
    notes: list[str]
    warnings: list[str]
