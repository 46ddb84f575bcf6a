"""How a file is to be read."""

import codecs
from collections.abc import Sequence
from typing import Literal, TypedDict

from pydantic import field_validator

from sentsift.options import Names, Options

FormatName = Literal["text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "xlsx"]

WHOLE_NUMBER = r"^(-?(?:0|[1-9][0-9]*))\.0+$"
"""A label such as 1.0, whose group is its spelling. Files and requests must agree on it."""


class ReadOptions(Options):
    text_field: Names = ()
    """The column that holds the text. Repeat it to join columns, such as subject and body."""
    format: FormatName | None = None
    """The files' format, where the name and the first bytes do not tell."""
    encoding: str | None = None
    """The character encoding of files that are not Unicode, such as windows-1252 or gb18030."""

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            b"a".decode(name, "ignore")
        except (LookupError, ValueError):
            raise ValueError(f'"{name}" is unknown. Try utf-8, utf-16, windows-1252 or gb18030') from None
        return codecs.lookup(name).name


class ExampleOptions(ReadOptions):
    label_field: str | None = None
    """The column that holds the examples' labels."""


class ReadKeywords(TypedDict, total=False):
    """The fields of `ReadOptions`, as a public function takes them."""

    text_field: str | Sequence[str] | None
    format: str | None
    encoding: str | None


class ExampleKeywords(ReadKeywords, total=False):
    """The fields of `ExampleOptions`, as a public function takes them."""

    label_field: str | None


class PairOptions(ReadOptions):
    text_field: Names = ()
    """The columns of a pair's texts. Repeat it for the second."""
    score_field: str | None = None
    """The column that holds a scored pair's similarity."""

    @field_validator("text_field")
    @classmethod
    def _two(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if names and len(set(names)) != 2:
            raise ValueError("a pair has two texts, so pass --text-field twice, with two names")
        return names
