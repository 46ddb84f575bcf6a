"""How a bank is to be built."""

import os
from typing import Any

from pydantic import Field, field_validator

from sentsift.corpus.options import ReadOptions
from sentsift.devices import Device
from sentsift.options import Names


class BuildOptions(ReadOptions):
    encoder: str | None = None
    """A folder of sentsift encoder, a model2vec or sentence-transformers model, or another bank. By default a table is
    made from MiniLM."""
    split: bool = False
    """Cut each record into sentences."""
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
    workers: int | None = Field(None, ge=1, le=1024)
    """How many cores to use. By default, all."""
    device: Device = Field("auto", description="Where a transformer runs. auto takes a GPU if there is one.")

    @field_validator("encoder", mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    def recipe(self) -> dict[str, Any]:
        """The options that shape the bank, as JSON."""
        return self.model_dump(mode="json", exclude={"append", "strict", "workers", "device"})
