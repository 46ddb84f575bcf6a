"""The commands that train on a selection, and use what was trained."""

import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import sentsift
from sentsift.cli.banks import json_flag, opened
from sentsift.cli.options import PATH, Command, device_option, given, options_of
from sentsift.cli.output import complain, print_json, say
from sentsift.cli.pretraining import domain_option
from sentsift.cli.scores import print_comparison, print_predictions, print_training
from sentsift.cli.selections import check_out, exclude_option
from sentsift.clients.addresses import is_url
from sentsift.corpus.options import ExampleOptions
from sentsift.devices import Device
from sentsift.errors import InputError
from sentsift.selection.request import Request
from sentsift.selection.teachers.options import FineTuning
from sentsift.training.options import REQUEST_OPTIONS, ComparisonOptions, RecipeOptions, SelfTrainingOptions
from sentsift.training.pretraining.options import AdaptingOptions
from sentsift.training.students.arms import GOLD, TEACHER
from sentsift.training.students.reports import Comparison

TEXT_FILE_OPTIONS = ("exclude", "domain", "curated")
"""The options that name files of texts."""
ONLY_IN_COMPARE = ("mode", "seeds", "folds")
"""The options of `compare` that `self-train` lacks, or takes in another form."""


def _experiment_options(options_class: type[RecipeOptions], test_help: str) -> Callable[[Command], Command]:
    """Add the arguments and options that `self-train` and `compare` share."""
    other_request_fields = tuple(name for name in Request.model_fields if name not in REQUEST_OPTIONS)
    decorators = [
        click.argument("bank"),
        click.argument("train"),
        click.option("--test", metavar="FILE", help=test_help),
        options_of(options_class),
        options_of(FineTuning),
        options_of(Request, without=other_request_fields),
        exclude_option,
        options_of(ExampleOptions),
        json_flag,
    ]

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _client_or_path(bank: str) -> "sentsift.Bank | sentsift.Client | str":
    """A folder stays a path, since the training opens it on its own device."""
    return opened(bank) if is_url(bank) else bank


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, as Python takes them. There, a list of strings would be texts and not files."""
    from sentsift.corpus.io.sources import find_sources

    files = {name: find_sources(options[name]) for name in TEXT_FILE_OPTIONS if options.get(name)}
    return given(options | files)


@click.command("self-train")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new folder for the student and its teacher.")
@_experiment_options(SelfTrainingOptions, "Labelled rows to score on. They are never retrieved, and choose nothing.")
def self_train(bank: str, train: str, out: Path, as_json: bool, **options: Any) -> None:
    """Train a student on rows of the BANK that a teacher labelled.

    TRAIN is a file of labelled examples. The same command resumes an interrupted run.
    """
    started = time.perf_counter()
    report = sentsift.self_train(_client_or_path(bank), train, out, **_keywords(options))
    if as_json:
        print_json(report)
    else:
        print_training(report, out, time.perf_counter() - started)


@click.command()
@click.option("--plot", type=PATH, metavar="FILE", help="Also draw the result, as .png, .svg or .pdf.")
@_experiment_options(ComparisonOptions, "Labelled rows to score on. Without them, TRAIN is cross-validated.")
@options_of(AdaptingOptions)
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
    comparison = sentsift.compare(_client_or_path(bank), train, **_keywords(options))
    if as_json:
        print_json(comparison)
    else:
        print_comparison(comparison)
        if comparison.teacher:
            say(_how_to_ship(comparison, bank, train, given(options)))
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
    from sentsift.corpus.io.write import holds_only_texts, write_json_lines, write_rows
    from sentsift.training.students.predict import Predictor

    sources = find_sources(file)
    reading = ExampleOptions.from_keywords(given(options))
    if out and holds_only_texts(out):
        raise InputError(f"{out} could hold only the texts. End its name in .parquet, .jsonl or .csv.")
    if out:
        check_out(out, (source.path for source in sources))
    elif as_json:
        raise InputError("--json prints a summary in place of the rows. Name a file for them with --out.")
    predictor = Predictor(model, device, teacher_label)
    if out:
        write_rows(out, predictor.schema, predictor.batches(sources, reading))
    else:
        write_json_lines(sys.stdout.buffer, predictor.schema, predictor.batches(sources, reading))
        sys.stdout.flush()
    summary = predictor.summary()
    for warning in summary.warnings:
        complain("warning", warning)
    if as_json:
        print_json(summary)
    else:
        print_predictions(summary, out)


def _how_to_ship(comparison: Comparison, bank: str, train: str, options: dict[str, Any]) -> str:
    """Say how to make or use the model that the comparison chose. `options` are those that `compare` was given."""
    from sentsift.selection.teachers.specs import parse_teacher

    lead = "To make it"
    if comparison.ship == TEACHER:
        teacher = parse_teacher(comparison.teacher)
        if not teacher.made_per_request:
            return f"To use it: {shlex.join(['sentsift', 'predict', teacher.name, 'FILE'])}"
        if not teacher.can_save:
            return f"To make it, in Python: sentsift.load_teacher({teacher.name!r}, {train!r})"
        lead = "To make it in model/teacher"

    shared_options = {name: value for name, value in options.items() if name not in ONLY_IN_COMPARE}
    if comparison.ship in (TEACHER, GOLD):
        flags = _as_flags(shared_options | {"rounds": 0})
    else:
        flags = _as_flags(shared_options | {"mode": comparison.ship})
    return f"{lead}: {shlex.join(['sentsift', 'self-train', bank, train, *flags, '--out', 'model'])}"


def _as_flags(options: dict[str, Any]) -> list[str]:
    """The words of a command line that gives these options."""
    words = []
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, tuple):
            for repeated_value in value:
                words += [f"--{flag}", str(repeated_value)]
        else:
            words += [f"--{flag}", str(value)]
    return words
