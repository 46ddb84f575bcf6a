"""Printing to a terminal. Results go to standard output, and warnings and errors to standard error."""

import json
import re
import sys
from collections.abc import Sequence
from unicodedata import east_asian_width

import click
from pydantic import BaseModel

LISTED_COUNTS = 30
"""`print_counts` cuts a longer list short."""

_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")
"""Any but the tab and the line feed."""
_LINE_BREAK = re.compile(r"[\t\n\u2028\u2029]")


def say(text: str = "", *, bold: bool = False, err: bool = False) -> None:
    """Print a line, on standard error if `err` is set."""
    # With bold=False click would send the code that switches bold off, and with None it sends none.
    click.secho(_safe_to_print(text), bold=bold or None, err=err)


def complain(kind: str, message: object) -> None:
    """Print "error: ...", "warning: ..." or the like on standard error."""
    colour = "red" if kind == "error" else "yellow"
    prefix = click.style(f"{kind}:", colour, bold=True)
    click.echo(f"{prefix} {_safe_to_print(str(message))}", err=True)


def print_json(model: BaseModel) -> None:
    """Print a model as indented JSON, which is all in ASCII and so suits any terminal."""
    click.echo(json.dumps(model.model_dump(mode="json"), indent=2))


def print_counts(rows: Sequence[tuple[int, str]]) -> None:
    """Print counts, aligned to the right, each followed by what it counts."""
    width = max(len(f"{count:,}") for count, _ in rows)
    for count, name in rows[:LISTED_COUNTS]:
        say(f"  {count:>{width},}  {_on_one_line(name)}")
    if len(rows) > LISTED_COUNTS:
        say(f"  and {len(rows) - LISTED_COUNTS:,} more (--json lists all)")


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table whose first column is aligned to the left, and whose others are aligned to the right."""
    rows = [list(map(_on_one_line, row)) for row in rows]
    columns = zip(header, *rows, strict=True)
    widths = [max(map(_terminal_width, column)) for column in columns]
    say(_table_line(header, widths), bold=True)
    for row in rows:
        say(_table_line(row, widths))


def fitted(text: str, columns: int) -> str:
    """Cut a text to so many columns of a terminal, ending it with "…" if any of it goes."""
    if _terminal_width(text) <= columns:
        return text
    kept = text[:columns]
    while kept and _terminal_width(kept) >= columns:
        kept = kept[:-1]
    return kept + "…"


def _on_one_line(name: str) -> str:
    """A label or a file's name may hold a line end, which would break its row."""
    return _LINE_BREAK.sub(_escaped, name)


def _escaped(character: re.Match[str]) -> str:
    return character[0].encode("unicode_escape").decode()


def _table_line(row: Sequence[str], widths: Sequence[int]) -> str:
    line = ""
    for place, (cell, width) in enumerate(zip(row, widths, strict=True)):
        padding = " " * (width - _terminal_width(cell))
        line += f"  {cell}{padding}" if place == 0 else f"  {padding}{cell}"
    return line.rstrip()


def _terminal_width(text: str) -> int:
    """Count the columns that a text takes. A wide character, as in Chinese, takes two."""
    return sum(2 if east_asian_width(character) in ("W", "F") else 1 for character in text)


def _safe_to_print(text: str) -> str:
    """Escape whatever in a label or a file name could steer the terminal, or is not in its encoding."""
    visible = _CONTROL_CHARACTER.sub(_escaped, text)
    encoding = sys.stdout.encoding or "utf-8"
    return visible.encode(encoding, "backslashreplace").decode(encoding)
