"""A first run that needs no data: it selects from, and trains on, the docstrings of Python's standard library."""

import json
import shutil
import textwrap
import time
from importlib.resources import files
from itertools import zip_longest
from pathlib import Path

import click

import sentsift
from sentsift.cli.demo_text import labelled_sentences, paragraphs
from sentsift.cli.options import PATH
from sentsift.cli.output import say
from sentsift.cli.scores import print_shipped_model
from sentsift.cli.selections import print_selection
from sentsift.errors import InputError, counted
from sentsift.files import write_whole
from sentsift.selection.modes.table import BASELINE_MODE

SELECTED_ROWS = 300
TRAINED_ROWS = 1000
SHOWN_ROWS_PER_LABEL = 4

USUAL_TERMINAL = (110, 24)
"""The columns and lines that are assumed where the output is no terminal."""
WIDEST_OUTPUT = 160
NARROWEST_TEXT = 20
COLUMN_GAP = "    "


@click.command()
@click.option("--out", type=PATH, default="sentsift-demo", show_default=True, help="The folder to work in.")
def demo(out: Path) -> None:
    """Try it on text that every machine has.

    It builds a bank of Python's docstrings in OUT/bank, selects from it with OUT/examples.jsonl, and trains
    OUT/model on those examples and the bank.
    """
    corpus = out / "docstrings.txt"
    examples = out / "examples.jsonl"
    bank_path = out / "bank"
    export = out / "selected.parquet"
    test = out / "test.jsonl"
    model = out / "model"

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

    say(f"\n4. sentsift train {bank_path} {examples} --test {test} --size {TRAINED_ROWS} --out {model}", bold=True)
    write_whole(test, "".join(f"{json.dumps(row)}\n" for row in labelled_sentences()).encode())
    started = time.perf_counter()
    report = sentsift.train(bank, examples, model, test=test, size=TRAINED_ROWS)
    print_shipped_model(report, model, time.perf_counter() - started)
    say("A test row has the label of the module that its docstring is from, so some cannot be guessed.")
    say("\nNext, on your own text: sentsift index FILES --out bank")
    say(f"For the dashboard: sentsift serve {bank_path} --projects {out / 'projects'}")


def _make_empty_folder(folder: Path) -> None:
    """Make a folder, or take one that holds nothing but hidden files."""
    if folder.exists():
        is_empty = folder.is_dir() and all(path.name.startswith(".") for path in folder.iterdir())
        if not is_empty:
            raise InputError(f"{folder} holds other files. Name a new folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)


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
