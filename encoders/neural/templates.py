"""Filling a template with texts, and noting which part of the result a language model is to score."""

import re
from typing import NamedTuple


class Passage(NamedTuple):
    """A text of which only the characters `text[start:end]` are scored. The rest is their context."""

    text: str
    start: int
    end: int
    place: str
    """Where the text came from, such as a file and line, for error messages."""


def fill_template(template: str, slots: dict[str, str], scored_slot: str, place: str) -> Passage:
    """Replace each slot, such as "{choice}", by its text. Braces within those texts stay as they are."""
    any_slot = "|".join(map(re.escape, slots))
    pieces = re.split(f"({any_slot})", template)
    filled_pieces = [slots.get(piece, piece) for piece in pieces]
    before_scored = "".join(filled_pieces[: pieces.index(scored_slot)])
    start = len(before_scored)
    end = start + len(slots[scored_slot])
    return Passage("".join(filled_pieces), start, end, place)
