"""Comparing one student trained on the examples alone, on random text, and on each mode's selection."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import compress
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from sentsift.arrays import Ints
from sentsift.errors import InputError, counted
from sentsift.files import cache_folder, write_whole
from sentsift.progress import progress
from sentsift.selection.example import Example
from sentsift.selection.folds import NO_FOLD
from sentsift.selection.modes.table import DEFAULT_MODE, SEARCHING_MODES
from sentsift.selection.teachers.model_folder import is_saved
from sentsift.selection.teachers.protocol import Teacher
from sentsift.training.options import TRAIN_RECIPE, ComparisonOptions
from sentsift.training.selftrain.experiment import Experiment
from sentsift.training.selftrain.trial import Trial
from sentsift.training.students.arms import GOLD, RANDOM, TEACHER
from sentsift.training.students.metrics import arm_of, paired_gains, truth_of
from sentsift.training.students.reports import Comparison
from sentsift.training.students.splits import Splits, folds
from sentsift.training.students.verdict import judge_students


class TrialOutcome(BaseModel):
    """What one arm's model did in one trial."""

    predicted: list[int]
    """The number of the label that it gave to each held-out row."""
    rows: int = 0
    """How many selected rows it was trained on."""
    notices: list[str] = []
    """The warnings of that selection."""


RunArm = Callable[[str], TrialOutcome]
"""Runs one trial's arm of this name."""


def compare_students(
    experiment: Experiment[ComparisonOptions], arms_of: Callable[[Trial, list[str]], RunArm]
) -> Comparison:
    """Run every arm with every seed, on the test set or else in every fold of a cross-validation.

    `arms_of` is given each trial and the modes, and knows the recipe.
    """
    _check_comparable(experiment)
    options = experiment.options
    splits = experiment.splits
    default_modes = [DEFAULT_MODE] if options.recipe == TRAIN_RECIPE else SEARCHING_MODES
    modes = list(dict.fromkeys(options.mode or default_modes))
    arm_names = [TEACHER, GOLD, RANDOM, *modes]
    seeds = list(range(options.seed, options.seed + options.seeds))
    scored_rows = splits.test or _rows_to_cross_validate(splits)
    fold_count = None if splits.test else min(options.folds, len(scored_rows))
    truth = truth_of(scored_rows, splits.labels)

    predicted = {name: np.empty((len(seeds), len(truth)), np.int64) for name in arm_names}
    outcomes: dict[str, list[TrialOutcome]] = {name: [] for name in arm_names}
    scratch = cache_folder() / "comparisons" / experiment.key
    with progress("Comparing", len(arm_names) * len(seeds) * (fold_count or 1), " models") as advance:
        for seed_number, seed in enumerate(seeds):
            for fold, (trial, positions) in enumerate(_trials(experiment, seed)):
                for name, outcome in _run_trial(arms_of(trial, modes), arm_names, scratch / f"{seed}-{fold}"):
                    predicted[name][seed_number, positions] = outcome.predicted
                    outcomes[name].append(outcome)
                    advance(1)
    shutil.rmtree(scratch, ignore_errors=True)

    arms = []
    for name in arm_names:
        fewest_rows = min(outcome.rows for outcome in outcomes[name])
        arms.append(arm_of(name, fewest_rows, truth, predicted, RANDOM, GOLD))
    verdict = judge_students(arms, paired_gains(truth, predicted), experiment.teacher.name, experiment.student.name)
    warnings = [*splits.warnings, *_selection_warnings(outcomes)]
    if not splits.test:
        warnings += _cross_validation_warnings(experiment, len(scored_rows))
    return Comparison(
        recipe=options.recipe,
        teacher=experiment.teacher.name,
        student=experiment.student.name,
        gold=options.gold,
        examples=len(Trial.of(experiment, splits.train, [], options.seed).gold),
        test_rows=len(truth),
        warnings=warnings,
        seeds=seeds,
        folds=fold_count,
        arms=arms,
        helped=verdict.helped,
        ship=verdict.ship,
        verdict=verdict.lines,
    )


def _check_comparable(experiment: Experiment[ComparisonOptions]) -> None:
    if experiment.options.rounds == 0:
        raise InputError("With --rounds 0 nothing is selected, so there is nothing to compare. Pass 1 or more.")
    if experiment.has_only_names and not experiment.splits.test:
        raise InputError("Label names alone leave nothing to score on. Pass --test.")
    if experiment.splits.test or experiment.fixed_teacher is None:
        return
    teacher = experiment.teacher
    if teacher.folder and is_saved(teacher.folder):
        raise InputError(
            f"{teacher.name} cannot be trained anew in each fold, and has probably seen the rows that would score it. "
            "Pass --test, or name a teacher to train: head, ngram or fine-tune:MODEL."
        )


def _rows_to_cross_validate(splits: Splits) -> list[Example]:
    # Whether a row gets a fold depends on neither the number of folds nor the seed.
    has_fold = folds(splits.train, splits.labels, count=2, seed=0) != NO_FOLD
    if not has_fold.any():
        raise InputError("Cross-validation needs a label with two different examples. Add some, or pass --test.")
    return list(compress(splits.train, has_fold))


def _trials(experiment: Experiment[ComparisonOptions], seed: int) -> Iterator[tuple[Trial, Ints]]:
    """Yield each trial of a seed, with the positions of its held-out rows among all the rows that are scored."""
    splits = experiment.splits
    if splits.test:
        yield Trial.of(experiment, splits.train, splits.test, seed), np.arange(len(splits.test))
        return
    row_folds = folds(splits.train, splits.labels, experiment.options.folds, seed)
    scored_row_folds = row_folds[row_folds != NO_FOLD]
    for fold in np.unique(scored_row_folds):
        train = list(compress(splits.train, row_folds != fold))
        held_out = list(compress(splits.train, row_folds == fold))
        yield Trial.of(experiment, train, held_out, seed), np.flatnonzero(scored_row_folds == fold)


def _run_trial(run_arm: RunArm, arm_names: list[str], scratch: Path) -> Iterator[tuple[str, TrialOutcome]]:
    """Yield each arm's outcome. It is also kept in `scratch`, from where an interrupted comparison takes it up."""
    for name in arm_names:
        path = scratch / f"{name}.json"
        if path.exists():
            outcome = TrialOutcome.model_validate_json(path.read_bytes())
        else:
            outcome = run_arm(name)
            with suppress(OSError):  # A read-only home folder only rules out resuming.
                scratch.mkdir(parents=True, exist_ok=True)
                write_whole(path, outcome.model_dump_json().encode())
        yield name, outcome


def paper_recipe_arms(trial: Trial, modes: list[str]) -> RunArm:
    """The arms of the recipes of `self-train`. They share one teacher."""
    get_teacher = cache(partial(trial.make_teacher_for_pool, modes[0]))
    return partial(_run_arm, trial, get_teacher)


def _run_arm(trial: Trial, get_teacher: Callable[[], Teacher], name: str) -> TrialOutcome:
    experiment = trial.experiment
    # A student of the teacher's own kind, trained on the examples alone, would be the teacher again.
    student_is_teacher = experiment.teacher.name == experiment.student.name
    if name == TEACHER or (name == GOLD and student_is_teacher):
        return TrialOutcome(predicted=trial.predict(get_teacher()).tolist())
    if name == GOLD:
        return TrialOutcome(predicted=trial.predict(trial.train_student(None)).tolist())

    model = get_teacher()
    for round_number in range(1, experiment.options.rounds + 1):
        selection = trial.select(model, mode=name, round_number=round_number)
        model = trial.train_student(selection)
    summary = selection.summary
    return TrialOutcome(predicted=trial.predict(model).tolist(), rows=summary.rows, notices=summary.notices())


def _selection_warnings(outcomes: dict[str, list[TrialOutcome]]) -> list[str]:
    """Each distinct warning, after the names of its arms. Of each arm, only the first trial that has any counts."""
    arms_by_notice = defaultdict(list)
    for name, arm_outcomes in outcomes.items():
        first_notices = next((outcome.notices for outcome in arm_outcomes if outcome.notices), [])
        for notice in dict.fromkeys(first_notices):
            arms_by_notice[notice].append(name)
    return [f"{', '.join(names)}: {notice}" for notice, names in arms_by_notice.items()]


def _cross_validation_warnings(experiment: Experiment[ComparisonOptions], scored_count: int) -> list[str]:
    warnings = []
    unscored_count = len(experiment.splits.train) - scored_count
    if unscored_count > 0:
        warnings.append(
            f"Never scored: {counted(unscored_count, 'example')} with no label, or with no other of its label."
        )
    if experiment.fixed_teacher is not None:
        warnings.append(
            f"{experiment.teacher.name} is the same in every fold. If it was trained on these examples, the scores "
            "are too high."
        )
    return warnings
