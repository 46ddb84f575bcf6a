"""What is asked of a bank: the library's argument, the HTTP body, the command's options and the record."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from sentsift.corpus.options import WHOLE_NUMBER
from sentsift.options import Names, Options, several

MAX_EXAMPLES = 1_000_000
MAX_EXCLUDED = 5_000_000
MAX_MARKS = 10_000
MAX_LABELS = 10_000
MAX_CHARACTERS = 1 << 24
MAX_SIZE = 20_000_000

Mode = Literal["blend", "per-sentence", "label-average", "all-average", "random", "auto"]
Text = Annotated[str, Field(max_length=MAX_CHARACTERS)]
Marks = Annotated[tuple[Text, ...], BeforeValidator(several)]


def _not_a_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Count = Annotated[int, Field(ge=1, le=MAX_SIZE), BeforeValidator(_not_a_truth_value)]
Probability = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_a_truth_value)]


def spelled(label: Any) -> Any:
    """Spell a label as a file's reader would, so that 1, 1.0 and "1" are one label."""
    if isinstance(label, bool | int | float):
        return None if label != label else str(label).lower().removesuffix(".0")
    if isinstance(label, str):
        return re.sub(WHOLE_NUMBER, r"\1", label.strip()) or None
    return label


class Example(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: Text
    label: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {str(key).strip().lower(): item for key, item in value.items()} | value
        return {"text": value} if isinstance(value, str) else value

    @field_validator("label", mode="before", json_schema_input_type=str | float | bool | None)
    @classmethod
    def _spelled(cls, value: Any) -> Any:
        return spelled(value)


class Request(Options):
    """Examples, and how many rows like them to select. Plain data: it holds no file and no model."""

    examples: tuple[Example, ...] = Field(min_length=1, max_length=MAX_EXAMPLES, repr=False, fail_fast=True)
    """Texts of the task, with or without labels."""
    size: Count | None = None
    """How many rows to return."""
    neighbours: Count | None = None
    """In place of a size: the union of this many nearest rows for each example, as in kNN-TAPT."""
    mode: Mode = "blend"
    """What to search by: each example, each label's average, the average of all, or a blend of the first two that
    also weighs the wording. auto tries these on a part of the examples. Neighbours are searched per-sentence unless a
    mode is given."""
    shares: Literal["examples", "equal"] = "examples"
    """Give each label its share of the examples, or an equal share."""
    like: Marks = Field((), max_length=MAX_MARKS, repr=False)
    """A sentence to move the search towards, such as a good row of an earlier selection."""
    unlike: Marks = Field((), max_length=MAX_MARKS, repr=False)
    """A sentence to move the search away from. It is also excluded."""
    exclude: tuple[Text, ...] = Field((), max_length=MAX_EXCLUDED, repr=False, fail_fast=True)
    """Texts, such as the test set, whose copies and near-copies must not be returned."""
    exclude_examples: bool = True
    """Leave out copies and near-copies of the examples."""
    dedupe: Literal["near-copies", "copies", "off"] = "near-copies"
    """What may not appear twice among the rows."""
    min_words: Count | None = None
    """Leave out rows with fewer words. A Chinese character counts as a word."""
    max_words: Count | None = None
    """Leave out rows with more words."""
    source: Names = ()
    """Search only sources with this name. Wildcards are allowed."""
    skip_source: Names = ()
    """Search no source with this name."""
    where: Names = ()
    """Search only rows whose kept field meets a condition, such as licence=mit or "year>=2020"."""
    documents: bool = False
    """Return whole documents. The bank must have been built with --split."""
    with_examples: bool = False
    """Put the examples themselves before the selected rows."""
    center: bool = True
    """Subtract the bank's mean vector from averaged queries."""
    exact: bool = False
    """Score every row, with no approximation."""
    seed: int = Field(0, ge=0, le=2**32)
    """For random mode, for sampling queries from many examples, and for training."""
    rerank: str | None = Field(None, min_length=1, max_length=4096)
    """A stronger encoder, such as a sentence-transformers model, to choose the rows from a pool that the bank finds."""
    rerank_pool: Count | None = None
    """How many candidates it reads for each row that is kept.  [default: 3]"""
    teacher: str | None = Field(None, min_length=1, max_length=4096)
    """What labels the rows: head (a logistic head on MiniLM), a Hugging Face classifier, a saved model,
    fine-tune:MODEL, or "score:MODEL|{text} It was {label}.|LABEL=WORD|LABEL=WORD"."""
    teacher_label: Names = ()
    """The task's name for a label of the teacher. Repeat it for each, in the teacher's order."""
    keep: Literal["confident", "all"] = "confident"
    """Keep the teacher's most confident rows of each label from a larger pool, or label the nearest rows and keep
    them all."""
    pool: Count | None = None
    """How many candidates the teacher labels for each row that is kept.  [default: 4]"""
    min_confidence: Probability | None = None
    """Leave out rows of which the teacher is less sure."""

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, values: Any) -> Any:
        """A null stands for the default."""
        if not isinstance(values, dict):
            return values
        given = {name: value for name, value in values.items() if value is not None}
        return {"mode": "per-sentence", **given} if "neighbours" in given else given

    @field_validator("exclude", "like", "unlike", mode="before")
    @classmethod
    def _texts(cls, rows: Any) -> Any:
        """A test set's rows, or a selection's, may be given as they are."""
        return [row.get("text") if isinstance(row, dict) else row for row in rows] if isinstance(rows, list) else rows

    @field_validator("rerank", mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.size is None) == (self.neighbours is None):
            raise ValueError("Give either a size (--size N) or neighbours for each example (--neighbours K).")
        if self.mode == "auto" and self.neighbours:
            raise ValueError("--mode auto compares selections of one size. Pass --size in place of --neighbours.")
        if self.rerank and (self.neighbours or self.mode == "random"):
            raise ValueError("--rerank orders the pool of a search. Pass --size, and any mode but random.")
        if self.rerank_pool and not self.rerank:
            raise ValueError("--rerank-pool needs --rerank. Name a model, or leave it out.")
        if set(self.like) & set(self.unlike):
            raise ValueError("A sentence is in both --like and --unlike. Take it out of one.")
        if self.min_words and self.max_words and self.min_words > self.max_words:
            raise ValueError("--min-words is above --max-words, so no row could pass. Swap them.")
        unlabelled = self.mode in ("all-average", "random") and (not self.teacher or self.keep == "all")
        if self.shares == "equal" and (unlabelled or self.searches_neighbours):
            raise ValueError("Equal shares need --size, and the mode blend, per-sentence or label-average.")
        choosing = self.pool or self.min_confidence is not None
        if not self.teacher and (choosing or self.teacher_label or self.keep == "all"):
            raise ValueError("--keep, --pool, --min-confidence and --teacher-label need --teacher. Try --teacher head.")
        if self.pool and self.searches_neighbours:
            raise ValueError(
                "The teacher labels all the neighbours, so --pool does not apply. Pass --size, or no --pool."
            )
        if self.keep == "all" and choosing:
            raise ValueError("--keep all drops no row, so --pool and --min-confidence do not apply. Leave one out.")
        return self

    @property
    def searches_neighbours(self) -> bool:
        """In the other modes, neighbours only set the size."""
        return self.neighbours is not None and self.mode in ("per-sentence", "blend")

    @property
    def chooses_mode(self) -> bool:
        """Whether the mode is still to be chosen, by trying the others."""
        return self.mode == "auto"


class RequestKeywords(TypedDict, total=False):
    """The fields of `Request` as keyword arguments, but for examples, size, exclude and teacher.

    Functions that select take those four as parameters of their own, in more forms than a `Request` does.
    """

    neighbours: int | None
    mode: str
    shares: Literal["examples", "equal"]
    like: str | Sequence[str | Mapping[str, Any]]
    unlike: str | Sequence[str | Mapping[str, Any]]
    exclude_examples: bool
    dedupe: Literal["near-copies", "copies", "off"]
    min_words: int | None
    max_words: int | None
    source: str | Sequence[str]
    skip_source: str | Sequence[str]
    where: str | Sequence[str]
    documents: bool
    with_examples: bool
    center: bool
    exact: bool
    seed: int
    rerank: str | os.PathLike[str] | None
    rerank_pool: int | None
    teacher_label: str | Sequence[str]
    keep: str
    pool: int | None
    min_confidence: float | None
