"""The command that adapts a language model."""

from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.banks import json_flag, opened
from sentsift.cli.options import PATH, given, options_of
from sentsift.cli.output import print_json, print_table, say
from sentsift.cli.selections import exclude_option
from sentsift.corpus.options import ExclusionOptions
from sentsift.errors import counted
from sentsift.training.pretraining.options import PretrainingOptions
from sentsift.training.pretraining.reports import PLOT_FILE, Loss, PretrainingReport

TEXT_ARGUMENTS = ("files", "domain", "eval", "with_test", "exclude")
"""Each of these holds the names of any number of files."""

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
@options_of(PretrainingOptions)
@options_of(ExclusionOptions, without=("label_field",))
@json_flag
def pretrain(model: str, out: Path, bank: str | None, as_json: bool, **options: Any) -> None:
    """Go on pretraining a language model on the text of each FILE, such as an export.

    The same command resumes an interrupted run. For several GPUs, start it with torchrun -m sentsift.
    """
    from sentsift.corpus.io.sources import find_sources
    from sentsift.training.pretraining.pretrain import is_first_process

    texts: dict[str, Any] = {}
    for name in TEXT_ARGUMENTS:
        paths = options.pop(name)
        texts[name] = find_sources(paths, every_split=name == "exclude") if paths else None
    report = sentsift.pretrain(model=model, out=out, bank=opened(bank) if bank else None, **texts, **given(options))
    if not is_first_process():
        return
    if as_json:
        print_json(report)
    else:
        _print_report(report, out)


def _print_report(report: PretrainingReport, out: Path) -> None:
    if report.before is None:
        say("This was a dry run, so nothing was trained.")
        return
    steps = sum(stage.steps for stage in report.stages)
    say(f"{out} holds {report.model}, adapted in {counted(steps, 'step')}.", bold=True)

    title = f"{report.objective} on {counted(report.held_out_rows, 'held-out row')}"
    perplexity_heading = "" if report.before.perplexity is None else "Perplexity"
    rows = [_loss_row("before", report.before)]
    rows += [_loss_row(f"after {stage.name}", stage.held_out) for stage in report.stages if stage.held_out]
    print_table([title, "Loss", perplexity_heading], rows)

    if report.saw_test:
        say("Test text was mixed in, without its labels. Say so wherever you report a score on that test set.")
    say(f"The curve is in {out / PLOT_FILE}. Next: sentsift self-train BANK TRAIN --student {out} --out DIR")


def _loss_row(name: str, measured: Loss) -> list[str]:
    perplexity = "" if measured.perplexity is None else f"{measured.perplexity:,.1f}"
    return [name, f"{measured.loss:.3f}", perplexity]
