"""The commands of a labelling project. Each imports the library only when it runs, which keeps --help quick."""

import shlex
from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.banks import json_flag, opened
from sentsift.cli.options import PATH, InOrderOfUse, device_option, given, options_of
from sentsift.cli.output import print_counts, print_json, print_table, say
from sentsift.cli.selections import exclude_option, label_names_option, out_option
from sentsift.clients.addresses import is_url
from sentsift.corpus.options import ExclusionOptions
from sentsift.errors import counted, listed
from sentsift.labelling.models import OTHER, Added, BatchRequest, Interval, LabellingStatus, Wanted
from sentsift.selection.teachers.options import LlmOptions

project_argument = click.argument("project")
bank_option = click.option(
    "--bank", metavar="BANK", help="Where the bank is, if it has moved. With a service's URL, PROJECT is a name there."
)


@click.command()
@click.argument("bank")
@click.argument("examples", nargs=-1)
@click.option("--out", required=True, metavar="PROJECT", help="A new folder, or on a service a name.")
@exclude_option
@label_names_option
@click.option("--seed", type=int, default=0, metavar="N", help="For the rows that are drawn at random.")
@options_of(ExclusionOptions)
def start(bank: str, examples: tuple[str, ...], out: str, exclude: tuple[str, ...], **options: Any) -> None:
    """Start a project from EXAMPLES of one kind or of many labels.

    BANK is a folder, or the URL of a service. EXAMPLES may be left out if there are --label-names.
    """
    from sentsift.corpus.io.sources import find_sources

    selector = opened(bank)
    example_sources = find_sources(examples) if examples else None
    keywords = given({"exclude": find_sources(exclude, every_split=True) if exclude else None, **options})
    if isinstance(selector, sentsift.Bank):
        project = sentsift.Labelling.start(selector, example_sources, out, **keywords)
    else:
        project = selector.start_labelling(out, example_sources, **keywords)
    say(f"Started {out}, with {counted(len(project.labels), 'label')}: {listed(project.labels)}.", bold=True)
    say(f"Next: {_command('next', out, bank if is_url(bank) else None, '--out', 'batch.xlsx')}")


@click.command("next")
@project_argument
@click.option("--out", type=PATH, required=True, metavar="FILE", help=".xlsx, .csv, .jsonl, or .json for Label Studio.")
@options_of(BatchRequest, without=("key",))
@bank_option
def next_batch(project: str, out: Path, bank: str | None, **options: Any) -> None:
    """Write the rows whose answers would help most."""
    labelling = _opened_project(project, bank)
    rows = labelling.next(out=out, **given(options))
    say(f"Wrote {counted(len(rows), 'row')} to {out}.", bold=True)
    if not rows:
        return
    if out.suffix.lower() == ".json":
        say(f"Import it into a Label Studio project whose labelling configuration is {out.with_suffix('.xml')}.")
        say(f"Then export as JSON, and: {_command('add', project, bank, 'EXPORT.json')}")
    else:
        say(f'In the column "label", answer {listed(labelling.labels)} or {OTHER}. An empty cell skips its row.')
        say(f"Then: {_command('add', project, bank, str(out))}")


@click.command()
@project_argument
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--by", metavar="NAME", help="Who answered. By default, your login name.")
@click.option("--overrule", is_flag=True, help="Replace a person's earlier answers that differ.")
@click.option("--encoding", metavar="TEXT", help="Such as windows-1252 or gb18030, if a file is not UTF-8.")
@bank_option
@json_flag
def add(project: str, files: tuple[str, ...], bank: str | None, as_json: bool, **options: Any) -> None:
    """Store a batch's answers.

    If any of them is wrong, none is stored.
    """
    from sentsift.corpus.io.sources import find_sources

    added = _opened_project(project, bank).add(find_sources(files), **options)
    _print_added(added, project, bank, as_json)


@click.command()
@project_argument
@click.option("--teacher", required=True, metavar="TEXT", help="Any that select takes, such as llm:MODEL.")
@click.option("--size", type=int, metavar="N", help="How many rows to ask it about.  [default: 100]")
@click.option(
    "--teacher-label",
    multiple=True,
    metavar="TEXT",
    help='Your name, or "other", for a label of the teacher. Repeat it for each, in the teacher\'s order.',
)
@options_of(LlmOptions)
@device_option
@bank_option
@json_flag
def ask(project: str, bank: str | None, as_json: bool, **options: Any) -> None:
    """Let a teacher answer in a person's place."""
    _print_added(_opened_project(project, bank).ask(**given(options)), project, bank, as_json)


@click.command()
@project_argument
@click.option("--plot", type=PATH, metavar="FILE", help="Draw the curve and the counts: .png, .svg or .pdf.")
@bank_option
@json_flag
def status(project: str, plot: Path | None, bank: str | None, as_json: bool) -> None:
    """Estimate what the bank holds and what is found, and say whether to go on."""
    found = _opened_project(project, bank).status(plot=plot)
    if as_json:
        print_json(found)
    else:
        _print_status(found)


@click.command()
@project_argument
@out_option
@options_of(Wanted)
@bank_option
def export(project: str, out: Path, bank: str | None, **options: Any) -> None:
    """Write all rows that were given a label, or are predicted to have one."""
    counts = _opened_project(project, bank).export(out, **given(options))
    say(f"Wrote {counted(sum(counts.values()), 'row')} to {out}.", bold=True)
    if len(counts) > 1:
        print_counts([(count, label) for label, count in counts.items()])


@click.group(cls=InOrderOfUse, commands=[start, next_batch, add, ask, status, export])
def label() -> None:
    """Find every row of a kind, by answering a few."""


def _opened_project(project: str, bank: str | None) -> "sentsift.Labelling":
    if bank is None:
        return sentsift.Labelling.open(project)
    selector = opened(bank)
    if isinstance(selector, sentsift.Bank):
        return sentsift.Labelling.open(project, selector)
    return selector.labelling(project)


def _command(name: str, project: str, bank: str | None, *arguments: str) -> str:
    return shlex.join(["sentsift", "label", name, project, *arguments, *(["--bank", bank] if bank else [])])


def _print_added(added: Added, project: str, bank: str | None, as_json: bool) -> None:
    if as_json:
        print_json(added)
        return
    others = {
        "changed": added.changed,
        "confirmed": added.confirmed,
        "as before": added.unchanged,
        "overruled": added.outdated,
        "skipped": added.skipped,
    }
    details = ", ".join(f"{count:,} {name}" for name, count in others.items() if count)
    say(f"Added {counted(added.added, 'answer')}{f' ({details})' if details else ''}.", bold=True)
    say(f"To see whether more would pay: {_command('status', project, bank)}")


def _print_status(status: LabellingStatus) -> None:
    counts = {"drawn at random": status.drawn, "a model's": status.by_model}
    details = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    waiting = f" Unanswered: {counted(status.waiting, 'row')} (next --again gives them)." if status.waiting else ""
    say(f"{counted(status.answers, 'answer')}{f' ({details})' if details else ''}.{waiting}", bold=True)
    rows = [
        [
            name,
            f"{label.answered:,}",
            f"{label.found:,}",
            f"{label.total.estimate:,} ({label.total.low:,} to {label.total.high:,})",
            _percent(label.precision),
            _percent(label.recall),
        ]
        for name, label in status.labels.items()
    ]
    print_table(["Label", "Answered", "Found", "In the bank", "Precision", "Recall"], rows)
    say("In brackets are 95% intervals.")
    if len(status.curve) > 1:
        say()
        print_table(
            ["Answers", *(f"{point.answers:,}" for point in status.curve)],
            [["Estimated F1", *(f"{point.f1:.2f}" for point in status.curve)]],
        )
    say()
    say(status.advice)


def _percent(share: Interval) -> str:
    return f"{share.estimate:.0%} ({100 * share.low:.0f} to {100 * share.high:.0f})"
