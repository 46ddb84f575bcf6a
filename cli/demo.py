"""A first run that needs no data: the standard library's docstrings are the heap of text."""

import ast
import os
import re
import shutil
import sysconfig
import textwrap
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from itertools import zip_longest
from pathlib import Path

import click

import sentsift
from sentsift.cli.options import PATH
from sentsift.cli.output import print_selection, say
from sentsift.errors import InputError, counted
from sentsift.files import write_whole

SIZE = 300
SHOWN = 4
_NOT_THE_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idlelib", "lib2to3", "encodings"}


@click.command()
@click.option("--out", type=PATH, default="sentsift-demo", show_default=True, help="The folder to work in.")
def demo(out: Path) -> None:
    """Try it on text that every machine has."""
    corpus, examples, bank_path, export = (
        out / name for name in ("docstrings.txt", "examples.jsonl", "bank", "selected.parquet")
    )
    say("1. Collecting the docstrings of Python's standard library", bold=True)
    if not corpus.exists():
        if out.exists() and (not out.is_dir() or any(not p.name.startswith(".") for p in out.iterdir())):
            raise InputError(f"{out} holds other files. Name a new folder with --out.")
        out.mkdir(parents=True, exist_ok=True)
        write_whole(corpus, "".join(f"{paragraph}\n" for paragraph in paragraphs()).encode(errors="replace"))
    write_whole(examples, (files("sentsift.cli") / "demo_task.jsonl").read_bytes())

    say(f"2. sentsift index {corpus} --split --min-words 6 --out {bank_path}", bold=True)
    bank = sentsift.Bank.build(corpus, bank_path, split=True, min_words=6)
    say(f"The bank has {counted(len(bank), 'sentence')}.")

    say(f"3. sentsift select {bank_path} {examples} --size {SIZE} --out {export}", bold=True)
    started = time.perf_counter()
    selection = bank.select(examples, SIZE)
    print_selection(selection.summary, export, selection.write(export), time.perf_counter() - started)

    rows = selection.table.to_pylist()
    random = iter(bank.select(examples, SIZE, mode="random").table["text"].to_pylist())
    for label in selection.summary.labels:
        say()
        _side_by_side(f"Selected for “{label}”", "Random", bold=True)
        for row in [row for row in rows if row["query_label"] == label][:SHOWN]:
            _side_by_side(f"• {row['text']}", f"• {next(random)}")
    say(f"\nNext, on your own text: sentsift index FILES --out bank. For the dashboard: sentsift serve {bank_path}")


def paragraphs() -> Iterator[str]:
    """The prose of every docstring, a paragraph on a line."""
    library = Path(sysconfig.get_path("stdlib"))
    for folder, inner, names in os.walk(library):
        inner[:] = sorted(set(inner) - _NOT_THE_LIBRARY)
        for name in sorted(name for name in names if name.endswith(".py")):
            for docstring in _docstrings(Path(folder, name)):
                for paragraph in re.split(r"\n\s*\n", docstring):
                    if re.match(r"[A-Z][a-z]* ", paragraph) and ">>>" not in paragraph:
                        yield " ".join(paragraph.split())


def _docstrings(path: Path) -> Iterator[str]:
    pending: list[ast.AST] = []
    with suppress(SyntaxError, ValueError, OSError), warnings.catch_warnings(action="ignore"):
        pending.append(ast.parse(path.read_bytes()))
    for node in pending:
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield ast.get_docstring(node) or ""
            pending.extend(node.body)


def _side_by_side(left: str, right: str, bold: bool = False) -> None:
    width = (min(shutil.get_terminal_size((110, 24)).columns, 160) - 4) // 2
    columns = (
        textwrap.wrap(text, max(width, 20), subsequent_indent="  ", max_lines=2, placeholder=" …")
        for text in (left, right)
    )
    for one, other in zip_longest(*columns, fillvalue=""):
        say(f"{one:{width}}    {other}".rstrip(), bold=bold)
