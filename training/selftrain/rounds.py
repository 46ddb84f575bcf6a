"""`self_train`: a teacher, and then one or more rounds of selecting and training, all saved in a folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from sentsift.corpus.io.source import MANIFEST_SUFFIX
from sentsift.errors import warn
from sentsift.files import StrPath, write_whole
from sentsift.selection.result import Selection
from sentsift.selection.selector import Selector
from sentsift.selection.summary import Summary
from sentsift.selection.teachers.base import TeacherSpec
from sentsift.selection.teachers.matching import for_pool
from sentsift.selection.teachers.model_folder import REPORT_FILE, is_saved
from sentsift.selection.teachers.protocol import Teacher
from sentsift.selection.teachers.saved import load_model, save_model
from sentsift.training.options import SelfTrainingKeywords, SelfTrainingOptions
from sentsift.training.selftrain.experiment import Experiment
from sentsift.training.selftrain.trial import Trial
from sentsift.training.students.arms import TEACHER
from sentsift.training.students.folders import check_outside, claimed
from sentsift.training.students.metrics import accuracy, macro_f1, truth_of
from sentsift.training.students.reports import ModelScore, TrainingReport

TEACHER_FOLDER = "teacher"
STUDENT = "student"
"""The name of the last round's model in the report."""


def self_train(
    bank: Selector | StrPath, train: Any, out: StrPath, *, test: Any = None, **options: Unpack[SelfTrainingKeywords]
) -> TrainingReport:
    """Train a student on rows of the bank that a teacher labelled, and save it.

    The same call resumes an interrupted run, unless the teacher is a Python object.

    Args:
        bank: A `Bank`, a `Client`, or the path of a bank.
        train: Labelled examples, given as in `Bank.select`.
        out: A new or empty folder. `predict` and `load_teacher` load the student from it.
        test: Labelled rows to score each model on. They are never retrieved, and they choose nothing.
        **options: Those of `sentsift self-train`, such as `recipe`, `teacher`, `student`, `size` and `rounds`.
            `teacher` may also be a function, a scikit-learn pipeline or a `Teacher`.

    Returns:
        What `self-train --json` prints, as an object. It has `scores` if there is a test set.

    Example:
        >>> report = sentsift.self_train("bank", "train.jsonl", "model", test="test.jsonl", teacher="ngram", size=100)
        >>> [score.name for score in report.scores]
        ['teacher', 'student']
        >>> len(sentsift.predict("model", "test.jsonl"))
        20
    """
    experiment = Experiment(SelfTrainingOptions, bank, train, test, options)
    folder = Path(out)
    for spec in (experiment.teacher, experiment.student):
        check_outside(spec, folder)

    report_path = folder / REPORT_FILE
    with claimed(folder, experiment.key, leftovers=[TEACHER_FOLDER, "round-[0-9]*"]):
        if report_path.exists():
            load_model(str(folder), experiment.options.device)  # This raises if the model has been damaged since.
            warn(f"{folder} already holds this run's model, so nothing was trained.")
        else:
            new_report = _Rounds(experiment, folder).run()
            write_whole(report_path, new_report.model_dump_json(indent=2).encode())
        report = TrainingReport.model_validate_json(report_path.read_bytes())
    warn(report.warnings)
    return report


class _Rounds:
    """One run. Each model and selection is saved as soon as it is made, and loaded if an earlier attempt saved it."""

    def __init__(self, experiment: Experiment[SelfTrainingOptions], folder: Path) -> None:
        self._experiment = experiment
        self._options = experiment.options
        self._folder = folder
        splits = experiment.splits
        self._trial = Trial.of(experiment, splits.train, splits.test, self._options.seed)
        self._truth = truth_of(splits.test, splits.labels)
        self._scores: list[ModelScore] = []

    def run(self) -> TrainingReport:
        model = self._teacher()
        self._score(TEACHER, model)

        summaries = []
        for number in range(1, self._options.rounds + 1):
            selection = self._selection(model, number)
            summaries.append(selection.summary)
            if number < self._options.rounds:
                model = self._student(selection, self._folder / f"round-{number}")
                self._score(f"round {number}", model)
            else:
                self._score(STUDENT, self._student(selection, self._folder))
        if self._options.rounds == 0:
            self._score(STUDENT, self._student(None, self._folder))
        return self._report(summaries)

    def _teacher(self) -> Teacher:
        spec = self._experiment.teacher
        if self._experiment.fixed_teacher is None and spec.can_save:
            return self._load_or_make(spec, self._folder / TEACHER_FOLDER, self._trial.make_teacher)
        if self._options.rounds > 0:
            return self._trial.make_teacher_for_pool(self._options.mode)
        return for_pool(self._trial.make_teacher(), [], wanted=0)  # With no rows, a language model is asked nothing.

    def _student(self, selection: Selection | None, folder: Path) -> Teacher:
        return self._load_or_make(self._experiment.student, folder, partial(self._trial.train_student, selection))

    def _load_or_make(self, spec: TeacherSpec, folder: Path, make: Callable[[], Teacher]) -> Teacher:
        if is_saved(folder):
            return load_model(str(folder), self._options.device)
        model = make()
        save_model(spec, model, folder)
        return model

    def _selection(self, teacher: Teacher, number: int) -> Selection:
        path = self._folder / f"round-{number}.parquet"
        manifest = path.with_name(path.name + MANIFEST_SUFFIX)
        if manifest.exists():
            return self._experiment.bank.replay(path)
        selection = self._trial.select(teacher, self._options.mode, number)
        selection.write(path)
        return selection

    def _score(self, name: str, model: Teacher) -> None:
        """Record how the model does on the test set, if there is one."""
        if not self._experiment.splits.test:
            return
        predicted = self._trial.predict(model)
        self._scores.append(
            ModelScore(name=name, accuracy=accuracy(self._truth, predicted), macro_f1=macro_f1(self._truth, predicted))
        )

    def _report(self, summaries: list[Summary]) -> TrainingReport:
        warnings = list(self._experiment.splits.warnings)
        for summary in summaries:
            warnings += summary.notices()
        return TrainingReport(
            recipe=self._options.recipe,
            teacher=self._experiment.teacher.name,
            student=self._experiment.student.name,
            gold=self._options.gold or self._options.rounds == 0,
            examples=len(self._trial.gold),
            test_rows=len(self._truth),
            warnings=list(dict.fromkeys(warnings)),
            seed=self._options.seed,
            selections=summaries,
            scores=self._scores,
        )
