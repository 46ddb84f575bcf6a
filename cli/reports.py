"""The commands that show what a selection, or a corpus, is like."""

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


@click.command()
@click.argument("selection", type=PATH)
@click.option("--out", type=PATH, metavar="FILE", help="Also write it as .html, with charts, or as .json.")
@click.option("--test", metavar="FILE", help="Texts to measure the fit on. By default, some examples are held back.")
@click.option("--bank", metavar="BANK", help="Where the bank is, if it has moved, or the URL of its service.")
@click.option("--skip-removed", is_flag=True, help="Leave out rows that were removed from the bank since.")
@options_of(ReadOptions)
@json_flag
def report(
    selection: Path,
    out: Path | None,
    test: str | None,
    bank: str | None,
    skip_removed: bool,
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
        if out.resolve() in {
            Path(name).resolve() for name in (selection, f"{selection}.manifest.json", test or selection)
        }:
            raise sentsift.InputError(f"{out} is also an input, and would be overwritten. Name another file for --out.")
    selector = opened(bank or str(Record.read(selection).bank.find(selection)))
    made = selector.report(selector.replay(selection, skip_removed=skip_removed), test=test, **given(options))
    if out:
        made.write(out)
    if as_json:
        print_json(made)
    else:
        print_report(made)
        say(f"\nWrote {out}" if out else "\nFor the charts and the map, add --out report.html")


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
    found = sentsift.overlap(*(sentsift.Client(one) if _is_service(one) else one for one in corpora), **given(options))
    if plot:
        found.plot(plot)
    print_json(found) if as_json else print_overlap(found)


def _is_service(corpus: str) -> bool:
    """A file's URL ends in a suffix."""
    return is_url(corpus) and not Path(urlsplit(corpus).path).suffix
