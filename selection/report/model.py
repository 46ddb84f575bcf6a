"""What a report is made from, and what it holds."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sentsift.files import StrPath
from sentsift.selection.example import Text
from sentsift.selection.report.html import write_report
from sentsift.selection.request import Request
from sentsift.selection.summary import Summary

READ_ROWS = 10_000
"""Of a larger selection, a report reads this many rows, evenly spaced, or fewer if they are long."""
TEST_ROWS = 5000
"""Of a larger test set, a report reads this many rows, evenly spaced."""
MAX_JSON_INTEGER = 1 << 53

Verdict = Literal["better", "level", "worse", "unclear"]


class _ReportModel(BaseModel):
    """Its fields' docstrings are shown in the OpenAPI pages."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class SelectedRow(_ReportModel):
    """A row of the selection that is to be reported on."""

    id: Annotated[int, Field(ge=0, lt=MAX_JSON_INTEGER)]
    score: Annotated[float, Field(ge=-2, le=2)]
    label: Text | None = None


class Subject(Request):
    """A request, and the selection that it gave. Without `rows` and `summary`, the service selects first."""

    rows: tuple[SelectedRow, ...] | None = Field(default=None, max_length=READ_ROWS, repr=False, fail_fast=True)
    summary: Summary | None = Field(default=None, repr=False)
    test: tuple[Text, ...] = Field(default=(), max_length=TEST_ROWS, repr=False, fail_fast=True)
    """Texts of the task to measure the fit on. With none, a part of the examples is held back."""

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.rows is None) != (self.summary is None):
            raise ValueError("rows and summary belong together. Send both, or neither.")
        return self


class Figure(_ReportModel):
    """A headline number, for the selection and for random rows."""

    title: str
    selection: float
    random: float
    is_share: bool = False
    """Whether it lies between 0 and 1, and is best shown as a percentage."""
    better: Literal["higher", "lower"] | None = None
    verdict: Verdict | None = None
    """How the selection compares with random rows, once chance is allowed for. Only a figure with `better` has one."""


class ValuePair(_ReportModel):
    """The value of one source, filter or word in the selection and in random rows."""

    name: str
    selection: float
    random: float


class Sample(_ReportModel):
    """A row that is shown."""

    id: int
    text: str
    """Cut to 400 characters."""
    score: float
    source: str


class LabelSamples(_ReportModel):
    """A few of one label's rows, from its best, middle and worst scores."""

    label: str | None
    rows: int
    """How many rows of the whole selection have the label."""
    top: list[Sample]
    middle: list[Sample]
    tail: list[Sample]


class Histogram(_ReportModel):
    """Shares of the rows between each two edges. The outer bars also hold what lies beyond them."""

    edges: list[float]
    selection: list[float]
    random: list[float]


class Relevance(_ReportModel):
    """A sentence's relevance is how far it lies from the bank's mean, in the direction of the examples' mean."""

    sizes: list[int]
    scores: list[float]
    """For each n of the sizes, the relevance of the bank's n-th most relevant sentence."""
    examples: tuple[float, float, float]
    """The quartiles of the examples' relevance. Each example is measured against the others."""
    random: float
    """The median relevance in the bank."""
    falls_off_at: int
    """The largest n for which the bank's n most relevant sentences have the examples' median relevance. It is 0 if no
    sentence reaches that median, and an estimate above 10,000. With few examples it is very rough."""
    falls_off_between: tuple[int, int] | None = None
    """The least and the most that `falls_off_at` may be, since other examples would have another median. Only a
    service of release 0.1 leaves it out."""


class Point(_ReportModel):
    x: float
    y: float
    text: str


class Map(_ReportModel):
    """x is relevance, and y the direction in which the examples and the selection otherwise vary most."""

    examples: list[Point]
    selection: list[Point]
    bank: list[Point]


class Report(_ReportModel):
    """What a selection is like, beside a random one."""

    summary: Summary
    rows_read: int
    """The figures are of this many rows, and as many random ones that pass the same filters."""
    findings: list[str]
    warnings: list[str]
    figures: dict[str, Figure]
    samples: list[LabelSamples]
    random_samples: list[Sample]
    sources: list[ValuePair]
    """Shares of the rows."""
    scores: Histogram
    lengths: Histogram
    """In words."""
    removed: list[ValuePair]
    """Candidates that each filter removed. The random selection's are scaled to the same size."""
    commoner_words: list[ValuePair]
    """Words that the selection uses more than random rows do, with their uses in 10,000 words."""
    rarer_words: list[ValuePair]
    relevance: Relevance | None
    """None if there are too few examples to measure it."""
    map: Map

    def write(self, path: StrPath) -> None:
        """Save the report.

        Args:
            path: A name that ends in .json, or in .html for a page with charts that needs no other file.

        Example:
            >>> bank = sentsift.Bank.open("bank")
            >>> bank.report(bank.select("train.jsonl", 50)).write("report.html")
        """
        write_report(self, Path(path))
