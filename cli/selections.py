"""The commands that take rows from a bank."""

import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.banks import json_flag, opened
from sentsift.cli.options import PATH, device_option, given, options_of
from sentsift.cli.output import print_json, print_selection
from sentsift.corpus.options import ExampleOptions
from sentsift.devices import MEMORY_HELP, SCHEDULER_HELP, Device
from sentsift.errors import InputError
from sentsift.selection.request import Request
from sentsift.selection.summary import Summary

out_option = click.option(
    "--out", type=PATH, required=True, metavar="FILE", help="Ends in .parquet, .jsonl, .csv or .txt."
)
exclude_option = click.option(
    "--exclude",
    multiple=True,
    metavar="FILE",
    help="Leave out copies and near-copies of this file's texts, such as the test set. May be repeated.",
)


@click.command()
@click.argument("bank")
@click.argument("examples")
@out_option
@options_of(Request, without=("examples", "exclude"))
@exclude_option
@device_option
@click.option("--memory", metavar="SIZE", help=MEMORY_HELP)
@click.option("--scheduler", metavar="ADDRESS", help=SCHEDULER_HELP)
@options_of(ExampleOptions)
@json_flag
def select(
    bank: str, examples: str, out: Path, exclude: tuple[str, ...], device: Device, as_json: bool, **options: Any
) -> None:
    """Select exactly N rows that look like the EXAMPLES.

    BANK is a folder, or the URL of a service. EXAMPLES is a file of texts, with or without labels: text, JSON Lines,
    JSON, CSV, TSV, Parquet, Arrow or xlsx.
    """
    from sentsift.corpus.io.sources import find_sources
    from sentsift.selection.inputs import make_request

    started, selector = time.perf_counter(), opened(bank, device, options.pop("memory"), options.pop("scheduler"))
    sources, excluded = find_sources(examples), find_sources(exclude) if exclude else []
    check_out(out, (source.path for source in [*sources, *excluded]))
    request = make_request(sources, excluded, given(options))
    teaches_here = request.teacher and request.teacher not in selector.backend.own_teachers()
    summary = selector.backend.select_into_file(
        request, partial(_teacher, request, device, selector) if teaches_here else None, out
    )
    _report(summary, out, as_json, started)


@click.command()
@click.argument("manifest", type=PATH)
@out_option
@click.option("--bank", metavar="BANK", help="Where the bank is, if it has moved, or the URL of its service.")
@click.option("--skip-removed", is_flag=True, help="Leave out rows that were removed from the bank since.")
@json_flag
def replay(manifest: Path, out: Path, bank: str | None, skip_removed: bool, as_json: bool) -> None:
    """Write an export's rows again from its MANIFEST, without searching."""
    started = time.perf_counter()
    check_out(out, [])
    selection = (opened(bank) if bank else sentsift.Selection).replay(manifest, skip_removed=skip_removed)
    selection.write(out)
    _report(selection.summary, out, as_json, started)


def _teacher(request: Request, device: Device, selector: "sentsift.Bank | sentsift.Client") -> object:
    from sentsift.selection.teachers.specs import teacher_for

    return teacher_for(request, device, selector.info().multilingual)


def check_out(out: Path, inputs: Iterable[str]) -> None:
    from sentsift.corpus.io.write import check_destination

    check_destination(out)
    if str(out.resolve()) in inputs:
        raise InputError(f"{out} is also an input, and would be overwritten. Name another file for --out.")


def _report(summary: Summary, out: Path, as_json: bool, started: float) -> None:
    from sentsift.selection.record import SUFFIX

    if as_json:
        print_json(summary)
    else:
        print_selection(summary, out, out.with_name(out.name + SUFFIX), time.perf_counter() - started)
