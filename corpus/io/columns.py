"""Finding the text and label columns, and giving every format's rows one shape."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints
from sentsift.corpus.io.cells import Cells, as_field, as_labels, as_strings, as_typed, is_nested
from sentsift.corpus.io.reading import Reading
from sentsift.errors import InputError, listed

TEXT_NAMES = ("text", "sentence", "content", "body", "document", "utterance", "文本", "句子", "内容")
LABEL_NAMES = ("label", "labels", "class", "category", "target", "intent", "标签", "类别")
RECORDS_REMEDY = 'Give each record one string as its text (in pandas, save with orient="records")'
FIELD_PREFIX = "field:"
"""Marks a user's own column, which may have any name, among the columns of a batch or a shard."""
HEADER_ROWS = 20
"""How far down a sheet or a CSV file the header may be."""


class MissingColumnError(InputError):
    """A source lacks a column that is needed. A caller that knows a better remedy can add it to `problem`."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem = problem
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.problem}. {self.remedy}."


@dataclass(frozen=True)
class Columns:
    """The columns that are wanted from one source, by the source's own names for them."""

    source: str
    text: list[str]
    """The columns that are joined to make a row's text. Usually there is one."""
    label: str | None
    fields: dict[str, str]
    """For each field, from the name that the caller used to the source's name, which may differ in case."""
    others: Sequence[str] = ()
    """The columns that are passed on as they are."""

    @classmethod
    def find(cls, found: Iterable[str], reading: Reading) -> "Columns":
        """Pick what the reading wants from the names that a source has, or raise `MissingColumnError`."""
        names = list(found)
        wanted_text = reading.options.text_field or [_first_match(TEXT_NAMES, names, reading) or "text"]
        text_remedy = "Pass --text-field with the column that holds the text"
        text = [_require(name, names, reading, text_remedy) for name in wanted_text]

        label: str | None = None
        if isinstance(reading.labels, str):
            label = _require(reading.labels, names, reading, "Pass --label-field with one of those")
        elif reading.labels:
            label = _first_match(LABEL_NAMES, names, reading)

        fields = {name: _require(name, names, reading, "Name one of those") for name in reading.fields}
        if reading.all_fields:
            fields = {name: name for name in names if name}
        others = []
        if reading.keeps_others:
            taken = [label, *text] if len(text) == 1 else [label]
            others = [name for name in dict.fromkeys(names) if name not in taken and not _is_inner(name, names)]
        return cls(reading.name, text, label, fields, others)

    @property
    def names(self) -> list[str]:
        """Every column that must be read, each once."""
        label = [] if self.label is None else [self.label]
        return list(dict.fromkeys([*self.text, *label, *self.fields.values(), *self.others]))

    def batch(self, values: Mapping[str, Cells], lines: Ints) -> pa.Table:
        """Shape rows as every reader gives them, from the `values` of each of `names` and the rows' line numbers.

        The columns are `text`, `line`, `label` if there is one, and each field behind `FIELD_PREFIX`. All but `line`
        and `others` hold strings.
        """
        for name in self.text:
            if is_nested(values[name]):
                raise InputError(f'The column "{name}" of {self.source} holds lists or objects. {RECORDS_REMEDY}.')
        parts = [pc.fill_null(as_strings(values[name]), "") for name in self.text]
        text = parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, "\n")
        batch = {"text": text, "line": lines}
        if self.label is not None:
            batch["label"] = as_labels(values[self.label])
        for name, column in self.fields.items():
            batch[FIELD_PREFIX + name] = as_field(values[column])
        for name in self.others:
            batch[FIELD_PREFIX + name] = as_typed(values[name])
        return pa.table(batch)

    def batch_of_records(self, records: Sequence[Mapping[str, Any]], lines: Ints) -> pa.Table:
        """Like `batch`, from a mapping for each row. A key that a row lacks is a missing value."""
        values = {name: [record.get(name) for record in records] for name in self.names}
        return self.batch(values, lines)


def has_text_column(names: Sequence[str], reading: Reading) -> bool:
    """Whether one of the names is a --text-field or, without that option, a usual name for the text."""
    return _has_any(names, reading.options.text_field or TEXT_NAMES)


def find_header_row(rows: Sequence[Sequence[str]], reading: Reading) -> int | None:
    """Which of a sheet's first rows is the header, if any is.

    The header names the text column. But so may a title ("Document") or a cell of data ("content"), by chance.
    """
    widths = [len([cell for cell in row if cell]) for row in rows]
    candidates = [place for place, row in enumerate(rows) if has_text_column(row, reading)]

    # Best is a row of several cells with a name that is unlikely to be there by chance.
    unmistakable = ["text", *LABEL_NAMES, *reading.options.text_field]
    for place in candidates:
        if widths[place] > 1 and _has_any(rows[place], unmistakable):
            return place

    # Otherwise, all the rows above it must look like titles: single cells, or fewer cells than it has.
    for place in candidates:
        widest_above = max(widths[:place], default=0)
        if widest_above <= 1 or widest_above < widths[place]:
            return place
    return None


def _is_inner(name: str, names: list[str]) -> bool:
    """Whether a name such as "meta.url" stands for a part of another column."""
    return "." in name and name.partition(".")[0] in names


def _require(name: str, names: list[str], reading: Reading, remedy: str) -> str:
    column = _first_match([name], names, reading)
    if column is None:
        raise MissingColumnError(f'{reading.name} has no column "{name}" (found: {listed(names) or "none"})', remedy)
    return column


def _first_match(wanted: Sequence[str], names: list[str], reading: Reading) -> str | None:
    """The first wanted name that is among `names`, exactly or else whatever its case and padding."""
    for name in wanted:
        matches = [found for found in names if found == name]
        if not matches:
            matches = [found for found in names if _folded(found) == _folded(name)]
        if len(matches) > 1:
            raise InputError(f'{reading.name} has {len(matches)} columns named "{name}". Rename all but one.')
        if matches:
            return matches[0]
    return None


def _has_any(names: Iterable[str], wanted: Iterable[str]) -> bool:
    return not set(map(_folded, wanted)).isdisjoint(map(_folded, names))


def _folded(name: str) -> str:
    return name.strip().casefold()
