"""The commands that show what a selection, or a corpus, is like."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

import sentsift
from sentsift.cli.banks import json_flag, opened
from sentsift.cli.options import PATH, given, options_of
from sentsift.cli.output import print_json, say
from sentsift.clients.addresses import is_url
from sentsift.corpus.options import ReadOptions
from sentsift.devices import MEMORY_HELP


@click.command()
@click.argument("selection", type=PATH)
@click.option("--out", type=PATH, metavar="FILE", help="Also write it as .html, with charts, or as .json.")
@click.option("--test", metavar="FILE", help="Texts to measure the fit on. By default, some examples are held back.")
@click.option("--bank", metavar="BANK", help="Where the bank is, if it has moved, or the URL of its service.")
@click.option("--skip-removed", is_flag=True, help="Leave out rows that were removed from the bank since.")
@click.option("--memory", metavar="SIZE", help=MEMORY_HELP)
@options_of(ReadOptions)
@json_flag
def report(
    selection: Path,
    out: Path | None,
    test: str | None,
    bank: str | None,
    skip_removed: bool,
    memory: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Show what a SELECTION is like, beside a random one.

    SELECTION is a file that select wrote, or its manifest.
    """
    from sentsift.cli.findings import print_report
    from sentsift.selection.record import Record
    from sentsift.selection.report.html import check_report_file

    if out:
        check_report_file(out)
        _refuse_to_overwrite(out, selection, test)
    selector = opened(bank or str(Record.read(selection).bank.find(selection)), memory=memory)
    replayed = selector.replay(selection, skip_removed=skip_removed)
    result = selector.report(replayed, test=test, **given(options))
    if out:
        result.write(out)
    if as_json:
        print_json(result)
    else:
        print_report(result)
        say(f"\nWrote {out}" if out else "\nFor the charts and the map, add --out report.html")


def _refuse_to_overwrite(out: Path, selection: Path, test: str | None) -> None:
    inputs = [selection, Path(f"{selection}.manifest.json")]
    if test:
        inputs.append(Path(test))
    if out.resolve() in [path.resolve() for path in inputs]:
        raise sentsift.InputError(f"{out} is also an input, and would be overwritten. Name another file for --out.")


@click.command()
@click.argument("corpora", nargs=-1, required=True, metavar="CORPUS...")
@click.option("--plot", type=PATH, metavar="FILE", help="Draw a heat map as .png, .svg or .pdf.")
@click.option("--source", multiple=True, help="Of a bank, take only sources with this name. May be repeated.")
@options_of(ReadOptions)
@json_flag
def overlap(corpora: tuple[str, ...], plot: Path | None, as_json: bool, **options: Any) -> None:
    """Show how many of their 10,000 commonest words some corpora share.

    A CORPUS is a file, a folder or a pattern. A bank, or the URL of a service, stands for each of its sources.
    """
    from sentsift.cli.findings import print_overlap
    from sentsift.selection.report.pictures import check_picture

    if plot:
        check_picture(plot)
    with ExitStack() as open_clients:
        with_clients = [
            open_clients.enter_context(sentsift.Client(corpus)) if _is_service(corpus) else corpus for corpus in corpora
        ]
        result = sentsift.overlap(*with_clients, **given(options))
    if plot:
        result.plot(plot)
    if as_json:
        print_json(result)
    else:
        print_overlap(result)


def _is_service(corpus: str) -> bool:
    """Tell the URL of a service from that of a file, which ends in a suffix such as .jsonl."""
    return is_url(corpus) and not Path(urlsplit(corpus).path).suffix
