"""What a selection holds, what the filters removed on the way, and why it fell short if it did."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from sentsift.selection.modes.table import ModeName

FILTERS = {
    "source": "in other sources",
    "where": "failing --where",
    "length": "too short or too long",
    "excluded": "copies or near-copies of excluded texts, or quoting them",
    "examples": "copies or near-copies of the examples",
    "copies": "copies of a better row",
    "near_copies": "near-copies of a better row",
    "low_score": "below --min-score",
    "source_cap": "over --max-source-share",
    "document_cap": "over --max-per-document",
    "abstained": "given no label by the teacher",
    "other_label": "given another label than --keep-label",
    "unconfident": "below --min-confidence",
}
"""For each key of `Summary.removed`, the words that describe those rows to a user."""


class Choice(BaseModel):
    """The mode that auto chose, and how each mode did in its trial."""

    mode: ModeName
    reason: str
    held_back: int
    """How many examples were kept out of the trial selections, to measure their fit on."""
    perplexities: dict[str, float]
    """The perplexity of the held-back examples under a bigram model of each mode's rows. Lower is better."""


class Finder(BaseModel):
    """The query that found a row."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    by: Literal["example", "label-average", "all-average", "random"]
    example: int
    """The place among the request's examples of the one that found the row. For an average, it is the place of the
    averaged example that is nearest to the row."""


class Amount(BaseModel):
    rows: int
    tokens: int | None
    """None unless tokens were asked for."""


class Mixture(BaseModel):
    """How much each part of a selection got."""

    budget: int | None
    """The tokens that were asked for."""
    total: Amount
    labels: dict[str, Amount]
    random: Amount | None
    sources: dict[str, Amount]
    """Random rows count here too."""


class Summary(BaseModel):
    """The counts and warnings of a selection."""

    mode: ModeName
    """The mode that was used. Where auto was asked for, this is the one that it chose."""
    requested: int | None
    """The size asked for. None for a union of neighbours, or a budget of tokens."""
    rows: int
    """Rows taken from the bank."""
    added_examples: int
    """Examples that were put before those rows."""
    examples: int
    """Examples that the queries were made from."""
    examples_left_out: int
    """Examples that were empty, or that the encoder cannot read."""
    labels: dict[str, int]
    """Rows for each label: the teacher's if there is one, or else the queries'."""
    removed: dict[str, int]
    """Candidates that each filter removed. `source` and `where` count rows of the whole bank, and so does `length`
    if it rules out most of them."""
    shortfall: str | None
    """Why there are fewer rows than requested."""
    warnings: list[str]
    teacher: str | None = None
    pool: int | None = None
    """Candidates that the teacher labelled."""
    short_labels: dict[str, int] = {}
    """How many rows each label lacks of its share, if the teacher gave it to too few."""
    auto: Choice | None = None
    """How the mode was chosen, if auto was asked for."""
    mixture: Mixture | None = Field(default=None, exclude_if=lambda mixture: mixture is None)
    """Only if there was a budget of tokens, a random share or a cap."""

    def notices(self) -> list[str]:
        """Return everything that the user should be told: the warnings, and then any shortfall."""
        if self.shortfall:
            return [*self.warnings, self.shortfall]
        return list(self.warnings)
