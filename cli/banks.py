"""The commands that make, inspect and change a bank."""

import time
from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.bank_output import print_build, print_info, print_step
from sentsift.cli.options import PATH, given, options_of
from sentsift.cli.output import complain, print_json, say
from sentsift.clients.addresses import is_url
from sentsift.devices import Device
from sentsift.errors import BankError, InputError, counted, warn
from sentsift.indexer.options import BuildOptions, ReindexOptions, StepOptions
from sentsift.indexer.storage.summaries import BuildSummary
from sentsift.parallel import cores, limit_libraries

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def opened(
    bank: str, device: Device = "auto", memory: str | None = None, scheduler: str | None = None
) -> "sentsift.Bank | sentsift.Client":
    """The bank that a command was given: a folder, or a service by its URL. A client closes with the command."""
    if not is_url(bank):
        return sentsift.Bank.open(bank, device=device, memory=memory, scheduler=scheduler)
    if memory or scheduler:
        raise InputError("A service searches in its own way. Give --memory and --scheduler to sentsift serve instead.")
    return click.get_current_context().with_resource(sentsift.Client(bank))


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--out", type=PATH, required=True, metavar="BANK", help="The folder to build the bank in.")
@options_of(BuildOptions)
@options_of(StepOptions)
@json_flag
def index(inputs: tuple[str, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Build a bank from files, folders, patterns, URLs or - (standard input).

    It reads text, JSON Lines, JSON, CSV, TSV, Parquet and Arrow, compressed or not. The same command resumes
    an interrupted build, and mends a damaged bank.
    """
    started = time.perf_counter()
    step, other_options = StepOptions.split_from(given(options))
    build_options = BuildOptions.from_keywords(other_options)
    limit_libraries(build_options.workers or cores())

    # Imported only now, since the libraries size their thread pools as they load.
    from sentsift.corpus.io.sources import find_sources
    from sentsift.indexer.build.build import build
    from sentsift.indexer.build.job_array import run_step

    if step.step:
        summary = run_step(out, inputs, build_options, step)
    else:
        summary = build(out, find_sources(inputs), build_options)
    warn(summary.warnings)
    if as_json:
        print_json(summary)
    elif isinstance(summary, BuildSummary):
        print_build(summary, sentsift.Bank.open(out).info(), out, time.perf_counter() - started)
    else:
        print_step(summary, time.perf_counter() - started)


@click.command()
@click.argument("bank", type=PATH)
@options_of(ReindexOptions)
@json_flag
def reindex(bank: Path, as_json: bool, **options: Any) -> None:
    """Give a bank another index or encoder, keeping its text and ids.

    What is not named stays as it is. The bank can be used meanwhile, and the same command resumes.
    """
    started = time.perf_counter()
    limit_libraries(options["workers"] or cores())
    facts = sentsift.Bank.reindex(bank, **given(options)).info()
    if as_json:
        print_json(facts)
    else:
        say(f"Reindexed in {time.perf_counter() - started:.1f} s.")
        print_info(facts, str(bank))


@click.command()
@click.argument("bank")
@json_flag
def info(bank: str, as_json: bool) -> None:
    """Show a bank's size, encoder and sources. BANK is a folder, or the URL of a service."""
    facts = opened(bank).info()
    if as_json:
        print_json(facts)
    else:
        print_info(facts, bank)


@click.command()
@click.argument("bank", type=PATH)
def verify(bank: Path) -> None:
    """Check every checksum of a bank, and name what is damaged."""
    from sentsift.indexer.maintain.verify import find_faults

    faults = find_faults(bank)
    for fault in faults:
        complain("damaged", fault.problem)
    if faults:
        distinct_remedies = dict.fromkeys(fault.remedy for fault in faults)
        raise BankError(f"{bank} is damaged. {' '.join(distinct_remedies)}")
    say(f"{bank} is sound: every checksum matches.")


@click.command()
@click.argument("bank", type=PATH)
@click.option("--id", "ids", type=int, multiple=True, metavar="N", help="A row's id. May be repeated.")
@click.option("--text", "texts", multiple=True, help="A text, all copies of which go. May be repeated.")
@click.option("--text-file", "files", multiple=True, metavar="FILE", help="A file of such texts. May be repeated.")
@click.option("--source", multiple=True, help="A source, by name or with wildcards. May be repeated.")
@click.option("--purge", is_flag=True, help="Erase the text of these and all earlier removed rows from disk.")
def remove(
    bank: Path,
    ids: tuple[int, ...],
    texts: tuple[str, ...],
    files: tuple[str, ...],
    source: tuple[str, ...],
    purge: bool,
) -> None:
    """Take rows out of a bank, so that no selection returns them."""
    from sentsift.corpus.io.source import Source
    from sentsift.corpus.io.sources import find_sources

    names_rows = bool(ids or texts or files or source)
    if not names_rows and not purge:
        raise InputError("Nothing to remove was named. Pass --id, --text, --text-file or --source.")
    opened_bank = sentsift.Bank.open(bank)
    text_sources = [Source.from_data(texts, "--text")]
    if files:
        text_sources += find_sources(files)
    count = opened_bank.remove(ids=ids, texts=text_sources, source=source, purge=purge)

    say(f"Removed {counted(count, 'row')}. {bank} has {len(opened_bank):,} left.", bold=True)
    if names_rows and not count:
        complain("warning", "Nothing that was named is in the bank. It may have been removed before.")
    if count and ids and opened_bank.info().split and not opened_bank.info().records:
        complain("warning", "An id is one sentence. To remove a whole document, give its text.")
    if purge:
        say("The text of every removed row is erased.")
    elif count:
        say(f"Their text is still on disk. To erase it: sentsift remove {bank} --purge")
