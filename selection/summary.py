"""What a selection holds, what the filters removed on the way, and why it fell short if it did."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from sentsift.selection.request import Mode

FILTERS = {
    "source": "in other sources",
    "where": "failing --where",
    "length": "too short or too long",
    "excluded": "copies or near-copies of excluded texts",
    "examples": "copies or near-copies of the examples",
    "copies": "copies of a better row",
    "near_copies": "near-copies of a better row",
    "unconfident": "below --min-confidence",
}


class Choice(BaseModel):
    """What the mode auto found."""

    mode: Mode
    reason: str
    held_back: int
    perplexities: dict[str, float]
    """Of the held-back examples, under a bigram model of each mode's rows. Lower is better."""


class Finder(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    by: Literal["example", "label-average", "all-average", "random"]
    example: int
    """The place among the request's examples of the one that found the row, or else of the nearest that had a part."""


class Summary(BaseModel):
    mode: Mode
    """In place of auto, the one that it chose."""
    requested: int | None
    """The size asked for. None for a union of neighbours."""
    rows: int
    """Rows taken from the bank."""
    added_examples: int
    """Examples put before them."""
    examples: int
    """Examples that the queries were made from."""
    examples_left_out: int
    """Examples that were empty, or that the encoder cannot read."""
    labels: dict[str, int]
    """Rows for each label: the teacher's if there is one, or else the queries'."""
    removed: dict[str, int]
    """Candidates that each filter removed. `source` and `where` count rows of the whole bank."""
    shortfall: str | None
    """Why there are fewer rows than requested."""
    warnings: list[str]
    teacher: str | None = None
    pool: int | None = None
    """Candidates that the teacher labelled."""
    short_labels: dict[str, int] = {}
    """How many rows each label lacks of its share, if the teacher gave it to too few."""
    auto: Choice | None = None

    def notices(self) -> list[str]:
        """Everything that the user should be told."""
        return [*self.warnings, *filter(None, [self.shortfall])]
