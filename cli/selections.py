"""The commands that take rows from a bank. Each imports the library only when it runs, which keeps --help quick."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.banks import json_flag, opened
from sentsift.cli.options import PATH, device_option, given, options_of
from sentsift.cli.output import print_counts, print_json, say
from sentsift.corpus.options import ExclusionOptions
from sentsift.devices import MEMORY_HELP, SCHEDULER_HELP, Device
from sentsift.errors import InputError, counted
from sentsift.selection.request import Request
from sentsift.selection.summary import FILTERS, Summary
from sentsift.selection.teachers.options import LlmOptions

out_option = click.option(
    "--out", type=PATH, required=True, metavar="FILE", help="Ends in .parquet, .jsonl, .csv or .txt."
)
exclude_option = click.option(
    "--exclude",
    multiple=True,
    metavar="FILE",
    help="Leave out copies and near-copies of this file's texts, such as the test set. May be repeated.",
)
label_names_option = click.option(
    "--label-names",
    metavar="FILE",
    help="A table with the columns label and, if you like, description. They join the examples, or stand alone.",
)


@click.command()
@click.argument("bank")
@click.argument("examples", required=False)
@out_option
@options_of(Request, without=("examples", "exclude"))
@exclude_option
@label_names_option
@options_of(LlmOptions)
@device_option
@click.option("--memory", metavar="SIZE", help=MEMORY_HELP)
@click.option("--scheduler", metavar="ADDRESS", help=SCHEDULER_HELP)
@options_of(ExclusionOptions)
@json_flag
def select(
    bank: str,
    examples: str | None,
    out: Path,
    exclude: tuple[str, ...],
    device: Device,
    memory: str | None,
    scheduler: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Select exactly N rows that look like the EXAMPLES.

    BANK is a folder, or the URL of a service. EXAMPLES is a file of texts, with or without labels: text, JSON Lines,
    JSON, CSV, TSV, Parquet, Arrow, xlsx, fastText's format or a labelling tool's export. It may also be a folder, or be
    left out if there are --label-names.
    """
    from sentsift.corpus.io.sources import find_sources
    from sentsift.selection.selector import prepare

    started = time.perf_counter()
    selector = opened(bank, device, memory, scheduler)
    example_sources = find_sources(examples) if examples else []
    excluded_sources = find_sources(exclude, every_split=True) if exclude else []
    name_sources = find_sources(options["label_names"]) if options["label_names"] else []
    check_out(out, inputs=[source.path for source in example_sources + excluded_sources + name_sources])
    size = options.pop("size")
    prepared = prepare(selector.backend, example_sources or None, size, excluded_sources, given(options), device)
    summary = selector.backend.select_into_file(prepared.request, prepared.get_teacher, out)
    if as_json:
        print_json(summary)
    else:
        print_selection(summary, out, seconds=time.perf_counter() - started)


@click.command()
@click.argument("manifest", type=PATH)
@out_option
@click.option("--bank", metavar="BANK", help="Where the bank is, if it has moved, or the URL of its service.")
@click.option("--skip-removed", is_flag=True, help="Leave out rows that were removed from the bank since.")
@json_flag
def replay(manifest: Path, out: Path, bank: str | None, skip_removed: bool, as_json: bool) -> None:
    """Write an export's rows again from its MANIFEST, without searching."""
    started = time.perf_counter()
    check_out(out, inputs=[])
    if bank:
        selection = opened(bank).replay(manifest, skip_removed=skip_removed)
    else:
        selection = sentsift.Selection.replay(manifest, skip_removed=skip_removed)
    selection.write(out)
    if as_json:
        print_json(selection.summary)
    else:
        print_selection(selection.summary, out, seconds=time.perf_counter() - started)


def check_out(out: Path, inputs: Iterable[str]) -> None:
    """Refuse, before any work is done, an --out that cannot be written or is one of the inputs' resolved paths."""
    from sentsift.corpus.io.write import check_destination

    check_destination(out)
    if str(out.resolve()) in inputs:
        raise InputError(f"{out} is also an input, and would be overwritten. Name another file for --out.")


def print_selection(summary: Summary, out: Path, seconds: float) -> None:
    """Say what was written to `out`, with its rows by label and what the filters removed."""
    from sentsift.selection.record import manifest_beside

    written = counted(summary.rows, "row")
    if summary.added_examples:
        written += f" and {counted(summary.added_examples, 'example')}"
    say(f"Wrote {written} to {out} in {seconds:.1f} s.", bold=True)
    say(f"Mode {summary.mode}, from {counted(summary.examples, 'example')}. Manifest: {manifest_beside(out)}")
    if summary.auto:
        say(summary.auto.reason)
    if summary.labels:
        heading = "Rows by label"
        if summary.teacher:
            heading += f", from {counted(summary.pool or 0, 'candidate')} that {summary.teacher} labelled"
        say(heading)
        print_counts([(count, label) for label, count in summary.labels.items()])
    say("Removed by the filters")
    print_counts([(count, FILTERS[name]) for name, count in summary.removed.items()])
