"""Multiple-choice questions, from the layouts that data sets come in."""

import ast
import json
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import pyarrow as pa

from sentsift.corpus.io.columns import FIELD_PREFIX, MissingColumnError
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.sources import Source
from sentsift.corpus.options import ExampleOptions
from sentsift.errors import InputError, listed
from sentsift.training.scoring.questions import Question

PASSAGES = "premise", "context", "ctx", "passage", "text"
CHOICES = "choices", "endings", "options"
LABELS = "label", "answerkey", "answer"
ASKED = "cause", "effect"
NESTED = {"question.stem": "question", "question.choices": "choices"}
"""As CommonsenseQA, ARC and OpenBookQA were published."""
MAX_QUESTIONS = 1_000_000
_NUMBERED = re.compile(r"(?:choice|ending|option)[ _]?(\d+)")

Columns = dict[str, list[str | None]]


@dataclass(frozen=True)
class Questions:
    rows: list[Question]
    table: pa.Table
    """The file's own columns."""
    template: str
    """The one that they suggest."""

    @classmethod
    def read(cls, sources: list[Source], options: ExampleOptions) -> "Questions":
        each = [cls._of(source, options) for source in sources]
        with suppress(pa.ArrowException):
            table = pa.concat_tables([one.table for one in each], promote_options="default")
            if len({one.template for one in each}) == 1:
                return cls([row for one in each for row in one.rows], table, each[0].template)
        raise InputError("The files differ in their columns. Score one at a time.")

    @classmethod
    def _of(cls, source: Source, options: ExampleOptions) -> "Questions":
        columns, lines = _columns(source, options)
        layout = _Layout.of(columns, options, source.name)
        records = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
        rows = [layout.question(one, f"{source.name}, line {line}") for one, line in zip(records, lines, strict=True)]
        _check_labels(rows, source.name)
        arrays = {name: pa.array(values, pa.string()) for name, values in columns.items()}
        if layout.listing and not any(str(cell).startswith(("{", "[{")) for cell in columns[layout.listing]):
            arrays[layout.listing] = pa.array([row.choices for row in rows])
        if layout.label and all(re.fullmatch(r"-?[0-9]{1,6}", cell or "0") for cell in columns[layout.label]):
            arrays[layout.label] = arrays[layout.label].cast(pa.int64())
        return cls(rows, pa.table(arrays), layout.template)


def _columns(source: Source, options: ExampleOptions) -> tuple[Columns, list[int]]:
    """Every column as text, and the lines, of the rows that are not blank."""
    if source.open is not None and source.size is None:  # a stream, and each name takes a reading
        with source.open() as stream:
            content = stream.read()
        source = replace(source, open=lambda: BytesIO(content))
    errors, usual = [], [(name,) for name in (*PASSAGES, "question.stem", "question")]
    for names in [options.text_field] if options.text_field else usual:
        try:
            table = _table(source, options.model_copy(update={"text_field": names}))
            break
        except MissingColumnError as error:
            errors.append(error)
    else:
        raise errors[0]
    fields = [name for name in table.schema.names if name.startswith(FIELD_PREFIX)]
    table = table.filter([any(record.values()) for record in table.select(fields).to_pylist()])
    if not len(table):
        raise InputError(f"{source.name} holds no question. Check that it is the right file.")
    columns = {name.removeprefix(FIELD_PREFIX): table[name].to_pylist() for name in fields}
    if NESTED.keys() <= columns.keys() and not options.text_field:
        columns = {NESTED.get(name, name): cells for name, cells in columns.items() if name != "question"}
    objects = tuple(f"{name}." for name, cells in columns.items() if str(next(filter(None, cells), "")).startswith("{"))
    return {name: cells for name, cells in columns.items() if not name.startswith(objects)}, table["line"].to_pylist()


def _table(source: Source, options: ExampleOptions) -> pa.Table:
    batches, count = [], 0
    for batch in read(source, Reading(source.name, options, all_fields=True)):
        batches.append(batch)
        if (count := count + len(batch)) > MAX_QUESTIONS:
            raise InputError(f"{source.name} has over {MAX_QUESTIONS:,} questions, the limit. Score a part at a time.")
    if not count:
        raise InputError(f"{source.name} holds no question. Check that it is the right file.")
    return pa.concat_tables(batches, promote_options="default")


@dataclass(frozen=True)
class _Layout:
    """Which columns hold what."""

    premise: list[str]
    listing: str | None
    numbered: list[str]
    label: str | None
    asking: str | None
    template: str

    @classmethod
    def of(cls, columns: Columns, options: ExampleOptions, name: str) -> "_Layout":
        plain = {column.strip().casefold(): column for column in columns}

        def first(*wanted: str) -> str | None:
            return next(filter(None, (plain.get(one.strip().casefold()) for one in wanted)), None)

        numbers = {int(match[1]): plain[one] for one in plain if (match := _NUMBERED.fullmatch(one))}
        if not (first(*CHOICES) or numbers):
            remedy = 'Give a list named "choices", or the columns choice1, choice2 and so on'
            raise InputError(f"{name} has no choices (found: {listed(columns)}). {remedy}.")
        for wanted in filter(None, [options.label_field, *options.text_field]):
            if not first(wanted):
                raise InputError(f'{name} has no column "{wanted}" (found: {listed(columns)}). Name one of those.')
        asking = next((one for one, cells in columns.items() if _says_cause_or_effect(cells)), None)
        question = None if first("question") == asking else first("question")
        premise = list(filter(None, list(map(first, options.text_field)) or [first(*PASSAGES), question]))
        return cls(
            premise=premise,
            listing=first(*CHOICES),
            numbered=[numbers[number] for number in sorted(numbers)],
            label=first(*[options.label_field] if options.label_field else LABELS),
            asking=asking,
            template="copa" if asking else "qa" if question in premise else "text",
        )

    def question(self, record: dict[str, str | None], place: str) -> Question:
        premise, keys = " ".join(filter(None, map(record.get, self.premise))), list[str]()
        if self.listing:
            choices, keys = _parsed(record[self.listing], place)
        else:
            choices = [record[name] or "" for name in self.numbered]
            while len(choices) > 2 and not choices[-1]:  # some questions have fewer
                choices.pop()
        faults = {
            "an empty premise": not premise,
            "under two choices": not choices[1:],
            "an empty choice": "" in choices,
        }
        for fault in filter(faults.get, faults):
            raise InputError(f"{place} has {fault}. Mend or delete it.")
        asks = _keyword(record.get(self.asking or "") or "") or None
        if asks not in (None, *ASKED):
            raise InputError(f'{place} has neither "cause" nor "effect" as its {self.asking}. Mend or delete it.')
        return Question(premise, choices, _label(record.get(self.label or ""), choices, keys, place), asks, place)


def _says_cause_or_effect(cells: list[str | None]) -> bool:
    """Mostly, so that one slip does not change the template of a whole file."""
    return 2 * sum(_keyword(cell) in ASKED for cell in cells if cell) > sum(map(bool, cells))


def _keyword(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).lower().strip(" .")


def _parsed(cell: str | None, place: str) -> tuple[list[str], list[str]]:
    """The choices, and their own names if they have any. pandas writes a list as Python does, and not as JSON."""
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, KeyError, TypeError, RecursionError, MemoryError):
            found: Any = parse(cell or "[]")
            if isinstance(found, list) and found and all(isinstance(item, dict) for item in found):
                found = {"text": [item["text"] for item in found], "label": [item.get("label") for item in found]}
            items, keys = (found["text"], found.get("label") or []) if isinstance(found, dict) else (found, [])
            if isinstance(items, list) and not any(isinstance(item, list | dict) for item in items):
                return ["" if item is None else str(item).strip() for item in items], list(map(str, keys))
    raise InputError(f'{place} has no list of texts as its choices. Write it as JSON: ["one", "other"].')


def _label(cell: str | None, choices: list[str], keys: list[str], place: str) -> int | None:
    """Hidden test sets have -1."""
    if cell is None or cell == "-1":
        return None
    if cell in keys:
        return keys.index(cell)
    if re.fullmatch(r"\d{1,6}(\.0+)?([eE]\+?0+)?", cell):
        return int(float(cell))
    if re.fullmatch("[A-Za-z]", cell):
        return ord(cell.upper()) - ord("A")
    if cell in choices:
        return choices.index(cell)
    raise InputError(f"{place} has the label {listed([cell])}. Give the right choice's index from 0, letter or text.")


def _check_labels(rows: list[Question], name: str) -> None:
    for row in (row for row in rows if (row.label or 0) >= len(row.choices)):
        if row.label == len(row.choices) and all(other.label != 0 for other in rows):
            raise InputError(f"The labels of {name} seem to count from 1. Subtract 1 from each, or use letters.")
        raise InputError(f"{row.place} has a label beyond its {len(row.choices)} choices, which count from 0. Mend it.")
