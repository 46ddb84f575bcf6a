"""Reading the examples or the test set that the reader has pasted or dropped, and saying how they were read."""

from contextlib import suppress
from itertools import chain, compress
from typing import Any

import pyarrow.compute as pc
from pydantic import BaseModel

from sentsift.clients.wire import ReadExample
from sentsift.corpus.io.columns import MissingColumnError
from sentsift.corpus.io.formats.table import FormatName
from sentsift.corpus.io.header import LABEL_NAMES, TEXT_NAMES
from sentsift.corpus.io.source import Source
from sentsift.corpus.io.turns import conversation_columns
from sentsift.corpus.options import ExampleOptions, ExclusionOptions
from sentsift.corpus.other_files import read_excluded_texts
from sentsift.corpus.text.words import word_counts
from sentsift.errors import InputError, counted
from sentsift.service.errors import OverLimitError
from sentsift.service.operations.uploads import examples_in, file_source
from sentsift.service.options import Limits
from sentsift.service.page.guessing import Table, label_column, longest_column, usual_name
from sentsift.service.page.tables import Opened, open_table

PASTED_NAME = "The pasted text"
FEWEST_WORDS_IN_STRAY_TEXT = 3
"""Such a cell of a test set is barred even if it is in the header, or in another column."""


class Choices(BaseModel):
    """What the reader has said about some text. Whatever is None is guessed."""

    name: str | None = None
    """The file's. Pasted text has none."""
    is_test: bool = False
    format: FormatName | None = None
    encoding: str | None = None
    header: bool | None = None
    text: str | None = None
    label: str | None = None
    """Empty for no labels."""


class Texts(BaseModel):
    """The rows, and the state of the page's choosers. Those are given even if the rows cannot be read."""

    examples: list[ReadExample] = []
    exclude: list[str] = []
    """Of a test set, everything that `--exclude` would bar."""
    problem: str | None = None
    warnings: list[str] = []
    columns: list[str] = []
    header: bool | None = None
    text: str | None = None
    """None for a conversation, whose text is in several columns."""
    label: str | None = None
    is_guess: bool = False
    shell_options: dict[str, Any] | None = None
    """With these, the shell reads the same file in the same way. None if it cannot."""


def read_texts(content: bytearray, choices: Choices, limits: Limits) -> Texts:
    file = file_source(choices.name or PASTED_NAME, content)
    texts = Texts()
    try:
        given = ExampleOptions(format=choices.format, encoding=choices.encoding)
        opened = open_table(file, given, choices.header, choices.name is None, limits.max_body_bytes)
        texts = _with_columns_chosen(opened, choices)
        _read_rows(texts, opened, limits)
        if choices.is_test:
            texts.exclude = _exclusions(file, opened, texts, limits)
    except InputError as error:
        texts.problem = str(error)
    return texts


def _with_columns_chosen(opened: Opened, choices: Choices) -> Texts:
    table = opened.table
    texts = Texts(columns=list(table), header=opened.header)
    if not table:
        return texts
    texts.text = choices.text if choices.text in table else usual_name(texts.columns, TEXT_NAMES)
    if texts.text is None and not conversation_columns(texts.columns):
        texts.text = longest_column(table)
        texts.is_guess = len(table) > 1

    if choices.label == "" or choices.label in table:
        texts.label = choices.label or None
    else:
        texts.label = usual_name([name for name in table if name != texts.text], LABEL_NAMES)
        if texts.label is None and texts.text is not None:
            texts.label = label_column(table, texts.text)
            texts.is_guess |= texts.label is not None
    return texts


def _read_rows(texts: Texts, opened: Opened, limits: Limits) -> None:
    options = opened.options.model_copy(update=_unusual_columns(opened.table, texts))
    answer = examples_in(opened.source, options, limits)
    texts.examples = answer.examples
    texts.warnings = [*opened.warnings, *answer.warnings]
    if opened.table and texts.label is None and any(example.label for example in answer.examples):
        texts.examples = [ReadExample(text=example.text) for example in answer.examples]
        texts.warnings = []
    elif opened.source.open is not None:
        texts.shell_options = options.model_dump(exclude_defaults=True)
    if blank_count := sum(not example.text for example in answer.examples):
        texts.warnings.append(f"There is no text in {counted(blank_count, 'row')}. Check the columns.")


def _unusual_columns(table: Table, texts: Texts) -> dict[str, Any]:
    """The options for those of the chosen columns that would not be found without them."""
    options: dict[str, Any] = {}
    if texts.text not in (None, usual_name(list(table), TEXT_NAMES)):
        options["text_field"] = (texts.text,)
    if texts.label not in (None, usual_name(list(table), LABEL_NAMES)):
        options["label_field"] = texts.label
    return options


def _exclusions(file: Source, opened: Opened, texts: Texts, limits: Limits) -> list[str]:
    """Every way of reading a test set counts, since a text that is missed would leak."""
    if opened.source.open is None:
        cells = list(dict.fromkeys(chain.from_iterable(opened.all_cells)))
        sentences = compress(cells, word_counts(cells) >= FEWEST_WORDS_IN_STRAY_TEXT)
        found = [*filter(None, (example.text for example in texts.examples)), *sentences]
        if len(opened.table) == 1:  # Its lines may have labels that no tab sets apart.
            found += _excluded_texts(file_source(file.name, "\n".join(found).encode()), ExclusionOptions(), limits)
        return list(dict.fromkeys(found))
    text_field = _unusual_columns(opened.table, texts).get("text_field", ())
    options = ExclusionOptions(
        encoding=opened.options.encoding, format=opened.options.format, exclude_text_field=text_field
    )
    found = []
    with suppress(MissingColumnError):
        found = _excluded_texts(file, options, limits)
    return list(dict.fromkeys(found or (example.text for example in texts.examples)))


def _excluded_texts(file: Source, options: ExclusionOptions, limits: Limits) -> list[str]:
    found: list[str] = []
    text_bytes = 0
    for batch in read_excluded_texts(file, options, set()):
        text_bytes += pc.sum(pc.binary_length(batch["text"]), min_count=0).as_py()
        if len(found) + len(batch) > limits.max_excluded or text_bytes > limits.max_body_bytes:
            raise OverLimitError(f"{file.name} holds more than can be kept out. Send a part of it.", "max_excluded")
        found += filter(None, batch["text"].to_pylist())
    return found
