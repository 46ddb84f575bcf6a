"""What is asked of a bank. One model is the library's argument, the HTTP body, the command's options and the record."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypedDict, Unpack

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from sentsift.options import Names, Options, one_or_many
from sentsift.selection.example import Example, Text
from sentsift.selection.keep.table import DEFAULT_KEEP, KEEP_RULES, KeepRuleName
from sentsift.selection.modes.table import (
    DEFAULT_MODE,
    DEFAULT_NEIGHBOURS_MODE,
    MODES,
    SEARCHING_MODES,
    ModeName,
    alternatives,
    chooses_another,
)
from sentsift.selection.shares import as_statements, stated_shares

MAX_EXAMPLES = 1_000_000
MAX_EXCLUDED = 5_000_000
MAX_MARKS = 10_000
MAX_LABELS = 10_000
MAX_SIZE = 20_000_000
MAX_MODEL_NAME = 4096
MAX_TOKENS = 100_000_000_000
SIZE_WITH_MIN_SCORE = 100_000
TOKENS_A_ROW = 20
"""About a sentence's. It stands in until the rows have been counted."""


def _not_a_truth_value(value: Any) -> Any:
    """Pydantic would take True for 1."""
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Count = Annotated[int, Field(ge=1, le=MAX_SIZE), BeforeValidator(_not_a_truth_value)]
Probability = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_a_truth_value)]
Marks = Annotated[tuple[Text, ...], BeforeValidator(one_or_many)]
"""Sentences that the user has marked as good, or as bad."""
Fraction = Annotated[float, Field(gt=0, le=1), BeforeValidator(_not_a_truth_value)]
TokenCount = Annotated[int, Field(ge=1, le=MAX_TOKENS), BeforeValidator(_not_a_truth_value)]
StatedShares = Annotated[tuple[str, ...], BeforeValidator(as_statements)]
Shares = Literal["examples", "equal"]
Dedupe = Literal["near-copies", "copies", "off"]


def _later(default: Any, **constraints: Any) -> Any:
    """A field that release 0.1 lacks. Unless it is set, it is left out of JSON, which so keeps its digest."""
    return Field(default=default, exclude_if=lambda value: value == default, **constraints)


class RequestKeywords(TypedDict, total=False):
    """The fields of `Request` as keyword arguments, but for examples, size, exclude and teacher.

    Functions that select take those four as parameters of their own, in more forms than a `Request` does.
    """

    tokens: int | None
    tokenizer: str | os.PathLike[str] | None
    neighbours: int | None
    mode: str
    shares: Shares
    share: str | Sequence[str] | Mapping[str, float]
    random_share: float | None
    max_source_share: float | None
    max_per_document: int | None
    like: str | Sequence[str | Mapping[str, Any]]
    unlike: str | Sequence[str | Mapping[str, Any]]
    exclude_examples: bool
    dedupe: Dedupe
    min_score: float | None
    min_words: int | None
    max_words: int | None
    source: str | Sequence[str]
    skip_source: str | Sequence[str]
    where: str | Sequence[str]
    documents: bool
    records: bool
    with_examples: bool
    center: bool
    exact: bool
    seed: int
    rerank: str | os.PathLike[str] | None
    rerank_pool: int | None
    teacher_label: str | Sequence[str]
    keep: str
    keep_label: str | Sequence[str]
    pool: int | None
    min_confidence: float | None


def _without_python_example(schema: dict[str, Any]) -> None:
    """Keep only the first paragraph of a docstring for the OpenAPI pages."""
    if "description" in schema:
        schema["description"] = schema["description"].partition("\n\n")[0]


class Request(Options):
    """Examples, and how many rows like them to select. Plain data: it holds no file and no model.

    A request is checked when it is made, and cannot be changed afterwards. None stands for a field's default.

    Args:
        examples: Texts, or dicts with a "text" and perhaps a "label".
        size: How many rows to return. Give either this, `tokens` or `neighbours`.
        exclude: Texts that no row may copy or quote.
        teacher: The name of what labels the rows.
        **options: Any other field. Each is described below, and has the name of its flag in `sentsift select`.

    Raises:
        InputError: A field is unknown or out of range, or two fields contradict each other.

    Example:
        >>> examples = [{"text": "Cookba cookde cookfi.", "label": "cook"}, {"text": "Sailba sailde.", "label": "sail"}]
        >>> request = sentsift.Request(examples=examples, size=10, mode="label-average")
        >>> sentsift.Bank.open("bank").select(request).summary.labels
        {'cook': 5, 'sail': 5}
    """

    model_config = ConfigDict(json_schema_extra=_without_python_example)

    examples: tuple[Example, ...] = Field(min_length=1, max_length=MAX_EXAMPLES, repr=False, fail_fast=True)
    """Texts of the task, with or without labels."""
    size: Count | None = None
    """How many rows to return."""
    tokens: TokenCount | None = _later(None)
    """In place of a size: rows with this many tokens in all, as a trainer counts them. Shares are then of tokens."""
    tokenizer: str | None = _later(None, min_length=1, max_length=MAX_MODEL_NAME)
    """The model that is to be trained, by its hub name or folder. Its tokenizer and chat template count the tokens."""
    neighbours: Count | None = None
    """In place of a size: the union of this many nearest rows for each example, as in kNN-TAPT."""
    mode: ModeName = DEFAULT_MODE
    """What to search by: each example, each label's average, the average of all, or a blend of the first two that
    also weighs the wording. auto tries these on a part of the examples. Neighbours are searched per-sentence unless a
    mode is given."""
    shares: Shares = "examples"
    """Give each label its share of the examples, or an equal share."""
    share: StatedShares = _later(())
    """A label's own share, as in math=30%. The name of a file of examples stands for a label."""
    random_share: Fraction | None = _later(None)
    """Fill this share, such as 0.1, with random rows, so that a model does not forget general text."""
    max_source_share: Fraction | None = _later(None)
    """Give no source more than this share, such as 0.5."""
    max_per_document: Count | None = _later(None)
    """Take at most so many sentences from one document of a split bank."""
    like: Marks = Field(default=(), max_length=MAX_MARKS, repr=False)
    """A sentence to move the search towards, such as a good row of an earlier selection."""
    unlike: Marks = Field(default=(), max_length=MAX_MARKS, repr=False)
    """A sentence to move the search away from. It is also excluded."""
    exclude: tuple[Text, ...] = Field(default=(), max_length=MAX_EXCLUDED, repr=False, fail_fast=True)
    """Texts, such as the test set. No row is returned that is a copy or near-copy of one, or that quotes one."""
    exclude_examples: bool = True
    """Leave out copies and near-copies of the examples."""
    dedupe: Dedupe = "near-copies"
    """What may not appear twice among the rows."""
    min_score: float | None = _later(None, allow_inf_nan=False)
    """Leave out rows that score lower. The size is then the most that are returned.  [default size: 100000]"""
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
    records: bool = _later(False)
    """Write the input's own records, as they came. The bank must have been built with --records."""
    with_examples: bool = False
    """Put the examples themselves before the selected rows."""
    center: bool = True
    """Subtract the bank's mean vector from averaged queries."""
    exact: bool = False
    """Score every row, with no approximation."""
    seed: int = Field(default=0, ge=0, le=2**32)
    """For random mode, for sampling queries from many examples, and for training."""
    rerank: str | None = Field(default=None, min_length=1, max_length=MAX_MODEL_NAME)
    """A stronger encoder, such as a sentence-transformers model, to choose the rows from a pool that the bank finds."""
    rerank_pool: Count | None = None
    """How many candidates it reads for each row that is kept.  [default: 3]"""
    teacher: str | None = Field(default=None, min_length=1, max_length=MAX_MODEL_NAME)
    """What labels the rows: a saved model, a Hugging Face classifier, or a kind of teacher, such as committee (the
    most accurate), head (a logistic head on MiniLM), head:MODEL, llm:MODEL, fine-tune:MODEL or
    "score:MODEL|{text} It was {label}.|LABEL=WORD|LABEL=WORD"."""
    teacher_label: Names = ()
    """The task's name for a label of the teacher. Repeat it for each, in the teacher's order."""
    keep: KeepRuleName = DEFAULT_KEEP
    """Keep the teacher's most confident rows of each label from a larger pool, or its least confident, or label the
    nearest rows and keep them all."""
    keep_label: Names = _later(())
    """Keep only rows of this label: the teacher's, or without a teacher that of the examples which found them."""
    pool: Count | None = None
    """How many candidates the teacher labels for each row that is kept.  [default: 4]"""
    min_confidence: Probability | None = None
    """Leave out rows of which the teacher is less sure."""

    if TYPE_CHECKING:
        # The fields' own types are narrower than what is accepted for them.
        def __init__(
            self,
            *,
            examples: Iterable[str | Mapping[str, Any] | Example],
            size: int | None = None,
            exclude: Iterable[str | Mapping[str, Any]] | None = (),
            teacher: str | None = None,
            **options: Unpack[RequestKeywords],
        ) -> None: ...

    @property
    def searches_neighbours(self) -> bool:
        """Whether it asks for each example's nearest rows. In most modes, `neighbours` only sets the size."""
        return self.neighbours is not None and MODES[self.mode].finds_neighbours

    @property
    def chooses_mode(self) -> bool:
        """Whether the mode is still to be chosen, by trying the others."""
        return chooses_another(self.mode)

    @property
    def is_mixture(self) -> bool:
        """Whether how many rows must be searched for shows only as they are found."""
        return any([self.tokens, self.random_share, self.max_source_share, self.max_per_document])

    @property
    def sets_shares(self) -> bool:
        return self.shares == "equal" or bool(self.share)

    @property
    def expected_rows(self) -> int | None:
        """The size, or a guess at it from the tokens. None for neighbours."""
        return self.size if self.tokens is None else min(MAX_SIZE, math.ceil(self.tokens / TOKENS_A_ROW))

    def without_teacher(self) -> Self:
        """The request that finds the candidates for this one's teacher."""
        changes: dict[str, object] = {
            "teacher": None,
            "teacher_label": (),
            "keep": DEFAULT_KEEP,
            "pool": None,
            "min_confidence": None,
        }
        # In a mode whose queries have no labels, equal shares are of the teacher's labels alone.
        if not MODES[self.mode].has_label_shares:
            changes["shares"] = "examples"
        if self.share and not (MODES[self.mode].has_label_shares and any(example.label for example in self.examples)):
            changes["share"] = ()
        if not (self._searches_by_label and any(example.label for example in self.examples)):
            changes["keep_label"] = ()
        return self.model_copy(update=changes)

    @property
    def _searches_by_label(self) -> bool:
        return MODES[self.mode].has_label_shares and not self.searches_neighbours

    @model_validator(mode="before")
    @classmethod
    def _apply_defaults(cls, values: Any) -> Any:
        """A null stands for the default, and the default mode depends on whether neighbours are asked for."""
        if not isinstance(values, dict):
            return values
        given = {name: value for name, value in values.items() if value is not None}
        if "neighbours" in given:
            given.setdefault("mode", DEFAULT_NEIGHBOURS_MODE)
        elif "min_score" in given and "tokens" not in given:
            given.setdefault("size", SIZE_WITH_MIN_SCORE)
        return given

    @field_validator("exclude", mode="before")
    @classmethod
    def _texts_of_test_rows(cls, rows: Any) -> Any:
        """Of a test set's conversations, the same turns are excluded as if they were in a file."""
        if not isinstance(rows, list) or not any(isinstance(row, dict) for row in rows):
            return rows
        # These need NumPy, which --help must not load.
        from sentsift.corpus.excluded_turns import turns_to_exclude
        from sentsift.corpus.io.items import item_columns, turns_of_item

        all_turns = [turns_of_item(row) if isinstance(row, dict) and item_columns(row) else None for row in rows]
        texts, _ = turns_to_exclude([turns for turns in all_turns if turns])
        others = [row for row, turns in zip(rows, all_turns, strict=True) if not turns]
        return [*cls._texts_of_rows(others), *texts]

    @field_validator("share")
    @classmethod
    def _check_statements(cls, statements: tuple[str, ...]) -> tuple[str, ...]:
        stated_shares(statements)
        return statements

    @field_validator("like", "unlike", mode="before")
    @classmethod
    def _texts_of_rows(cls, rows: Any) -> Any:
        """A test set's rows, or a selection's, may be given as they are."""
        if not isinstance(rows, list):
            return rows
        return [row.get("text") if isinstance(row, dict) else row for row in rows]

    @field_validator("rerank", "tokenizer", mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_search()
        self._check_filters()
        self._check_mixture()
        self._check_shares()
        self._check_teacher()
        return self

    def _check_search(self) -> None:
        if [self.size, self.tokens, self.neighbours].count(None) != 2:
            raise ValueError(
                "Give either a size (--size N), a budget (--tokens N) or neighbours for each example (--neighbours K)."
            )
        if self.chooses_mode and self.neighbours:
            raise ValueError("--mode auto compares selections of one size. Pass --size in place of --neighbours.")
        if self.rerank and (self.neighbours or not MODES[self.mode].ranks_rows):
            unranked = " or ".join(name for name, mode in MODES.items() if not mode.ranks_rows)
            raise ValueError(f"--rerank orders the pool of a search. Pass --size, and any mode but {unranked}.")
        if self.rerank_pool and not self.rerank:
            raise ValueError("--rerank-pool needs --rerank. Name a model, or leave it out.")

    def _check_filters(self) -> None:
        if set(self.like) & set(self.unlike):
            raise ValueError("A sentence is in both --like and --unlike. Take it out of one.")
        if self.min_words and self.max_words and self.min_words > self.max_words:
            raise ValueError("--min-words is above --max-words, so no row could pass. Swap them.")
        if self.min_score is not None and (self.is_mixture or not MODES[self.mode].ranks_rows):
            raise ValueError("--min-score cannot go with random rows, --tokens or the caps. Leave one out.")
        if self.keep_label and not (self.teacher or self._searches_by_label):
            raise ValueError("--keep-label needs --teacher, or else a mode that searches label by label.")

    def _check_mixture(self) -> None:
        if (self.tokens is None) != (self.tokenizer is None):
            raise ValueError("--tokens N and --tokenizer MODEL go together. Pass both, or --size.")
        if self.is_mixture and (self.neighbours or self.teacher):
            raise ValueError(
                "--tokens, --random-share and the caps cannot go with --neighbours or --teacher. Leave one out."
            )
        if self.with_examples and (self.records or self.tokens):
            raise ValueError("The examples are no part of the bank's --records or of --tokens. Leave one out.")

    def _check_shares(self) -> None:
        """Shares need something that chooses rows label by label: the mode, or else a teacher."""
        if not self.sets_shares:
            return
        teacher_shares_out = self.teacher is not None and KEEP_RULES[self.keep].chooses
        if self.searches_neighbours or not (MODES[self.mode].has_label_shares or teacher_shares_out):
            able = [name for name in SEARCHING_MODES if MODES[name].has_label_shares]
            kind = "Stated" if self.share else "Equal"
            raise ValueError(f"{kind} shares need --size or --tokens, and the mode {alternatives(able)}.")

    def _check_teacher(self) -> None:
        shapes_pool = self.pool is not None or self.min_confidence is not None
        if not self.teacher and (shapes_pool or self.teacher_label or self.keep != DEFAULT_KEEP):
            raise ValueError("--keep, --pool, --min-confidence and --teacher-label need --teacher. Try --teacher head.")
        if self.pool and self.searches_neighbours:
            raise ValueError(
                "The teacher labels all the neighbours, so --pool does not apply. Pass --size, or no --pool."
            )
        if shapes_pool and not KEEP_RULES[self.keep].chooses:
            raise ValueError(
                f"--keep {self.keep} drops no row, so --pool and --min-confidence do not apply. Leave one out."
            )
