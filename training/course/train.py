"""`train`: run a course, ship its model, and say how good that is."""

import shutil
from pathlib import Path
from typing import Any, Unpack

from sentsift.devices import has_pytorch
from sentsift.errors import warn
from sentsift.files import StrPath, write_whole
from sentsift.progress import announce
from sentsift.selection.selector import Selector
from sentsift.selection.teachers.model_folder import REPORT_FILE, is_saved
from sentsift.selection.teachers.protocol import Teacher, name_of, size_of
from sentsift.selection.teachers.saved import load_model
from sentsift.selection.training_data import with_labels
from sentsift.training.course.card import CARD_FILE, model_card
from sentsift.training.course.course import STUDENT_FOLDERS, TEACHER_FOLDERS, Course, Outcome
from sentsift.training.course.estimate import rows_per_second
from sentsift.training.course.report import EXAMPLES_ALONE, SHIPPED, TEACHER, HeldOutCheck, ModelReport, ModelRow
from sentsift.training.options import TrainKeywords, TrainOptions
from sentsift.training.selftrain.experiment import Experiment
from sentsift.training.selftrain.trial import Trial
from sentsift.training.students.folders import check_outside, claimed
from sentsift.training.students.metrics import accuracy_interval, macro_f1, truth_of

BASE_INSTALL_NOTE = (
    "Without PyTorch, the teacher is built on the student's own MiniLM, and knows little more than it does. "
    "sentsift's [train] extra adds a stronger teacher and a fine-tuned student, which bring most of the gain."
)
FIXED_TEACHER_NOTE = (
    "This run did not make the teacher. If that has learnt from these examples, then it has seen the held-out ones, "
    "and their scores are too high."
)
LEFTOVERS = ["teacher", "round-[0-9]*", "*.onnx", "*.safetensors", "config.json", "token*.json"]


def train(
    bank: Selector | StrPath, train: Any, out: StrPath, *, test: Any = None, **options: Unpack[TrainKeywords]
) -> ModelReport:
    """Make the best small classifier that the examples and the bank allow, ready to ship.

    The same call resumes an interrupted run, unless the teacher is a Python object.

    Args:
        bank: A `Bank`, a `Client`, or the path of a bank.
        train: Labelled examples, given as in `Bank.select`. It may be None if there are `label_names`.
        out: A new or empty folder. It gets the model, which runs with onnxruntime alone, and its card.
        test: Labelled rows to score on. They are never retrieved, and they choose nothing.
        **options: Those of `sentsift train`, such as `label_names`, `teacher`, `student` and `shots`. `teacher` may
            also be a function, a scikit-learn pipeline or a `Teacher`.

    Returns:
        What `train --json` prints, as an object.

    Example:
        >>> report = sentsift.train(
        ...     "bank", "train.jsonl", "model", test="test.jsonl", teacher="ngram", student="head", size=40
        ... )
        >>> [score.name for score in report.scores]
        ['examples alone', 'teacher', 'shipped model']
        >>> len(sentsift.predict("model", "test.jsonl"))
        20
    """
    experiment = Experiment(TrainOptions, bank, train, test, options)
    folder = Path(out)
    for spec in (experiment.teacher, experiment.student):
        check_outside(spec, folder)

    report_path = folder / REPORT_FILE
    with claimed(folder, experiment.key, LEFTOVERS):
        if report_path.exists() and is_saved(folder):
            load_model(str(folder), "cpu")  # This raises if the model has been damaged since.
            warn(f"{folder} already holds this run's model, so nothing was trained.")
        else:
            _train_into(folder, experiment)
        for name in (*STUDENT_FOLDERS, *TEACHER_FOLDERS):
            shutil.rmtree(folder / name, ignore_errors=True)
        report = ModelReport.model_validate_json(report_path.read_bytes())
    warn(report.warnings)
    return report


def _train_into(folder: Path, experiment: Experiment[TrainOptions]) -> None:
    trial = Trial.of(experiment, experiment.splits.train, experiment.splits.test, experiment.options.seed)
    course = Course(trial, experiment.options.mode, folder)
    outcome = course.run()
    outcome.spec.ship(outcome.model, folder).write(folder)

    announce("Measuring the models.")
    report = _report(trial, outcome, course.examples_alone, shipped=load_model(str(folder), "cpu"))
    write_whole(folder / CARD_FILE, model_card(report, is_transformer=(folder / "config.json").exists()).encode())
    write_whole(folder / REPORT_FILE, report.model_dump_json(indent=2).encode())


def _report(trial: Trial, outcome: Outcome, examples_alone: Teacher, shipped: Teacher) -> ModelReport:
    experiment = trial.experiment
    check = outcome.check
    teacher_name = experiment.teacher.name
    if experiment.teacher.costs_calls and outcome.teacher is not None:
        teacher_name = name_of(outcome.teacher)  # which says that a committee stood in for it

    rows = [_row(trial, EXAMPLES_ALONE, name_of(examples_alone), examples_alone, can_time=True)]
    if outcome.teacher is not None:
        rows.append(_row(trial, TEACHER, teacher_name, outcome.teacher, experiment.can_time_teacher))
    rows.append(_row(trial, SHIPPED, outcome.spec.name, shipped, can_time=True))
    if check and not experiment.splits.test:
        _add_held_out_scores(rows, check, outcome)

    notes = [] if has_pytorch() else [BASE_INSTALL_NOTE]
    if check and experiment.fixed_teacher is not None:
        notes.append(FIXED_TEACHER_NOTE)
    return ModelReport(
        labels=trial.gold.labels,
        teacher=teacher_name,
        members=getattr(outcome.teacher, "shares", {}),
        student=outcome.spec.name,
        examples=len(with_labels(trial.request.examples)) - len(experiment.name_examples),
        label_names=len(experiment.name_examples),
        rows=outcome.rows,
        test_rows=len(experiment.splits.test),
        seed=experiment.options.seed,
        check=check,
        fell_back=outcome.fell_back,
        scores=rows,
        notes=notes,
        warnings=[*experiment.splits.warnings, *outcome.warnings],
    )


def _add_held_out_scores(rows: list[ModelRow], check: HeldOutCheck, outcome: Outcome) -> None:
    right = {EXAMPLES_ALONE: check.examples_alone_right, TEACHER: check.teacher_right}
    if not outcome.spec.needs_many_rows:  # Such a student is made only after the check.
        right[SHIPPED] = check.examples_alone_right if outcome.fell_back else check.student_right
    for row in rows:
        if row.name in right:
            row.accuracy = right[row.name] / check.examples
            row.low, row.high = accuracy_interval(right[row.name], check.examples)


def _row(trial: Trial, name: str, model_name: str, model: Teacher, can_time: bool) -> ModelRow:
    row = ModelRow(name=name, model=model_name, size_bytes=size_of(model))
    test = trial.experiment.splits.test
    if test:
        truth = truth_of(test, trial.gold.labels)
        predicted = trial.predict(model)
        right = int((truth == predicted).sum())
        row.accuracy = right / len(truth)
        row.low, row.high = accuracy_interval(right, len(truth))
        row.macro_f1 = macro_f1(truth, predicted)
    if can_time:
        row.rows_per_second = rows_per_second(model, trial.held_out_texts or trial.gold.texts)
    return row
