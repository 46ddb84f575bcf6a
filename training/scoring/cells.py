"""Parsing the cells that hold a question's choices and its label."""

import ast
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from sentsift.errors import InputError, listed

HIDDEN_LABEL = "-1"
"""What test sets with secret answers have as their labels."""
_INDEX = re.compile(r"\d{1,6}(\.0+)?([eE]\+?0+)?")
"""A spreadsheet may write 1 as 1.0 or 1E+00."""
_LETTER = re.compile("[A-Za-z]")


class ChoiceList(NamedTuple):
    texts: list[str]
    names: list[str]
    """What the data set calls each choice, such as "A" and "B". Empty if it gives no names."""


def parse_choices(cell: str | None, place: str) -> ChoiceList:
    """Parse a cell as JSON, or else as a Python literal, which is how pandas writes a list."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, KeyError, TypeError, RecursionError, MemoryError):
            return _choice_list(parse(cell or "[]"))
    raise InputError(f'{place} has no list of texts as its choices. Write it as JSON: ["one", "other"].')


def _choice_list(parsed: Any) -> ChoiceList:
    """Accept ["x", ...], {"text": ["x", ...], "label": ["A", ...]} or [{"text": "x", "label": "A"}, ...]."""
    if isinstance(parsed, dict):
        texts = parsed["text"]
        names = parsed.get("label") or []
    elif isinstance(parsed, list) and all(isinstance(item, dict) for item in parsed):
        texts = [item["text"] for item in parsed]
        names = [item.get("label") for item in parsed]
    else:
        texts = parsed
        names = []
    if not isinstance(texts, list) or any(isinstance(text, list | dict) for text in texts):
        raise TypeError("The choices are not a list of plain values.")
    return ChoiceList(["" if text is None else str(text).strip() for text in texts], [str(name) for name in names])


def parse_label(cell: str | None, choices: ChoiceList, place: str) -> int | None:
    """The index of the right choice, from its name, its index, its letter or its text. None if it is not known."""
    if cell is None or cell == HIDDEN_LABEL:
        return None
    if cell in choices.names:
        return choices.names.index(cell)
    if _INDEX.fullmatch(cell):
        return int(float(cell))
    if _LETTER.fullmatch(cell):
        return ord(cell.upper()) - ord("A")
    if cell in choices.texts:
        return choices.texts.index(cell)
    raise InputError(f"{place} has the label {listed([cell])}. Give the right choice's index from 0, letter or text.")
