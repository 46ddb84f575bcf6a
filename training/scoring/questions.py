"""Multiple-choice questions from a file, and each choice joined to its premise."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from sentsift.corpus.columns import FIELD_PREFIX, MissingColumnError
from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.read import read
from sentsift.corpus.reading import Reading
from sentsift.corpus.sources import Source
from sentsift.errors import InputError, listed

PREMISES = "premise", "context", "ctx", "question", "text"
CHOICES = "choices", "endings", "options"
LABELS = "label", "answerkey"
MAX_QUESTIONS = 1_000_000
_NUMBERED = re.compile(r"(?:choice|ending|option)[ _]?(\d+)")


class Joined(NamedTuple):
    """A text, and the characters of it that are scored."""

    text: str
    start: int
    end: int
    place: str
    """Where it came from, for a message."""


@dataclass(frozen=True)
class Question:
    premise: str
    choices: list[str]
    label: int | None
    asks: str | None
    """In COPA: cause or effect."""
    place: str

    def joined(self, template: str | None, target: str) -> list[Joined]:
        """With no template, the choices alone."""
        return [self._join(choice, template, target) for choice in self.choices]

    def _join(self, choice: str, template: str | None, target: str) -> Joined:
        premise = self.premise
        if template == "copa":
            if self.asks is None:
                raise InputError(f'{self.place} has neither cause nor effect as its "question". Pass --template text.')
            if self.asks == "cause":  # turned round, which scores far better than "because"
                template, premise, choice = "{choice} so {premise}", _running_on(premise), choice.removesuffix(".")
            else:
                template, premise, choice = "{premise} so {choice}", premise.removesuffix("."), _running_on(choice)
        template = {None: "{choice}", "qa": "Q: {premise} A: {choice}", "text": "{premise} {choice}"}.get(
            template, template
        )
        return filled(
            str(template),
            {"{premise}": premise, "{choice}": choice},
            "{premise}" if target == "premise" else "{choice}",
            self.place,
        )


def filled(template: str, slots: dict[str, str], scored: str, place: str) -> Joined:
    """Braces in the slots' own texts stay as they are."""
    parts = re.split(f"({'|'.join(map(re.escape, slots))})", template)
    texts = [slots.get(part, part) for part in parts]
    start = len("".join(texts[: parts.index(scored)]))
    return Joined("".join(texts), start, start + len(slots[scored]), place)


def _running_on(clause: str) -> str:
    return clause if re.match(r"I\b|[A-Z]{2}", clause) else clause[0].lower() + clause[1:]


@dataclass(frozen=True)
class Questions:
    rows: list[Question]
    table: pa.Table
    """The file's own columns."""
    template: str
    """The one that they suggest."""

    @classmethod
    def read(cls, sources: list[Source], options: ExampleOptions) -> "Questions":
        rows, tables = [], []
        for source in sources:
            premise, table = _table(source, options)
            columns = {
                name.removeprefix(FIELD_PREFIX): table[name]
                for name in table.schema.names
                if name.startswith(FIELD_PREFIX)
            }
            columns = {
                name: one for name, one in columns.items() if "." not in name or name.partition(".")[0] not in columns
            }
            layout = _Layout.of(list(columns), options.label_field, source.name)
            records = zip(*(one.to_pylist() for one in (table["text"], table["line"], pa.table(columns))), strict=True)
            own = [layout.question(text, record, f"{source.name}, line {line}") for text, line, record in records]
            if layout.listing:
                columns[layout.listing] = pa.array([row.choices for row in own])
            if layout.label and all(value is None or value.isdecimal() for value in columns[layout.label].to_pylist()):
                columns[layout.label] = columns[layout.label].cast(pa.int64())
            rows += own
            tables.append(pa.table(columns))
        template = "copa" if any(row.asks for row in rows) else "qa" if premise == "question" else "text"
        try:
            return cls(rows, pa.concat_tables(tables, promote_options="default"), template)
        except pa.ArrowException:
            raise InputError("The files hold their labels in different ways. Score one at a time.") from None


def _table(source: Source, options: ExampleOptions) -> tuple[str, pa.Table]:
    """The premise's column, and the rows that are not blank."""
    errors = []
    for names in [options.text_field] if options.text_field else [(name,) for name in PREMISES]:
        reading, batches, count = (
            Reading(source.name, options.model_copy(update={"text_field": names}), all_fields=True),
            [],
            0,
        )
        try:
            for batch in read(source, reading):
                batches.append(batch)
                if (count := count + len(batch)) > MAX_QUESTIONS:
                    raise InputError(
                        f"{source.name} has over {MAX_QUESTIONS:,} questions, the limit. Score a part at a time."
                    )
        except MissingColumnError as error:
            errors.append(error)
            if source.open is not None and source.size is None:  # a stream cannot be read again
                break
            continue
        if not count:
            raise InputError(f"{source.name} holds no question. Check that it is the right file.")
        table = pa.concat_tables(batches)
        fields = table.drop_columns(["text", "line"]).to_pylist()
        return names[0], table.filter([any(record.values()) for record in fields] if fields else [True] * count)
    raise errors[0]


@dataclass(frozen=True)
class _Layout:
    listing: str | None
    numbered: list[str]
    label: str | None
    asking: str | None

    @classmethod
    def of(cls, columns: list[str], label: str | None, name: str) -> "_Layout":
        plain = {column.strip().casefold(): column for column in columns}

        def first(*wanted: str) -> str | None:
            return next((plain[one] for one in wanted if one in plain), None)

        numbers = {int(match[1]): plain[one] for one in plain if (match := _NUMBERED.fullmatch(one))}
        if not (first(*CHOICES) or numbers):
            raise InputError(
                f'{name} has no choices (found: {listed(columns)}). Give a list named "choices", or the columns '
                "choice1, choice2 and so on."
            )
        if label and not first(label.strip().casefold()):
            raise InputError(f'{name} has no column "{label}" (found: {listed(columns)}). Name one with --label-field.')
        gold = first(*[label.strip().casefold()] if label else LABELS)
        return cls(first(*CHOICES), [numbers[number] for number in sorted(numbers)], gold, first("question"))

    def question(self, premise: str, record: dict[str, Any], place: str) -> Question:
        choices = (
            _parsed(record[self.listing], place) if self.listing else [record[name] or "" for name in self.numbered]
        )
        while not self.listing and len(choices) > 2 and not choices[-1]:  # some questions have fewer
            choices.pop()
        choices = [choice.strip() for choice in choices]
        if not premise.strip() or len(choices) < 2 or not all(choices):
            fault = (
                "an empty premise" if not premise.strip() else "an empty choice" if choices[1:] else "under two choices"
            )
            raise InputError(f"{place} has {fault}. Mend or delete it.")
        asks = (record.get(self.asking or "") or "").lower()
        label = _label(record.get(self.label or ""), len(choices), place)
        return Question(premise.strip(), choices, label, asks if asks in ("cause", "effect") else None, place)


def _parsed(cell: str | None, place: str) -> list[str]:
    try:
        found = json.loads(cell or "[]")
        items = found["text"] if isinstance(found, dict) else found
        if isinstance(items, list) and not any(isinstance(item, list | dict) for item in items):
            return ["" if item is None else str(item) for item in items]
    except (ValueError, KeyError, RecursionError):
        pass
    raise InputError(f'{place} has no list of texts as its choices. Write it as JSON: ["one", "other"].')


def _label(cell: str | None, choices: int, place: str) -> int | None:
    """Hidden test sets have -1."""
    if cell is None or cell == "-1":
        return None
    number = (
        int(float(cell))
        if re.fullmatch(r"[0-9]{1,6}(\.0+)?", cell)
        else ord(cell.upper()[0]) - ord("A")
        if len(cell) == 1
        else -1
    )
    if not 0 <= number < choices:
        raise InputError(
            f"{place} has the label {listed([cell])}. Give the right choice's letter, or 0 to {choices - 1}."
        )
    return number
