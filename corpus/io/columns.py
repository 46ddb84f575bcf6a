"""Finding the text and label columns, and giving every format's rows one shape."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints
from sentsift.corpus.io.cells import Cells, as_field, as_strings, as_typed, is_nested
from sentsift.corpus.io.header import LABEL_NAMES, TEXT_NAMES, folded
from sentsift.corpus.io.label_cells import as_labels
from sentsift.corpus.io.reading import Reading
from sentsift.errors import InputError, listed

RECORDS_REMEDY = 'Give each record one string as its text (in pandas, save with orient="records")'
FIELD_PREFIX = "field:"
"""Marks a user's own column, which may have any name, among the columns of a batch or a shard."""


class MissingColumnError(InputError):
    """A source lacks a column that is needed. A caller that knows a better remedy can add it to `problem`."""

    def __init__(self, problem: str, remedy: str, is_label: bool = False) -> None:
        super().__init__(problem, remedy, is_label)
        self.is_label = is_label
        self.problem = problem
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.problem}. {self.remedy}."


@dataclass(frozen=True)
class Columns:
    """The columns that are wanted from one source, by the source's own names for them."""

    reading: Reading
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
        return cls._beside([_require(name, names, reading, text_remedy) for name in wanted_text], names, reading)

    @classmethod
    def fixed(cls, names: list[str], reading: Reading) -> "Columns":
        """Like `find`, for a format whose text is always the column "text", whatever --text-field says."""
        return cls._beside(["text"], names, reading)

    @classmethod
    def _beside(cls, text: list[str], names: list[str], reading: Reading) -> "Columns":
        label: str | None = None
        if isinstance(reading.labels, str):
            label = _first_match([reading.labels], names, reading)
            if label is None and reading.folder_label is None:
                problem = lacks_column(reading.labels, names, reading)
                raise MissingColumnError(problem, "Pass --label-field with one of those", is_label=True)
        elif reading.labels:
            label = _first_match(LABEL_NAMES, names, reading)

        fields = {name: _require(name, names, reading, "Name one of those") for name in reading.fields}
        if reading.all_fields:
            fields = {name: name for name in names if name}
        others = []
        if reading.keeps_others:
            taken = [label, *text] if len(text) == 1 else [label]
            others = [name for name in dict.fromkeys(names) if name not in taken and not _is_inner(name, names)]
        return cls(reading, text, label, fields, others)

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
                raise InputError(
                    f'The column "{name}" of {self.reading.name} holds lists or objects. {RECORDS_REMEDY}.'
                )
        parts = [pc.fill_null(as_strings(values[name]), "") for name in self.text]
        text = parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, "\n")
        batch = {"text": text, "line": lines}
        if self.label is not None:
            batch["label"] = as_labels(values[self.label], self.reading)
        elif self.reading.folder_label is not None:
            batch["label"] = as_labels([self.reading.folder_label] * len(lines), self.reading)
        for name, column in self.fields.items():
            batch[FIELD_PREFIX + name] = as_field(values[column])
        for name in self.others:
            batch[FIELD_PREFIX + name] = as_typed(values[name])
        return pa.table(batch)

    def batch_of_records(self, records: Sequence[Mapping[str, Any]], lines: Ints) -> pa.Table:
        """Like `batch`, from a mapping for each row. A key that a row lacks is a missing value."""
        values = {name: [record.get(name) for record in records] for name in self.names}
        return self.batch(values, lines)


def lacks_column(name: str, names: Sequence[str], reading: Reading) -> str:
    """The `problem` of a `MissingColumnError`."""
    return f'{reading.name} has no column "{name}" (found: {listed(names) or "none"})'


def _is_inner(name: str, names: list[str]) -> bool:
    """Whether a name such as "meta.url" stands for a part of another column."""
    return "." in name and name.partition(".")[0] in names


def _require(name: str, names: list[str], reading: Reading, remedy: str) -> str:
    column = _first_match([name], names, reading)
    if column is None:
        raise MissingColumnError(lacks_column(name, names, reading), remedy)
    return column


def _first_match(wanted: Sequence[str], names: list[str], reading: Reading) -> str | None:
    """The first wanted name that is among `names`, exactly or else whatever its case and padding."""
    for name in wanted:
        matches = [found for found in names if found == name]
        if not matches:
            matches = [found for found in names if folded(found) == folded(name)]
        if len(matches) > 1:
            raise InputError(f'{reading.name} has {len(matches)} columns named "{name}". Rename all but one.')
        if matches:
            return matches[0]
    return None
