"""The commands that take rows from a bank."""

import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.banks import json_flag
from sentsift.cli.options import PATH, device_option, given, options_of
from sentsift.cli.output import print_json, print_selection, say
from sentsift.corpus.options import ExampleOptions
from sentsift.devices import Device, search_devices
from sentsift.errors import InputError, warn
from sentsift.selection.request import Request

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
@click.argument("bank", type=PATH)
@click.argument("examples")
@out_option
@options_of(Request, without=("examples", "exclude"))
@exclude_option
@device_option
@options_of(ExampleOptions)
@json_flag
def select(
    bank: Path, examples: str, out: Path, exclude: tuple[str, ...], device: Device, as_json: bool, **options: Any
) -> None:
    """Select exactly N rows that look like the EXAMPLES.

    EXAMPLES is a file of texts, with or without labels: text, JSON Lines, JSON, CSV, TSV, Parquet, Arrow or
    xlsx.
    """
    from sentsift.corpus.sources import find_sources
    from sentsift.indexer.store import Store
    from sentsift.selection.inputs import make_request
    from sentsift.selection.select import select as select_rows

    started = time.perf_counter()
    store = Store.open(bank, search_devices(device))
    sources, excluded = find_sources(examples), find_sources(exclude) if exclude else []
    check_out(out, (source.path for source in [*sources, *excluded]))
    request = make_request(sources, excluded, given(options))
    teacher = partial(_teacher, request, device) if request.teacher else None
    selection = select_rows(store, request, teacher)
    warn(selection.summary.notices())
    _write(selection, out, as_json, started)


@click.command()
@click.argument("manifest", type=PATH)
@out_option
@click.option("--bank", type=PATH, metavar="BANK", help="Where the bank is, if it has moved.")
@click.option("--skip-removed", is_flag=True, help="Leave out rows that were removed from the bank since.")
@json_flag
def replay(manifest: Path, out: Path, bank: Path | None, skip_removed: bool, as_json: bool) -> None:
    """Write an export's rows again from its MANIFEST, without searching."""
    started = time.perf_counter()
    check_out(out, [])
    _write(sentsift.Selection.replay(manifest, bank, skip_removed=skip_removed), out, as_json, started)


@click.command()
@click.argument("bank", type=PATH)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any.")
@click.option("--allow-remote", is_flag=True, help="Let other machines in. Anyone who can connect can read the bank.")
def serve(bank: Path, host: str, port: int, allow_remote: bool) -> None:
    """Serve a bank over HTTP."""
    from sentsift.service.server import serve

    serve(bank, host, port, allow_remote, lambda url: say(f"Serving {bank} at {url} (Ctrl-C stops). Try {url}/docs"))


def _teacher(request: Request, device: Device) -> object:
    from sentsift.training.models import teacher_for

    return teacher_for(request, device)


def check_out(out: Path, inputs: Iterable[str]) -> None:
    from sentsift.corpus.write import check_destination

    check_destination(out)
    if str(out.resolve()) in inputs:
        raise InputError(f"{out} is also an input, and would be overwritten. Name another file for --out.")


def _write(selection: "sentsift.Selection", out: Path, as_json: bool, started: float) -> None:
    manifest = selection.write(out)
    if as_json:
        print_json(selection.summary)
    else:
        print_selection(selection.summary, out, manifest, time.perf_counter() - started)
