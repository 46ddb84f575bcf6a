"""The items of a test set, which may ask in several fields, and offer choices in others."""

import re
from collections.abc import Iterable, Mapping
from string import ascii_uppercase
from typing import Any

from sentsift.corpus.io.header import ASKING_NAMES, TEXT_NAMES
from sentsift.corpus.io.records import strings_in
from sentsift.corpus.io.turns import SHAPES, Turn, is_chat, parsed_chat, plain_name, turns_in

_ASKING = frozenset([*TEXT_NAMES, *ASKING_NAMES, *(shape.asking for shape in SHAPES)])
_ANSWERING = frozenset(shape.answering for shape in SHAPES if shape.answering)
_NOT_BESIDE_TEXT = frozenset(["inputs", "turns", "stem", "ctx", "goal"])
"""Beside a usual text column, these are likelier to say something about it."""
_CONTEXT = "context"
_CHOICES = re.compile(r"choices|options|endings|选项|(?:choice|option|ending|sol)_?[0-9a-j]|[a-e]")


def item_columns(names: Iterable[str]) -> list[str]:
    """Those of a test set's columns that are read. There are none unless one of them asks something."""
    plain_names = {name: plain_name(name) for name in _without_remarks(names)}
    asking = [name for name, plain in plain_names.items() if plain in _ASKING]
    if all(plain_names[name] in TEXT_NAMES for name in asking):
        return []  # Rows of plain texts, if anything.
    return [
        name
        for name, plain in plain_names.items()
        if plain in _ASKING or plain in _ANSWERING or plain == _CONTEXT or _CHOICES.fullmatch(plain)
    ]


def turns_of_item(item: Mapping[str, Any]) -> list[Turn] | None:
    """An item as a conversation, with a turn of the user's for each way in which it may be quoted.

    None if it has no field that asks.
    """
    fields = {plain_name(name): value for name, value in item.items()}
    fields = {name: fields[name] for name in _without_remarks(fields)}
    if _ASKING.isdisjoint(fields):
        return None
    given = [text for name in ("input", _CONTEXT) for text in _texts_in(fields.get(name))]
    if given and isinstance(fields.get("instruction"), str):  # By itself, it might be the instruction for any input.
        fields["instruction"] = "\n\n".join([fields["instruction"], *given])

    turns = [turn for name, value in fields.items() if name in _ASKING for turn in turns_in_field(value)]
    choices = [text for name, value in fields.items() if _CHOICES.fullmatch(name) for text in _texts_in(value)]
    if len(choices) > 1:
        asked = [turn.text for turn in turns if turn.role == "user"]
        lettered = [f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, choices, strict=False)]
        turns += [Turn("user", "\n".join([*asked, *listed])) for listed in (choices, lettered)]
    answers = [value for name, value in fields.items() if name in _ANSWERING]
    return turns + [turn for answer in answers for turn in turns_in(answer, "assistant")]


def turns_in_field(value: Any) -> list[Turn]:
    """The turns of a chat or of an item within an item, or else each text as a turn of the user's."""
    if isinstance(value, str):
        value = parsed_chat(value)
    if is_chat(value):
        return turns_in(value)
    if isinstance(value, dict) and (turns := turns_of_item(value)):
        return turns
    return [Turn("user", text) for text in _texts_in(value) if not text.isdecimal()]


def _without_remarks(names: Iterable[str]) -> list[str]:
    names = list(names)
    has_text = any(plain_name(name) in TEXT_NAMES for name in names)
    return [name for name in names if not (has_text and plain_name(name) in _NOT_BESIDE_TEXT)]


def _texts_in(value: Any) -> list[str]:
    """Of an object that has a `text`, only that. The rest of a choice is its letter."""
    if isinstance(value, list):
        return [text for inner in value for text in _texts_in(inner)]
    if isinstance(value, dict):
        return _texts_in(value["text"]) if "text" in value else list(filter(None, strings_in(value)))
    return [] if value is None or value == "" else [str(value)]
