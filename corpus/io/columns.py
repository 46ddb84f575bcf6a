"""Finding the text and label columns, and giving every format's rows one shape."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints
from sentsift.corpus.io.cells import Cells, as_field, as_list, as_string, as_strings, as_typed, is_nested
from sentsift.corpus.io.header import LABEL_NAMES, TEXT_NAMES, folded
from sentsift.corpus.io.items import item_columns, turns_in_field, turns_of_item
from sentsift.corpus.io.label_cells import as_labels
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.records import RECORD, as_json
from sentsift.corpus.io.turns import Turn, conversation_columns, is_chat, spoken_text, turns_in, turns_of
from sentsift.errors import InputError, listed

RECORDS_REMEDY = 'Give each record one string as its text (in pandas, save with orient="records")'
FIELD_PREFIX = "field:"
"""Marks a user's own column, which may have any name, among the columns of a batch or a shard."""
TURNS = "turns"
_TURNS_TYPE = pa.list_(pa.struct({"role": pa.string(), "text": pa.string()}))

RowText = str | list[Turn]
"""What a row's text is made from."""


class InnerName(str):
    """A name such as "meta.url" that stands for a part of another column. A column's own name may have a dot too."""

    __slots__ = ()


def with_inner_names(names: Iterable[str], inner_names: Iterable[str]) -> list[str]:
    """The names of a source's columns, and then those of their parts that no column has."""
    names = list(names)
    taken = set(names)
    return names + [InnerName(name) for name in dict.fromkeys(inner_names) if name not in taken]


class MissingColumnError(InputError):
    """A source lacks a column that is needed. A caller that knows a better remedy can add it to `problem`."""

    def __init__(self, problem: str, remedy: str, is_label: bool = False, found: Sequence[str] = ()) -> None:
        super().__init__(problem, remedy, is_label, found)
        self.found = found
        """The columns that it has, where they are known."""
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
    is_conversation: bool = False
    """Whether the `text` columns hold conversations, and are not simply joined."""
    whole: Sequence[str] = ()
    """If the records are wanted whole, all their columns."""
    has_line_ends: bool = False
    """Whether a text may still have the end of its line, which is no part of the record."""

    @classmethod
    def find(cls, found: Iterable[str], reading: Reading) -> "Columns":
        """Pick what the reading wants from the names that a source has, or raise `MissingColumnError`."""
        names = list(found)
        wanted_text = reading.options.text_field
        if not wanted_text:
            if not reading.needs_text:
                return cls._beside([], names, reading)
            if reading.as_items and (columns := item_columns(names)):
                return cls._beside(columns, names, reading, is_conversation=True)
            usual = _first_match(TEXT_NAMES, names, reading)
            if usual is None and (columns := conversation_columns(names)):
                return cls._beside(columns, names, reading, is_conversation=True)
            wanted_text = (usual or "text",)
        text_remedy = "Pass --text-field with the column that holds the text"
        return cls._beside([_require(name, names, reading, text_remedy) for name in wanted_text], names, reading)

    @classmethod
    def fixed(cls, names: list[str], reading: Reading) -> "Columns":
        """Like `find`, for a format whose text is always the column "text", whatever --text-field says."""
        return replace(cls._beside(["text"], names, reading), has_line_ends=True)

    @classmethod
    def _beside(cls, text: list[str], names: list[str], reading: Reading, is_conversation: bool = False) -> "Columns":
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
            taken = list(text) if len(text) == 1 and not is_conversation else []
            # A column such as "category" is only a guess at the labels, so it is also passed on under its own name.
            if label is not None and folded(label) == "label":
                taken.append(label)
            others = _other_columns(names, taken, reading)
        whole = _whole_columns(names, reading) if reading.with_records else []
        return cls(reading, text, label, fields, others, is_conversation, whole)

    @property
    def beside_text(self) -> list[str]:
        """The label, the fields and the others, each once."""
        label = [] if self.label is None else [self.label]
        return list(dict.fromkeys([*label, *self.fields.values(), *self.others]))

    @property
    def names(self) -> list[str]:
        """Every column that must be read, each once."""
        return list(dict.fromkeys([*self.whole, *self.text, *self.beside_text]))

    def batch(
        self,
        values: Mapping[str, Cells],
        lines: Ints,
        texts: Sequence[RowText] | None = None,
        records: pa.Array | None = None,
    ) -> pa.Table:
        """Shape rows as every reader gives them, from the `values` of each of `names` and the rows' line numbers.

        The columns are `text`, `line`, `label` if there is one, each field behind `FIELD_PREFIX`, and `turns` and
        `record` if the reading asks for them. The first three but `line`, and the fields, hold strings. A reader
        that has the `texts` or the `records` already gives them, and need not give the values that they come from.
        """
        if texts is None and (self.is_conversation or any(is_nested(values[name]) for name in self.text)):
            texts = self._conversations(values)
        batch = {"text": self._joined(values, len(lines)) if texts is None else self._spoken(texts), "line": lines}
        if self.label is not None:
            batch["label"] = as_labels(values[self.label], self.reading)
        elif self.reading.folder_label is not None:
            batch["label"] = as_labels([self.reading.folder_label] * len(lines), self.reading)
        for name, column in self.fields.items():
            batch[FIELD_PREFIX + name] = as_field(values[column])
        for name in self.others:
            batch[FIELD_PREFIX + name] = as_typed(values[name])
        if self.reading.with_turns and texts is not None:
            batch[TURNS] = pa.array([None if isinstance(text, str) else text for text in texts], _TURNS_TYPE)
        if self.reading.with_records:
            batch[RECORD] = self._records(values) if records is None else records
        return pa.table(batch)

    def batch_of_records(self, records: Sequence[Mapping[str, Any]], lines: Ints) -> pa.Table:
        """Like `batch`, from a mapping for each row. A key that a row lacks is a missing value."""
        values = {name: [record.get(name) for record in records] for name in self.names}
        whole = pa.array(list(map(as_json, records)), pa.string()) if self.reading.with_records else None
        return self.batch(values, lines, records=whole)

    def text_of(self, cells: Mapping[str, Any]) -> RowText | None:
        """What one row's text is made from, given those of the `text` columns that it has. None if they hold none."""
        if self.is_conversation:
            return self.conversation_in(cells)
        values = [cells.get(name) for name in self.text]
        if self.reading.as_items and any(isinstance(value, list | dict) for value in values):
            return [turn for value in values for turn in turns_in_field(value)]
        if any(isinstance(value, list | dict) and not is_chat(value) for value in values):
            return None
        if any(map(is_chat, values)):
            return [turn for value in values for turn in turns_in(value)]
        return "\n".join(as_string(value) or "" for value in values)

    def conversation_in(self, record: Mapping[str, Any]) -> list[Turn] | None:
        return turns_of_item(record) if self.reading.as_items else turns_of(record)

    def _conversations(self, values: Mapping[str, Cells]) -> list[RowText]:
        columns = [as_list(values[name]) for name in self.text]
        texts = [self.text_of(dict(zip(self.text, row, strict=True))) for row in zip(*columns, strict=True)]
        if None in texts and not self.is_conversation:
            nested = next(name for name in self.text if is_nested(values[name]))
            raise InputError(f'The column "{nested}" of {self.reading.name} holds lists or objects. {RECORDS_REMEDY}.')
        return [text or "" for text in texts]

    def _joined(self, values: Mapping[str, Cells], rows: int) -> pa.Array:
        parts = [pc.fill_null(as_strings(values[name]), "") for name in self.text] or [pa.repeat("", rows)]
        return parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, "\n")

    def _spoken(self, texts: Sequence[RowText]) -> pa.Array:
        roles = self.reading.options.turns
        return pa.array([text if isinstance(text, str) else spoken_text(text, roles) for text in texts], pa.string())

    def _records(self, values: Mapping[str, Cells]) -> pa.Array:
        columns = {name: as_typed(values[name]) for name in self.whole if name in values}
        if self.has_line_ends:
            columns["text"] = pc.utf8_rtrim(columns["text"], "\n")
        return pa.table(columns).to_struct_array()


def lacks_column(name: str, names: Sequence[str], reading: Reading) -> str:
    """The `problem` of a `MissingColumnError`."""
    return f'{reading.name} has no column "{name}" (found: {listed(names) or "none"})'


def _other_columns(names: list[str], taken: list[str], reading: Reading) -> list[str]:
    counts = Counter(name for name in names if name not in taken and not isinstance(name, InnerName))
    for name, count in counts.items():
        doubt = f'{reading.name} has {count} columns named "{name}", and only one is kept. Rename the others.'
        if name and count > 1 and doubt not in reading.doubts:
            reading.doubts.append(doubt)
    return list(counts)


def _whole_columns(names: list[str], reading: Reading) -> list[str]:
    columns = [name for name in names if not isinstance(name, InnerName)]
    for name in columns:
        if name and columns.count(name) > 1 and not reading.with_turns:  # With turns, only they are used.
            raise InputError(f'{reading.name} has several columns named "{name}". Rename all but one.')
    return list(dict.fromkeys(columns))


def _require(name: str, names: list[str], reading: Reading, remedy: str) -> str:
    column = _first_match([name], names, reading)
    if column is None:
        raise MissingColumnError(lacks_column(name, names, reading), remedy, found=names)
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
