"""The commands that train on a selection, and use what was trained."""

import os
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
from sentsift.cli.scores import print_comparison, print_predictions, print_shipped_model, print_training
from sentsift.cli.selections import check_out, exclude_option, label_names_option
from sentsift.clients.addresses import is_url
from sentsift.corpus.options import ExampleOptions, SplitOptions
from sentsift.devices import Device
from sentsift.errors import InputError
from sentsift.selection.request import Request
from sentsift.selection.teachers.options import FineTuning, LlmOptions, TeacherKeywords
from sentsift.training.options import (
    PAPER_OPTIONS,
    REQUEST_OPTIONS,
    TRAIN_RECIPE,
    ComparisonOptions,
    RecipeOptions,
    SelfTrainingOptions,
    TrainOptions,
)
from sentsift.training.pretraining.options import AdaptingOptions
from sentsift.training.students.arms import GOLD, TEACHER
from sentsift.training.students.reports import Comparison

TEST_HELP = "Labelled rows to score on. They are never retrieved, and choose nothing."
TEXT_FILE_OPTIONS = ("exclude", "domain", "curated")
"""The options that name files of texts."""
NOT_IN_TRAIN = ("recipe", *PAPER_OPTIONS)
ONLY_IN_COMPARE = ("mode", "seeds", "folds")
"""The options of `compare` that `self-train` lacks, or takes in another form."""


def _experiment_options(
    options_class: type[RecipeOptions], test_help: str, without: tuple[str, ...] = ()
) -> Callable[[Command], Command]:
    """Add the arguments and options that `train`, `self-train` and `compare` share."""
    other_request_fields = tuple(name for name in Request.model_fields if name not in REQUEST_OPTIONS)
    decorators = [
        click.argument("bank"),
        click.argument("train", required=options_class is SelfTrainingOptions),
        click.option("--test", metavar="FILE", help=test_help),
        label_names_option,
        options_of(options_class, without=without),
        options_of(LlmOptions),
        options_of(FineTuning),
        options_of(Request, without=(*other_request_fields, *without)),
        exclude_option,
        options_of(SplitOptions),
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


def _rows_or_path(train: str | None) -> object:
    """A labelling project stands for its examples and answers."""
    from sentsift.labelling.database import DATABASE_FILE

    is_project = train is not None and os.path.isfile(Path(train, DATABASE_FILE))  # noqa: PTH113 (a name may be too long)
    return sentsift.Labelling.open(train).training_rows() if train and is_project else train


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, as Python takes them. There, a list of strings would be texts and not files."""
    from sentsift.corpus.io.sources import find_sources

    named = [name for name in TEXT_FILE_OPTIONS if options.get(name)]
    files = {name: find_sources(options[name], every_split=name == "exclude") for name in named}
    return given(options | files)


@click.command()
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new folder for the model and its card.")
@_experiment_options(TrainOptions, TEST_HELP, without=NOT_IN_TRAIN)
def train(bank: str, train: str | None, out: Path, as_json: bool, **options: Any) -> None:
    """Make the best small classifier that your examples and the BANK allow.

    TRAIN is a file of labelled examples or a labelling project, and may be left out if there are --label-names. BANK
    is a folder, or the URL of a service. The same command resumes an interrupted run.
    """
    started = time.perf_counter()
    report = sentsift.train(_client_or_path(bank), _rows_or_path(train), out, **_keywords(options))
    if as_json:
        print_json(report)
    else:
        print_shipped_model(report, out, time.perf_counter() - started)


@click.command("self-train")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new folder for the student and its teacher.")
@_experiment_options(SelfTrainingOptions, TEST_HELP)
def self_train(bank: str, train: str, out: Path, as_json: bool, **options: Any) -> None:
    """Train a student by a published recipe, on rows of the BANK that a teacher labelled.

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
def compare(bank: str, train: str | None, plot: Path | None, as_json: bool, **options: Any) -> None:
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
@click.argument("file", metavar="FILE|BANK")
@click.option(
    "--out", type=PATH, metavar="FILE", help="Ends in .parquet, .jsonl or .csv. By default, JSON Lines are printed."
)
@click.option(
    "--teacher-label",
    multiple=True,
    metavar="TEXT",
    help="Your name for a label of the model. Repeat it for each, in the model's order.",
)
@click.option(
    "--top", type=int, metavar="K", help="List the K likeliest labels, in place of every label's probability."
)
@device_option
@options_of(ExampleOptions)
@json_flag
def predict(
    model: str,
    file: str,
    out: Path | None,
    teacher_label: tuple[str, ...],
    top: int | None,
    device: Device,
    as_json: bool,
    **options: Any,
) -> None:
    """Label the texts of a FILE or a BANK with a MODEL: one that was trained here, or a Hugging Face classifier.

    The other columns are kept. If the file has labels, the predictions are scored against them.
    """
    from sentsift.corpus.io.sources import find_sources
    from sentsift.corpus.io.uneven import write_uneven_rows
    from sentsift.corpus.io.write import holds_only_texts, write_json_lines
    from sentsift.selection.inputs import is_bank
    from sentsift.training.students.predict import Predictor

    sources = [] if is_bank(file) else find_sources(file)
    reading = ExampleOptions.from_keywords(given(options))
    if out and holds_only_texts(out):
        raise InputError(f"{out} could hold only the texts. End its name in .parquet, .jsonl or .csv.")
    if out:
        check_out(out, (source.path for source in sources))
    elif as_json:
        raise InputError("--json prints a summary in place of the rows. Name a file for them with --out.")
    predictor = Predictor(model, device, teacher_label, top)
    batches = predictor.batches(sources or file, reading)
    if out:
        write_uneven_rows(out, batches)
    else:
        write_json_lines(sys.stdout.buffer, None, batches)
        sys.stdout.flush()
    summary = predictor.summary()
    for warning in summary.warnings:
        complain("warning", warning)
    if as_json:
        print_json(summary)
    else:
        print_predictions(summary, out)


def _how_to_ship(comparison: Comparison, bank: str, train: str | None, options: dict[str, Any]) -> str:
    """Say how to make or use the model that the comparison chose. `options` are those that `compare` was given."""
    from sentsift.selection.teachers.specs import parse_teacher

    shared_options = {name: value for name, value in options.items() if name not in ONLY_IN_COMPARE}
    inputs = [bank, train] if train else [bank]
    if shared_options.get("recipe") == TRAIN_RECIPE:
        flags = _as_flags({name: value for name, value in shared_options.items() if name not in NOT_IN_TRAIN})
        if comparison.ship not in (TEACHER, GOLD):
            flags += ["--mode", comparison.ship]
        command = shlex.join(["sentsift", "train", *inputs, *flags, "--out", "model"])
        return f"To make the student, which falls back to the examples alone if the bank does harm: {command}"

    lead = "To make it"
    if comparison.ship == TEACHER:
        teacher = parse_teacher(comparison.teacher)
        if not teacher.made_per_request:
            return f"To use it: {shlex.join(['sentsift', 'predict', teacher.name, 'FILE'])}"
        if not teacher.can_save:
            keywords = [f"{name}={options[name]!r}" for name in options if name in TeacherKeywords.__annotations__]
            arguments = ", ".join([repr(teacher.name), repr(train), *keywords])
            return f"To make it, in Python: sentsift.load_teacher({arguments})"
        lead = "To make it in model/teacher"

    if comparison.ship in (TEACHER, GOLD):
        flags = _as_flags(shared_options | {"rounds": 0})
    else:
        flags = _as_flags(shared_options | {"mode": comparison.ship})
    return f"{lead}: {shlex.join(['sentsift', 'self-train', *inputs, *flags, '--out', 'model'])}"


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
