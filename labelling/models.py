"""What a project is told and what it tells. These are also the bodies of the service's routes.

The shell's help imports this module, so it stays light.
"""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sentsift.options import Names, Options
from sentsift.selection.example import Example, Text
from sentsift.selection.request import MAX_EXAMPLES, MAX_EXCLUDED

OTHER = "other"
"""The answer for a row that no label fits."""
MATCH = "match"
"""The label of examples that have none."""
MAX_BATCH = 5000
MAX_PROJECT_LABELS = 1000

RowId = Annotated[int, Field(ge=0, lt=1 << 53)]
Name = Annotated[str, Field(min_length=1, max_length=200)]


class Plan(Options):
    """What a project starts from."""

    examples: tuple[Example, ...] = Field(default=(), max_length=MAX_EXAMPLES, repr=False, fail_fast=True)
    """Texts of one kind, or with labels. Those labelled "other" show what is not wanted."""
    label_names: dict[Text, Text] = Field(default={}, max_length=MAX_PROJECT_LABELS)
    """For each label, a description, which may be empty. They join the examples, or stand in for them."""
    exclude: tuple[Text, ...] = Field(default=(), max_length=MAX_EXCLUDED, repr=False, fail_fast=True)
    """Texts, such as the test set. No row that copies or quotes one is asked about, counted or exported."""
    seed: int = Field(default=0, ge=0, le=2**32)
    """For the rows that are drawn at random."""


class BatchRequest(Options):
    """Which rows to ask about next."""

    size: int = Field(default=20, ge=1, le=MAX_BATCH)
    """How many rows."""
    again: bool = False
    """In place of new rows, give those of earlier batches that have no answer yet."""
    review: bool = False
    """In place of new rows, give those that only a model has answered, with its answer as the suggestion."""
    key: Name | None = None
    """A request that repeats an earlier one's key gets the same rows, so that a broken connection loses none."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.again and self.review:
            raise ValueError("--again and --review give different rows. Pass one of them.")
        return self


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    id: RowId
    label: Text | None = None
    """A label or "other". An empty one skips the row."""
    by: Name | None = None
    """Who answered, if not the sender."""
    text: Text | None = None
    """The row's text, or its start. If it is given, an answer that has slipped to another row's id is refused."""


class Submission(Options):
    """Answers, of which all are added or none is."""

    answers: tuple[Answer, ...] = Field(repr=False, fail_fast=True)
    by: Name
    """Who sends them."""
    is_model: bool = False
    """Whether they are a model's, which any person's overrule."""
    overrule: bool = False
    """Let them replace a person's earlier answers that differ."""
    dry_run: bool = False
    """Say what would become of them, and store nothing."""


class Wanted(Options):
    """Which rows to export."""

    label: Names = ()
    """Only rows of this label."""
    min_confidence: float | None = Field(default=None, gt=0, le=1)
    """Take the rows of which the model is this sure. Below 0.5 gives more rows, and above it fewer."""
    precision: float | None = Field(default=None, gt=0, le=1)
    """Take for each label the most rows of which this share, such as 0.95, is expected to be right."""
    answered: bool = False
    """Only the rows that have an answer, with those that are "other"."""
    exact: bool = False
    """Score every row of the bank, and not only those that a search finds."""

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if [self.min_confidence is not None, self.precision is not None, self.answered].count(True) > 1:
            raise ValueError("--min-confidence, --precision and --answered each choose the rows. Pass one of them.")
        return self


class _Told(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class LabelledText(_Told):
    text: str
    label: str


class Outline(_Told):
    """A project's labels and examples."""

    labels: list[str]
    """Without "other"."""
    label_names: dict[str, str]
    examples: list[LabelledText]


class BatchRow(_Told):
    id: int
    text: str
    suggestion: str
    confidence: float
    """How sure the model is of its suggestion."""


class Batch(_Told):
    rows: list[BatchRow]


class Added(_Told):
    """What became of some answers."""

    added: int = 0
    """Rows that had no answer."""
    changed: int = 0
    """Rows whose earlier answer was overruled."""
    confirmed: int = 0
    """Rows on which a person now agrees with a model."""
    unchanged: int = 0
    outdated: int = 0
    """Rows on which another answer stands, since this one has been overruled, or is a model's."""
    skipped: int = 0
    """Rows whose label was left empty."""


class Interval(_Told):
    """An estimate, with its 95% interval."""

    estimate: float
    low: float
    high: float


class CountInterval(_Told):
    """An estimated count, with its 95% interval."""

    estimate: int
    low: int
    high: int


class LabelStatus(_Told):
    answered: int
    """Rows that were given this label."""
    found: int
    """About how many rows an export would give now."""
    total: CountInterval
    """How many the bank holds."""
    precision: Interval
    recall: Interval


class CurvePoint(_Told):
    answers: int
    f1: float
    """The labels' mean F1 after so many answers, estimated by all that is known now."""


class LabellingStatus(_Told):
    answers: int
    """Rows that have an answer, and are still in the bank."""
    by_model: int
    """Of those, how many only a model has answered."""
    drawn: int
    """Of those, how many were drawn at random. The intervals rest on these."""
    waiting: int
    """Rows that were asked about, and have no answer."""
    labels: dict[str, LabelStatus]
    curve: list[CurvePoint]
    has_levelled: bool
    """Whether more answers are unlikely to pay."""
    advice: str
