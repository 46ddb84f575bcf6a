"""The command that adapts a language model."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import sentsift
from sentsift.cli.banks import json_flag, opened
from sentsift.cli.options import PATH, given, options_of
from sentsift.cli.output import print_json, print_table, say
from sentsift.cli.selections import exclude_option
from sentsift.corpus.options import ReadOptions
from sentsift.errors import counted
from sentsift.training.pretraining.options import Pretraining

if TYPE_CHECKING:
    from sentsift.training.pretraining.reports import PretrainingReport

domain_option = click.option(
    "--domain", multiple=True, metavar="FILE", help="The domain's text, in dapt and dapt-tapt."
)


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--model", required=True, metavar="NAME", help="A Hugging Face language model, by name or folder.")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new folder for the adapted model.")
@click.option("--bank", metavar="BANK", help="Where neighbours, random rows or a domain come from.")
@domain_option
@click.option("--eval", multiple=True, metavar="FILE", help="Text to measure the loss on. By default 5% is held out.")
@click.option("--with-test", multiple=True, metavar="FILE", help="Test text to train on too. The results say so.")
@exclude_option
@options_of(Pretraining)
@options_of(ReadOptions)
@json_flag
def pretrain(model: str, out: Path, bank: str | None, as_json: bool, **options: Any) -> None:
    """Go on pretraining a language model on the text of each FILE, such as an export.

    The same command resumes an interrupted run. For several GPUs, start it with torchrun -m sentsift.
    """
    from sentsift.corpus.io.sources import find_sources
    from sentsift.training.pretraining.pretrain import is_first_rank

    named = {name: options.pop(name) for name in ("files", "domain", "eval", "with_test", "exclude")}
    texts = {name: find_sources(paths) if paths else None for name, paths in named.items()}
    report = sentsift.pretrain(model=model, out=out, bank=opened(bank) if bank else None, **texts, **given(options))
    if is_first_rank():
        print_json(report) if as_json else _print(report, out)


def _print(report: "PretrainingReport", out: Path) -> None:
    if not report.before:
        return say("This was a dry run, so nothing was trained.")
    say(
        f"{out} holds {report.model}, adapted in {counted(sum(one.steps for one in report.stages), 'step')}.", bold=True
    )
    losses = {"before": report.before} | {f"after {stage.name}": stage.held_out for stage in report.stages}
    rows = [
        [name, f"{one.loss:.3f}", "" if one.perplexity is None else f"{one.perplexity:,.1f}"]
        for name, one in losses.items()
        if one
    ]
    title = f"{report.objective} on {counted(report.held_out_rows, 'held-out row')}"
    print_table([title, "Loss", "Perplexity" * bool(report.before.perplexity)], rows)
    if report.saw_test:
        say("Test text was mixed in, without its labels. Say so wherever you report a score on that test set.")
    return say(f"The curve is in {out / 'loss.png'}. Next: sentsift self-train BANK TRAIN --student {out} --out DIR")
