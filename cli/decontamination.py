"""The command that takes a test set's items out of any files."""

import time
from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.banks import json_flag
from sentsift.cli.options import PATH, given, options_of
from sentsift.cli.output import print_json, print_table, say
from sentsift.errors import counted
from sentsift.selection.decontamination.options import DecontaminationOptions, DecontaminationSummary


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--against", multiple=True, required=True, metavar="FILE", help="A test set. May be repeated.")
@click.option(
    "--out",
    type=PATH,
    required=True,
    metavar="FILE",
    help="Ends in .jsonl, .jsonl.gz, .jsonl.zst or .parquet, or in .csv, .tsv or .txt as the inputs do.",
)
@click.option("--matches", type=PATH, metavar="FILE", help="List each record and item, with the words that they share.")
@options_of(DecontaminationOptions, without=("label_field", "turns"))
@json_flag
def decontaminate(
    inputs: tuple[str, ...], against: tuple[str, ...], out: Path, matches: Path | None, as_json: bool, **options: Any
) -> None:
    """Copy records, but for those that give a test set away.

    A record goes if any of its texts copies or quotes an item, whatever the case, spacing, punctuation and numbers.
    The others are written unchanged. It needs no bank.
    """
    started = time.perf_counter()
    test_sets = [_AsTyped(name) for name in against]
    summary = sentsift.decontaminate(inputs, test_sets, out, matches=matches, **given(options))
    if as_json:
        print_json(summary)
    else:
        _print_summary(summary, out, matches, time.perf_counter() - started)


class _AsTyped:
    """Marks a name as a path. `Path` would spoil a URL."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __fspath__(self) -> str:
        return self._name


def _print_summary(summary: DecontaminationSummary, out: Path, matches: Path | None, seconds: float) -> None:
    say(f"Wrote {summary.kept:,} of {counted(summary.records, 'record')} to {out} in {seconds:.1f} s.", bold=True)
    rows = [
        [test.name, f"{test.items:,}", f"{test.found:,}", f"{test.share:.1%}", f"{test.records:,}"]
        for test in summary.benchmarks
    ]
    print_table(["Test set", "Items", "Found", "Share", "Records removed"], rows)
    if matches is not None:
        say(f"What they share is in {matches}.")
    elif summary.removed:
        say("To see what they share, add --matches FILE.csv.")
