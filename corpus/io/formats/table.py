"""The table of input formats. A new format is a module with a subclass of `Format`, and a line here."""

from typing import TYPE_CHECKING, Literal

from sentsift.registry import Registry

if TYPE_CHECKING:
    from sentsift.corpus.io.formats.base import Format

# The names are the values of --format. Where two formats recognise the same file, the earlier one reads it, so a
# special kind of JSON or CSV goes above the general one.
FORMATS: "Registry[type[Format]]" = Registry(
    "format",
    {
        "text": "sentsift.corpus.io.formats.plain_text:PlainText",
        "document": "sentsift.corpus.io.formats.document:Document",
        "fasttext": "sentsift.corpus.io.formats.fasttext:FastText",
        "prodigy": "sentsift.corpus.io.formats.prodigy:Prodigy",
        "label-studio": "sentsift.corpus.io.formats.label_studio:LabelStudio",
        "jsonl": "sentsift.corpus.io.formats.json_lines:JsonLines",
        "json": "sentsift.corpus.io.formats.json_array:JsonArray",
        "labelled": "sentsift.corpus.io.formats.labelled_lines:LabelledLines",
        "csv": "sentsift.corpus.io.formats.delimited:Csv",
        "tsv": "sentsift.corpus.io.formats.delimited:Tsv",
        "parquet": "sentsift.corpus.io.formats.parquet:Parquet",
        "arrow": "sentsift.corpus.io.formats.arrow:Arrow",
        "xlsx": "sentsift.corpus.io.formats.xlsx:Xlsx",
        "wet": "sentsift.corpus.io.formats.wet:Wet",
    },
)
DEFAULT_FORMAT = "text"
"""Reads a file whose suffix is unknown, and which no format recognises."""

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal[tuple(FORMATS)]  # from this, pydantic checks the option and the shell lists its choices
