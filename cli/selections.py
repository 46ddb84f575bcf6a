"""The commands that take rows from a bank. Each imports the library only when it runs, which keeps --help quick."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.banks import json_flag, opened
from sentsift.cli.options import PATH, device_option, given, options_of
from sentsift.cli.output import LISTED_COUNTS, print_counts, print_json, print_table, say
from sentsift.corpus.options import ExclusionOptions
from sentsift.devices import MEMORY_HELP, SCHEDULER_HELP, Device
from sentsift.errors import InputError, counted
from sentsift.selection.request import Request
from sentsift.selection.summary import FILTERS, Amount, Mixture, Summary
from sentsift.selection.teachers.options import LlmOptions

out_option = click.option(
    "--out", type=PATH, required=True, metavar="FILE", help="Ends in .parquet, .jsonl, .csv or .txt."
)
shard_option = click.option(
    "--shard-rows", type=click.IntRange(1), metavar="N", help="Write numbered files of at most so many rows each."
)
exclude_option = click.option(
    "--exclude",
    multiple=True,
    metavar="FILE",
    help="Leave out rows that copy or quote this file's texts, such as the test set's. May be repeated.",
)
label_names_option = click.option(
    "--label-names",
    metavar="FILE",
    help="A table with the columns label and, if you like, description. They join the examples, or stand alone.",
)


@click.command()
@click.argument("bank")
@click.argument("examples", nargs=-1)
@out_option
@shard_option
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
    examples: tuple[str, ...],
    out: Path,
    shard_rows: int | None,
    exclude: tuple[str, ...],
    device: Device,
    memory: str | None,
    scheduler: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Select exactly N rows that look like the EXAMPLES.

    BANK is a folder, or the URL of a service. EXAMPLES is a file of texts, with or without labels: text, JSON Lines,
    JSON, CSV, TSV, Parquet, Arrow, xlsx, fastText's format or a labelling tool's export. Chats, and prompts with their
    answers, are read too. It may be several files or a folder, or be left out if there are --label-names.
    """
    from sentsift.corpus.io.sources import find_sources
    from sentsift.selection.backend import warn_and_write
    from sentsift.selection.selector import prepare

    started = time.perf_counter()
    selector = opened(bank, device, memory, scheduler)
    example_sources = find_sources(examples) if examples else []
    excluded_sources = find_sources(exclude, every_split=True) if exclude else []
    name_sources = find_sources(options["label_names"]) if options["label_names"] else []
    inputs = [source.path for source in example_sources + excluded_sources + name_sources]
    check_out(out, inputs, records=bool(options["records"]), shard_rows=shard_rows)
    size = options.pop("size")
    prepared = prepare(selector.backend, example_sources or None, size, excluded_sources, given(options), device)
    if shard_rows:
        summary = warn_and_write(selector.backend.select(prepared.request, prepared.get_teacher), out, shard_rows)
    else:
        summary = selector.backend.select_into_file(prepared.request, prepared.get_teacher, out)
    if as_json:
        print_json(summary)
    else:
        print_selection(summary, out, time.perf_counter() - started, shard_rows)


@click.command()
@click.argument("manifest", type=PATH)
@out_option
@shard_option
@click.option("--bank", metavar="BANK", help="Where the bank is, if it has moved, or the URL of its service.")
@click.option("--skip-removed", is_flag=True, help="Leave out rows that were removed from the bank since.")
@json_flag
def replay(
    manifest: Path, out: Path, shard_rows: int | None, bank: str | None, skip_removed: bool, as_json: bool
) -> None:
    """Write an export's rows again from its MANIFEST, without searching."""
    started = time.perf_counter()
    if bank:
        selection = opened(bank).replay(manifest, skip_removed=skip_removed)
    else:
        selection = sentsift.Selection.replay(manifest, skip_removed=skip_removed)
    selection.write(out, shard_rows=shard_rows)
    if as_json:
        print_json(selection.summary)
    else:
        print_selection(selection.summary, out, time.perf_counter() - started, shard_rows)


def check_out(out: Path, inputs: Iterable[str], records: bool = False, shard_rows: int | None = None) -> None:
    """Refuse, before any work is done, an --out that cannot be written or is one of the inputs' resolved paths."""
    from sentsift.corpus.io.shards import shards_named_like
    from sentsift.selection.export import check_export_destination

    check_export_destination(out, records)
    for replaced in shards_named_like(out) if shard_rows else [out]:
        if str(replaced.resolve()) in inputs:
            raise InputError(f"{replaced} is also an input, and would be overwritten. Name another file for --out.")


def print_selection(summary: Summary, out: Path, seconds: float, shard_rows: int | None = None) -> None:
    """Say what was written to `out`, with its rows by label and what the filters removed."""
    from sentsift.corpus.io.shards import Sharding
    from sentsift.selection.record import manifest_beside

    written = counted(summary.rows, "row")
    if summary.mixture and summary.mixture.total.tokens is not None:
        written += f" of {counted(summary.mixture.total.tokens, 'token')}"
    if summary.added_examples:
        written += f" and {counted(summary.added_examples, 'example')}"
    sharding = Sharding.of(shard_rows, summary.rows + summary.added_examples)
    first, *others = sharding.paths(out) if sharding else [out]
    files = f"{first} and {len(others):,} more" if others else first
    say(f"Wrote {written} to {files} in {seconds:.1f} s.", bold=True)
    say(f"Mode {summary.mode}, from {counted(summary.examples, 'example')}. Manifest: {manifest_beside(out)}")
    if summary.auto:
        say(summary.auto.reason)
    if summary.mixture:
        _print_mixture(summary.mixture)
    elif summary.labels:
        heading = "Rows by label"
        if summary.teacher:
            heading += f", from {counted(summary.pool or 0, 'candidate')} that {summary.teacher} labelled"
        say(heading)
        print_counts([(count, label) for label, count in summary.labels.items()])
    say("Removed by the filters")
    print_counts([(count, FILTERS[name]) for name, count in summary.removed.items()])


def _print_mixture(mixture: Mixture) -> None:
    def weight_of(amount: Amount) -> int:
        return amount.rows if amount.tokens is None else amount.tokens

    def cells(name: str, amount: Amount) -> list[str]:
        tokens = [] if amount.tokens is None else [f"{amount.tokens:,}"]
        return [name, f"{amount.rows:,}", *tokens, f"{weight_of(amount) / max(1, weight_of(mixture.total)):.1%}"]

    parts = [*mixture.labels.items(), *([("(random)", mixture.random)] if mixture.random else [])]
    for heading, amounts in ("Part", parts), ("Source", list(mixture.sources.items())):
        if amounts:
            header = [heading, "Rows", *(["Tokens"] if mixture.budget else []), "Share"]
            print_table(header, [cells(name, amount) for name, amount in amounts[:LISTED_COUNTS]])
        if len(amounts) > LISTED_COUNTS:
            say(f"  and {len(amounts) - LISTED_COUNTS:,} more (--json lists all)")
