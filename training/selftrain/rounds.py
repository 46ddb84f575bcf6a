"""Teacher, selection, student: one or more rounds, into a folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sentsift.errors import InputError, warn
from sentsift.files import StrPath, write_whole
from sentsift.selection.record import SUFFIX
from sentsift.selection.result import Selection
from sentsift.selection.selector import Selector
from sentsift.selection.teachers import saved
from sentsift.selection.teachers.model_folder import is_saved
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.teachers.specs import parse_teacher
from sentsift.training.options import SelfTraining
from sentsift.training.selftrain.plan import Plan, Trial
from sentsift.training.students.folders import REPORT, claimed
from sentsift.training.students.metrics import accuracy, macro_f1, truth_of
from sentsift.training.students.reports import TEACHER, Score, TrainingReport


def self_train(
    bank: Selector | StrPath, train: Any, out: StrPath, *, test: Any = None, **options: Any
) -> TrainingReport:
    """Train a student on rows of the bank that a teacher labelled, and save it in `out`.

    `train` and `test` are given like the examples of `Bank.select`. The options are those of `sentsift self-train`,
    and `teacher` may also be a function. The same call resumes an interrupted run.
    """
    plan, folder = Plan(SelfTraining, bank, train, test, options), Path(out)
    for name in (parse_teacher(spec).folder for spec in (plan.teacher, plan.student)):
        if name and name.exists() and name.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{name} lies in {folder}, and would be overwritten. Name another folder for --out.")
    with claimed(folder, plan.key, [TEACHER, "round-[0-9]*"]):
        if (folder / REPORT).exists():
            saved.load(str(folder), plan.asked.device)  # says so if it has been damaged since
            warn([f"{folder} already holds this run's model, so nothing was trained."])
        else:
            write_whole(folder / REPORT, _run(plan, folder).model_dump_json(indent=2).encode())
        report = TrainingReport.model_validate_json((folder / REPORT).read_bytes())
    warn(report.warnings)
    return report


def _run(plan: Plan[SelfTraining], folder: Path) -> TrainingReport:
    asked, splits = plan.asked, plan.splits
    trial, truth = plan.trial(splits.train, splits.test, asked.seed), truth_of(splits.test, splits.labels)
    scores, summaries = [], []

    def step(name: str, place: Path | None, make: Callable[[], Teacher]) -> Teacher:
        if place and is_saved(place):
            model = saved.load(str(place), asked.device)
        else:
            model = make()
            if place:
                saved.save_model(parse_teacher(plan.teacher if name == TEACHER else plan.student), model, place)
        if splits.test:
            predicted = trial.predict(model)
            scores.append(Score(name=name, accuracy=accuracy(truth, predicted), macro_f1=macro_f1(truth, predicted)))
        return model

    model = step(TEACHER, folder / TEACHER if plan.trains_teacher else None, trial.teacher)
    for round_ in range(1, asked.rounds + 1):
        selection = _selection(trial, model, round_, folder / f"round-{round_}.parquet")
        summaries.append(selection.summary)
        name, place = ("student", folder) if round_ == asked.rounds else (f"round {round_}", folder / f"round-{round_}")
        model = step(name, place, partial(trial.student, selection))
    if not asked.rounds:
        step("student", folder, partial(trial.student, None))
    return TrainingReport(
        recipe=asked.recipe,
        teacher=plan.teacher,
        student=plan.student,
        gold=asked.gold or not asked.rounds,
        examples=len(trial.gold),
        test_rows=len(truth),
        warnings=list(dict.fromkeys([*splits.warnings, *(note for one in summaries for note in one.notices())])),
        seed=asked.seed,
        selections=summaries,
        scores=scores,
    )


def _selection(trial: Trial, teacher: Teacher, round_: int, path: Path) -> Selection:
    if path.with_name(path.name + SUFFIX).exists():
        return trial.plan.bank.replay(path)
    selection = trial.select(teacher, trial.plan.asked.mode, round_)
    selection.write(path)
    return selection
