"""A first run that needs no data: it selects from the docstrings of Python's standard library."""

import ast
import os
import re
import shutil
import sysconfig
import textwrap
import time
import warnings
from collections import deque
from collections.abc import Iterator
from importlib.resources import files
from itertools import zip_longest
from pathlib import Path

import click

import sentsift
from sentsift.cli.options import PATH
from sentsift.cli.output import say
from sentsift.cli.selections import print_selection
from sentsift.errors import InputError, counted
from sentsift.files import write_whole
from sentsift.selection.modes.table import BASELINE_MODE

SELECTED_ROWS = 300
SHOWN_ROWS_PER_LABEL = 4

USUAL_TERMINAL = (110, 24)
"""The columns and lines that are assumed where the output is no terminal."""
WIDEST_OUTPUT = 160
NARROWEST_TEXT = 20
COLUMN_GAP = "    "

_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idlelib", "lib2to3", "encodings"}
_BLANK_LINE = re.compile(r"\n\s*\n")
_CAPITALISED_WORD = re.compile(r"[A-Z][a-z]* ")


@click.command()
@click.option("--out", type=PATH, default="sentsift-demo", show_default=True, help="The folder to work in.")
def demo(out: Path) -> None:
    """Try it on text that every machine has.

    It builds a bank of Python's docstrings in OUT/bank, and selects from it with OUT/examples.jsonl.
    """
    corpus = out / "docstrings.txt"
    examples = out / "examples.jsonl"
    bank_path = out / "bank"
    export = out / "selected.parquet"

    say("1. Collecting the docstrings of Python's standard library", bold=True)
    if not corpus.exists():
        _make_empty_folder(out)
        lines = "".join(f"{paragraph}\n" for paragraph in paragraphs())
        write_whole(corpus, lines.encode(errors="replace"))
    write_whole(examples, (files("sentsift.cli") / "demo_task.jsonl").read_bytes())

    say(f"2. sentsift index {corpus} --split --min-words 6 --out {bank_path}", bold=True)
    bank = sentsift.Bank.build(corpus, bank_path, split=True, min_words=6)
    say(f"The bank has {counted(len(bank), 'sentence')}.")

    say(f"3. sentsift select {bank_path} {examples} --size {SELECTED_ROWS} --out {export}", bold=True)
    started = time.perf_counter()
    selection = bank.select(examples, SELECTED_ROWS)
    selection.write(export)
    print_selection(selection.summary, export, seconds=time.perf_counter() - started)

    _print_beside_random(selection, bank.select(examples, SELECTED_ROWS, mode=BASELINE_MODE))
    say(f"\nNext, on your own text: sentsift index FILES --out bank. For the dashboard: sentsift serve {bank_path}")


def paragraphs() -> Iterator[str]:
    """Yield the prose of every docstring in the standard library, each paragraph as one line."""
    for path in _library_files():
        for docstring in _docstrings(path):
            for paragraph in _BLANK_LINE.split(docstring):
                is_prose = _CAPITALISED_WORD.match(paragraph) and ">>>" not in paragraph
                if is_prose:
                    yield " ".join(paragraph.split())


def _make_empty_folder(folder: Path) -> None:
    """Make a folder, or take one that holds nothing but hidden files."""
    if folder.exists():
        is_empty = folder.is_dir() and all(path.name.startswith(".") for path in folder.iterdir())
        if not is_empty:
            raise InputError(f"{folder} holds other files. Name a new folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)


def _library_files() -> Iterator[Path]:
    """Yield the standard library's modules, in the same order on every run."""
    for folder, subfolders, names in os.walk(sysconfig.get_path("stdlib")):
        subfolders[:] = sorted(set(subfolders) - _SKIPPED_FOLDERS)  # os.walk enters those that are left in its list
        for name in sorted(names):
            if name.endswith(".py"):
                yield Path(folder, name)


def _docstrings(path: Path) -> Iterator[str]:
    """Yield the docstrings of a module, its classes and its functions. A file that cannot be parsed has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError):
        return
    pending: deque[ast.AST] = deque([module])
    while pending:
        node = pending.popleft()
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield ast.get_docstring(node) or ""
            pending.extend(node.body)


def _print_beside_random(selection: "sentsift.Selection", random_selection: "sentsift.Selection") -> None:
    """Show the best few rows of each label on the left, and random rows on the right."""
    rows = selection.table.to_pylist()
    random_texts = iter(random_selection.table["text"].to_pylist())
    for label in selection.summary.labels:
        say()
        _print_side_by_side(f"Selected for “{label}”", "Random", bold=True)
        texts = [row["text"] for row in rows if row["query_label"] == label]
        for text in texts[:SHOWN_ROWS_PER_LABEL]:
            _print_side_by_side(f"• {text}", f"• {next(random_texts)}")


def _print_side_by_side(left: str, right: str, bold: bool = False) -> None:
    output_width = min(shutil.get_terminal_size(USUAL_TERMINAL).columns, WIDEST_OUTPUT)
    column_width = (output_width - len(COLUMN_GAP)) // 2
    wrapper = textwrap.TextWrapper(
        max(column_width, NARROWEST_TEXT), subsequent_indent="  ", max_lines=2, placeholder=" …"
    )
    for left_line, right_line in zip_longest(wrapper.wrap(left), wrapper.wrap(right), fillvalue=""):
        say(f"{left_line:{column_width}}{COLUMN_GAP}{right_line}".rstrip(), bold=bold)
