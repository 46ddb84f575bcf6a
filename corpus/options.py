"""How a file is to be read."""

import codecs
from collections.abc import Sequence
from typing import Annotated, TypedDict

from pydantic import BeforeValidator, field_validator

from sentsift.corpus.io.formats.table import FormatName
from sentsift.corpus.io.turns import Role
from sentsift.options import Names, Options, one_or_many


class ReadOptions(Options):
    """How to read any file of texts."""

    text_field: Names = ()
    """The column that holds the text. Repeat it to join columns, such as subject and body."""
    format: FormatName | None = None
    """The files' format, where the name and the first bytes do not tell."""
    encoding: str | None = None
    """The character encoding of files that are not Unicode, such as windows-1252 or gb18030."""
    no_header: bool = False
    """Tables have no header, so their columns are named by numbers from 1."""
    turns: Annotated[tuple[Role, ...], BeforeValidator(one_or_many)] = ()
    """Whose turns make the text of a chat, or of a prompt with its answer. Repeat it for several.
    [default: user and assistant]"""

    @field_validator("encoding")
    @classmethod
    def _canonical_encoding(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            b"a".decode(name, "ignore")  # unlike codecs.lookup, this refuses codecs that give no text, such as zip
        except (LookupError, ValueError):
            raise ValueError(f'"{name}" is unknown. Try utf-8, utf-16, windows-1252 or gb18030') from None
        return codecs.lookup(name).name


class ExampleOptions(ReadOptions):
    """How to read texts that may have labels."""

    label_field: str | None = None
    """The column that holds the examples' labels. With a folder for each class, it is folder."""


class ExclusionOptions(ExampleOptions):
    """How to read examples, and exclusions that may have other columns."""

    exclude_text_field: Names = ()
    """The column that holds the text in the files to exclude, if it is another one. Repeat it to bar several."""


class SplitOptions(ExclusionOptions):
    """How to read a training set, and a test set that may have other columns."""

    test_text_field: Names = ()
    """The column that holds the text in --test, if it is not that of the examples. Repeat it to join columns."""
    test_label_field: str | None = None
    """The column that holds the labels in --test, if it is not that of the examples."""


class ReadKeywords(TypedDict, total=False):
    """The fields of `ReadOptions`, as a public function takes them."""

    text_field: str | Sequence[str] | None
    format: str | None
    encoding: str | None
    no_header: bool
    turns: str | Sequence[str] | None


class ExampleKeywords(ReadKeywords, total=False):
    """The fields of `ExampleOptions`, as a public function takes them."""

    label_field: str | None


class ExclusionKeywords(ExampleKeywords, total=False):
    """The fields of `ExclusionOptions`, as a public function takes them."""

    exclude_text_field: str | Sequence[str] | None


class SplitKeywords(ExclusionKeywords, total=False):
    """The fields of `SplitOptions`, as a public function takes them."""

    test_text_field: str | Sequence[str] | None
    test_label_field: str | None


class PairOptions(ReadOptions):
    """How to read pairs of texts that may have scores."""

    text_field: Names = ()
    """The columns of a pair's texts. Repeat it for the second."""
    score_field: str | None = None
    """The column that holds a scored pair's similarity."""

    @field_validator("text_field")
    @classmethod
    def _check_two_columns(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if names and len(set(names)) != 2:
            raise ValueError("a pair has two texts, so pass --text-field twice, with two names")
        return names
