"""Texts that hold JSON, as a tool's arguments and a spreadsheet's cells do. The shell's help imports this module."""

from contextlib import suppress
from typing import Any

from pydantic_core import from_json


def parsed_if_json(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or the list that a text spells, if it does."""
    if text.startswith(("{", "[")):
        with suppress(ValueError):
            parsed: dict[str, Any] | list[Any] = from_json(text)
            return parsed
    return None
