"""Finding the text and label columns, and giving every format's rows one shape."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.options import WHOLE_NUMBER
from sentsift.corpus.text.normalise import trim
from sentsift.errors import InputError, listed

TEXT_NAMES = ("text", "sentence", "content", "body", "document", "utterance", "文本", "句子", "内容")
LABEL_NAMES = ("label", "labels", "class", "category", "target", "intent", "标签", "类别")
RECORDS_REMEDY = 'Give each record one string as its text (in pandas, save with orient="records")'
FIELD_PREFIX = "field:"
"""Marks a user's own column, which may have any name, among the columns of a batch or a shard."""


class MissingColumnError(InputError):
    """A source lacks a column that is needed."""


@dataclass(frozen=True)
class Columns:
    """The columns wanted from one source, by its own names for them."""

    source: str
    text: list[str]
    label: str | None
    fields: dict[str, str]

    @classmethod
    def find(cls, found: Iterable[str], reading: Reading) -> "Columns":
        names = list(found)

        def named(name: str, remedy: str) -> str:
            if (column := _match([name], names, reading)) is None:
                raise MissingColumnError(
                    f'{reading.name} has no column "{name}" (found: {listed(names) or "none"}). {remedy}.'
                )
            return column

        wanted = reading.options.text_field or [_match(TEXT_NAMES, names, reading) or "text"]
        text = [named(name, "Pass --text-field with the column that holds the text") for name in wanted]
        if isinstance(reading.labels, str):
            label: str | None = named(reading.labels, "Pass --label-field with one of those")
        else:
            label = _match(LABEL_NAMES, names, reading) if reading.labels else None
        fields = {name: named(name, "Name one of those") for name in reading.fields}
        return cls(reading.name, text, label, {name: name for name in names if name} if reading.all_fields else fields)

    @property
    def names(self) -> list[str]:
        label = [] if self.label is None else [self.label]
        return list(dict.fromkeys([*self.text, *label, *self.fields.values()]))

    def batch(self, columns: Mapping[str, Any], lines: Ints) -> pa.Table:
        """Rows as every reader gives them: `text`, `line`, perhaps `label`, and the fields, as strings."""
        for name in self.text:
            if _is_nested(columns[name]):
                raise InputError(f'The column "{name}" of {self.source} holds lists or objects. {RECORDS_REMEDY}.')
        parts = [pc.fill_null(as_strings(columns[name]), "") for name in self.text]
        text = parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, "\n")
        batch = {"text": text, "line": lines}
        if self.label is not None:
            batch["label"] = as_labels(columns[self.label])
        for name, column in self.fields.items():
            values = trim(as_strings(columns[column]))
            batch[FIELD_PREFIX + name] = pc.if_else(pc.equal(values, ""), None, values)
        return pa.table(batch)


def has_text(names: Sequence[str], reading: Reading) -> bool:
    wanted = set(map(_plain, reading.options.text_field or TEXT_NAMES))
    return not wanted.isdisjoint(map(_plain, names))


def header_place(rows: Sequence[Sequence[str]], reading: Reading) -> int | None:
    """Which of a sheet's first rows names the text column. A title or a cell may be such a name by chance."""
    widths = [sum(map(bool, row)) for row in rows]
    named = [place for place, row in enumerate(rows) if has_text(row, reading)]
    telling = {*LABEL_NAMES, "text", *map(_plain, reading.options.text_field)}
    certain = [place for place in named if widths[place] > 1 and telling & set(map(_plain, rows[place]))]
    below_titles = [place for place in named if max(widths[:place], default=0) < max(widths[place], 2)]
    return next(iter(certain or below_titles), None)


def nested_names(schema: pa.Schema) -> list[str]:
    """A table's columns, and those one level down as "meta.url"."""
    structs = [field for field in schema if pa.types.is_struct(field.type)]
    return [*schema.names, *(f"{outer.name}.{inner.name}" for outer in structs for inner in outer.type)]


def nested_column(table: pa.Table, name: str) -> pa.ChunkedArray:
    outer, _, inner = name.partition(".")
    return table[name] if name in table.schema.names else pc.struct_field(table[outer], inner)


def as_strings(column: pa.Array | list[Any]) -> pa.Array:
    if isinstance(column, list):
        return pa.array(list(map(as_string, column)), pa.string())
    if pa.types.is_dictionary(column.type):
        return as_strings(column.cast(column.type.value_type))
    if pa.types.is_floating(column.type) or pa.types.is_nested(column.type):
        return as_strings(column.to_pylist())
    return column.cast(pa.string())


def as_string(value: Any) -> str | None:
    """Spell a value the same from every format: 1 and 1.0 as "1", and NaN as missing."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode()
    if str(value) in ("nan", "<NA>", "NaT"):
        return None
    return str(value).removesuffix(".0")


def as_labels(column: pa.Array | list[Any]) -> pa.Array:
    """Numbers agree however they were saved. Words and codes such as 007 stay as typed."""
    labels = pc.replace_substring_regex(trim(as_strings(column)), WHOLE_NUMBER, r"\1")
    return pc.if_else(pc.equal(labels, ""), None, labels)


def _is_nested(column: pa.Array | list[Any]) -> bool:
    if isinstance(column, list):
        return not {list, dict}.isdisjoint(map(type, column))
    return bool(pa.types.is_nested(column.type))


def _match(wanted: Sequence[str], names: list[str], reading: Reading) -> str | None:
    """The first wanted name that is found, exactly or else whatever its case and padding."""
    for name in wanted:
        matches = [found for found in names if found == name]
        matches = matches or [found for found in names if _plain(found) == _plain(name)]
        if len(matches) > 1:
            raise InputError(f'{reading.name} has {len(matches)} columns named "{name}". Rename all but one.')
        if matches:
            return matches[0]
    return None


def _plain(name: str) -> str:
    return name.strip().casefold()
