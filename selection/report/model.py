"""What a report is made from, and what it holds."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sentsift.files import StrPath
from sentsift.selection.request import Request, Text
from sentsift.selection.summary import Summary

READ_ROWS = 10_000
"""Of a larger selection, a report reads this many, evenly spaced."""
TEST_ROWS = 5000


class Part(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Picked(Part):
    id: Annotated[int, Field(ge=0, lt=1 << 53)]
    score: Annotated[float, Field(ge=-2, le=2)]
    label: Text | None = None


class Subject(Request):
    """A request, and the selection that it gave. Without `rows` and `summary`, that is made first."""

    rows: tuple[Picked, ...] | None = Field(None, max_length=READ_ROWS, repr=False, fail_fast=True)
    summary: Summary | None = Field(None, repr=False)
    test: tuple[Text, ...] = Field((), max_length=TEST_ROWS, repr=False, fail_fast=True)
    """Texts of the task to measure the fit on. With none, a part of the examples is held back."""

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.rows is None) != (self.summary is None):
            raise ValueError("rows and summary belong together. Send both, or neither.")
        return self


class Figure(Part):
    title: str
    selection: float
    random: float
    is_share: bool = False
    better: Literal["higher", "lower"] | None = None


class Beside(Part):
    name: str
    selection: float
    random: float


class Sample(Part):
    id: int
    text: str
    """Cut to 400 characters."""
    score: float
    source: str


class LabelSamples(Part):
    label: str | None
    rows: int
    top: list[Sample]
    middle: list[Sample]
    tail: list[Sample]


class Histogram(Part):
    """Shares of the rows between each two edges. The outer bars hold what lies beyond them."""

    edges: list[float]
    selection: list[float]
    random: list[float]


class Relevance(Part):
    """A sentence's relevance is how far it lies from the bank's mean, in the direction of the examples'."""

    sizes: list[int]
    scores: list[float]
    """Of the bank's n-th most relevant sentence, for each of the sizes."""
    examples: tuple[float, float, float]
    """The quartiles of the examples' own, each measured without itself."""
    random: float
    falls_off_at: int
    """The largest set of sentences whose median is that of the examples. Above 10,000 it is an estimate."""


class Point(Part):
    x: float
    y: float
    text: str


class Map(Part):
    """x is relevance, and y the direction in which the examples and the selection otherwise vary most."""

    examples: list[Point]
    selection: list[Point]
    bank: list[Point]


class Report(Part):
    summary: Summary
    rows_read: int
    """The figures are of this many rows, and as many random ones that pass the same filters."""
    findings: list[str]
    warnings: list[str]
    figures: dict[str, Figure]
    samples: list[LabelSamples]
    random_samples: list[Sample]
    sources: list[Beside]
    """Shares of the rows."""
    scores: Histogram
    lengths: Histogram
    removed: list[Beside]
    """Candidates that each filter removed. The random selection's are scaled to the same size."""
    commoner_words: list[Beside]
    """Uses in 10,000 words."""
    rarer_words: list[Beside]
    relevance: Relevance | None
    map: Map

    def write(self, path: StrPath) -> None:
        """As .json, or as one .html file that needs nothing else."""
        from sentsift.selection.report.html import write_report

        write_report(self, Path(path))
