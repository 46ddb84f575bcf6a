"""The options of the commands that build and reindex a bank. A field's docstring is its help in the shell."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Self, TypedDict

from pydantic import Field, field_validator, model_validator

from sentsift.corpus.options import ReadKeywords, ReadOptions
from sentsift.devices import Device
from sentsift.indexer.index.kinds import IndexName
from sentsift.options import Names, Options

LATER_OPTIONS = ("no_header", "turns", "records")
"""A recipe has these only if they are set, so that it is that of a bank which was built before there were such."""


class IndexOptions(Options):
    """How text becomes codes, and where that work runs. Building and reindexing share these."""

    encoder: str | None = None
    """A folder of sentsift encoder, a model2vec or sentence-transformers model, or another bank. A new bank's
    default is a table made from MiniLM."""
    index: IndexName | None = None
    """ivf adds inverted lists, so that a search reads only a part of a large bank. A new bank's default is flat."""
    code_bytes: int | None = Field(None, ge=1)
    """A row's size in memory. With the default encoder it is 64, and 32 halves it."""
    keep_vectors: bool | None = None
    """Store each row's vector on disk, so that a search need not encode its candidates again. With the default
    encoder that takes 256 more bytes a row. A transformer's are always kept."""
    workers: int | None = Field(None, ge=1, le=1024)
    """How many cores to use. By default, all."""
    device: Device = Field("auto", description="Where a transformer runs. auto takes a GPU if there is one.")
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do the work."""

    @field_validator("encoder", mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value


class IndexKeywords(TypedDict, total=False):
    """The fields of `IndexOptions`, as a public function takes them."""

    encoder: str | os.PathLike[str] | None
    index: str | None
    code_bytes: int | None
    keep_vectors: bool | None
    workers: int | None
    device: Device
    scheduler: str | None


class ReindexOptions(IndexOptions):
    """The options of `sentsift reindex`. What is left at None stays as the bank has it."""

    refit: bool = False
    """Make the default encoder anew, from the rows that the bank has now."""

    @model_validator(mode="after")
    def _one_encoder(self) -> Self:
        if self.refit and self.encoder:
            raise ValueError("--refit makes the default encoder. Pass either that or --encoder.")
        return self


class ReindexKeywords(IndexKeywords, total=False):
    """The fields of `ReindexOptions`, as a public function takes them."""

    refit: bool


class BuildOptions(IndexOptions, ReadOptions):
    """The options of `sentsift index`."""

    split: bool = False
    """Cut each record into sentences."""
    records: bool = False
    """Keep each input record whole, so that select --records can write it as it came."""
    append: bool = False
    """Add the inputs to an existing bank."""
    keep_field: Names = ()
    """A column to carry through to exports, such as a URL or a licence."""
    where: Names = ()
    """Take only records whose field meets a condition, such as lang=en or "year>=2020"."""
    min_words: int | None = Field(None, ge=1)
    """Drop rows with fewer words. A Chinese character counts as a word."""
    max_words: int | None = Field(None, ge=1)
    """Drop rows with more words."""
    drop_non_words: bool = False
    """Drop rows in which under half of the characters are letters."""
    redact: bool = False
    """Replace e-mail addresses, phone numbers and card numbers by placeholders."""
    strict: bool = False
    """Stop at the first damaged record, in place of counting it and going on."""
    skip_oversized: bool = False
    """Drop records of more than 16 MiB, in place of refusing the file."""
    shard_rows: int = Field(500_000, ge=1, le=10_000_000)
    """Rows in a shard. It has no effect on what is selected."""

    def recipe(self) -> dict[str, Any]:
        """The options that decide the bank's rows and its encoder, as the manifest stores them."""
        left_out = {"append", "strict", *IndexOptions.model_fields}
        left_out.remove("encoder")
        left_out.update(name for name in LATER_OPTIONS if not getattr(self, name))
        return self.model_dump(mode="json", exclude=left_out)


class BuildKeywords(IndexKeywords, ReadKeywords, total=False):
    """The fields of `BuildOptions`, as a public function takes them."""

    split: bool
    records: bool
    append: bool
    keep_field: str | Sequence[str] | None
    where: str | Sequence[str] | None
    min_words: int | None
    max_words: int | None
    drop_non_words: bool
    redact: bool
    strict: bool
    skip_oversized: bool
    shard_rows: int


class StepOptions(Options):
    """Which part of a build one task of a job array does."""

    step: Literal["stage", "plan", "encode", "commit"] | None = None
    """Do only this step of the build, as a job array does."""
    rank: int | None = Field(None, ge=0)
    """Which share of stage or encode to do, counted from 0."""
    world_size: int | None = Field(None, ge=1, le=1_000_000)
    """How many ranks share that step."""

    @model_validator(mode="after")
    def _rank_fits_the_step(self) -> Self:
        has_rank = self.rank is not None
        has_world_size = self.world_size is not None
        is_shared = self.step in ("stage", "encode")
        if (has_rank and not is_shared) or (has_world_size and not self.step):
            raise ValueError("Only --step stage and --step encode are shared among ranks. Name one, or no --rank.")
        if is_shared and has_rank != has_world_size:
            raise ValueError("--rank and --world-size go together. Pass both, or neither.")
        if self.rank is not None and self.world_size is not None and self.rank >= self.world_size:
            raise ValueError(f"Ranks count from 0, so the last of {self.world_size} is {self.world_size - 1}.")
        return self
