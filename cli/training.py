"""The commands that train on a selection, and use what was trained."""

import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.banks import json_flag
from sentsift.cli.options import PATH, Command, device_option, given, options_of
from sentsift.cli.output import complain, print_json, say
from sentsift.cli.pretraining import domain_option
from sentsift.cli.scores import print_comparison, print_predicted, print_training
from sentsift.cli.selections import check_out, exclude_option
from sentsift.clients.addresses import is_url
from sentsift.corpus.options import ExampleOptions
from sentsift.devices import Device
from sentsift.errors import InputError
from sentsift.selection.request import Request
from sentsift.training.options import SELECTING, Comparing, FineTuning, Recipe, SelfTraining
from sentsift.training.pretraining.options import Adapting
from sentsift.training.students.reports import GOLD, TEACHER, Comparison


def _run_options(kind: type[Recipe], test_help: str) -> Callable[[Command], Command]:
    decorators = [
        click.argument("bank"),
        click.argument("train"),
        click.option("--test", metavar="FILE", help=test_help),
        options_of(kind),
        options_of(FineTuning),
        options_of(Request, without=tuple(set(Request.model_fields) - set(SELECTING))),
        exclude_option,
        options_of(ExampleOptions),
        json_flag,
    ]

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _served(bank: str) -> "sentsift.Client | str":
    return sentsift.Client(bank) if is_url(bank) else bank


def _found(options: dict[str, Any]) -> dict[str, Any]:
    from sentsift.corpus.io.sources import find_sources

    files = [name for name in ("exclude", "domain", "curated") if options.get(name)]
    return given(options | {name: find_sources(options[name]) for name in files})


@click.command("self-train")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new folder for the student and its teacher.")
@_run_options(SelfTraining, "Labelled rows to score on. They are never retrieved, and choose nothing.")
def self_train(bank: str, train: str, out: Path, as_json: bool, **options: Any) -> None:
    """Train a student on rows of the BANK that a teacher labelled.

    TRAIN is a file of labelled examples. The same command resumes an interrupted run.
    """
    started = time.perf_counter()
    report = sentsift.self_train(_served(bank), train, out, **_found(options))
    print_json(report) if as_json else print_training(report, out, time.perf_counter() - started)


@click.command()
@click.option("--plot", type=PATH, metavar="FILE", help="Also draw the result, as .png, .svg or .pdf.")
@_run_options(Comparing, "Labelled rows to score on. Without them, TRAIN is cross-validated.")
@options_of(Adapting)
@domain_option
@click.option("--curated", multiple=True, metavar="FILE", help="More text from the task's source, for curated-tapt.")
def compare(bank: str, train: str, plot: Path | None, as_json: bool, **options: Any) -> None:
    """Find out whether retrieval makes a better model.

    One student is trained on the examples in TRAIN alone, on random text, and on each mode's selection. With
    --adapt, a language model is pretrained further in each of the paper's ways, and then fine-tuned on TRAIN.
    """
    if plot:
        from sentsift.selection.report.pictures import check_picture

        check_picture(plot)
    comparison = sentsift.compare(_served(bank), train, **_found(options))
    if as_json:
        print_json(comparison)
    else:
        print_comparison(comparison)
        if comparison.teacher:
            say(_shipping(comparison, bank, train, given(options)))
    if plot:
        comparison.plot(plot)


@click.command()
@click.argument("model")
@click.argument("file")
@click.option(
    "--out", type=PATH, metavar="FILE", help="Ends in .parquet, .jsonl or .csv. By default, JSON Lines are printed."
)
@click.option(
    "--teacher-label",
    multiple=True,
    metavar="TEXT",
    help="Your name for a label of the model. Repeat it for each, in the model's order.",
)
@device_option
@options_of(ExampleOptions)
@json_flag
def predict(
    model: str,
    file: str,
    out: Path | None,
    teacher_label: tuple[str, ...],
    device: Device,
    as_json: bool,
    **options: Any,
) -> None:
    """Label the texts of a FILE with a MODEL: a saved student or teacher, or a Hugging Face classifier.

    If the file has labels, the predictions are scored against them.
    """
    from sentsift.corpus.io.sources import find_sources
    from sentsift.corpus.io.write import write_json_lines, write_rows
    from sentsift.training.students.predict import Labeller

    sources, reading = find_sources(file), ExampleOptions(**given(options))
    if out and out.suffix.lower() == ".txt":
        raise InputError(f"{out} could hold only the texts. End its name in .parquet, .jsonl or .csv.")
    if out:
        check_out(out, (source.path for source in sources))
    elif as_json:
        raise InputError("--json prints a summary in place of the rows. Name a file for them with --out.")
    labeller = Labeller(model, device, teacher_label)
    if out:
        write_rows(out, labeller.schema, labeller.batches(sources, reading))
    else:
        write_json_lines(sys.stdout.buffer, labeller.schema, labeller.batches(sources, reading))
        sys.stdout.flush()
    summary = labeller.summary()
    for warning in summary.warnings:
        complain("warning", warning)
    print_json(summary) if as_json else print_predicted(summary, out)


def _shipping(comparison: Comparison, bank: str, train: str, options: dict[str, Any]) -> str:
    """The command that makes the model that the comparison names."""
    from sentsift.selection.teachers.specs import is_trained_here

    if comparison.ship == TEACHER and not is_trained_here(comparison.teacher):
        return f"To use it: {shlex.join(['sentsift', 'predict', comparison.teacher, 'FILE'])}"
    kept = {name: value for name, value in options.items() if name not in ("mode", "seeds", "folds")}
    kept |= {"rounds": 0} if comparison.ship in (TEACHER, GOLD) else {"mode": comparison.ship}
    words = ["sentsift", "self-train", bank, train]
    for name, value in kept.items():
        flag = name.replace("_", "-")
        for one in value if isinstance(value, tuple) else [value]:
            words += [f"--{flag}" if one else f"--no-{flag}"] if isinstance(one, bool) else [f"--{flag}", str(one)]
    place = " in model/teacher" if comparison.ship == TEACHER else ""
    return f"To make it{place}: {shlex.join([*words, '--out', 'model'])}"
