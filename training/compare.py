"""The same student on the examples alone, on random text and on each mode's selection."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from pydantic import BaseModel

from sentsift.arrays import Ints
from sentsift.errors import InputError, counted, listed, warn
from sentsift.files import StrPath, cache_folder, write_whole
from sentsift.progress import progress
from sentsift.selection.request import Example
from sentsift.selection.selector import Selector
from sentsift.selection.teachers.model_folder import is_saved
from sentsift.training.options import Comparing, Retrieving
from sentsift.training.pretraining.options import Adapting
from sentsift.training.selftrain.plan import Plan, Trial
from sentsift.training.students.metrics import arm_of, gain, truth_of
from sentsift.training.students.reports import GOLD, RANDOM, TEACHER, Comparison, Gain
from sentsift.training.students.splits import NO_FOLD, folds
from sentsift.training.students.verdict import judge


class _Outcome(BaseModel):
    """Of one arm in one trial."""

    predicted: list[int]
    rows: int = 0
    notices: list[str] = []


def compare(bank: Selector | StrPath, train: Any, *, test: Any = None, **options: Any) -> Comparison:
    """Find out whether rows of the bank make a better model than random text does. With no test set, cross-validate.

    The options are those of `sentsift compare`. The same call resumes an interrupted comparison.
    """
    if options.get("adapt"):
        from sentsift.training.pretraining.compare import compare_adapted

        return compare_adapted(bank, train, test, options)
    if others := sorted({*Adapting.model_fields, "domain", "curated"} & set(options)):
        raise InputError(f"These are for comparing adapted models: {listed(others)}. Name the model with --adapt.")
    plan = Plan(Comparing, bank, train, test, options)
    asked, splits = plan.asked, plan.splits
    if not asked.rounds:
        raise InputError("With --rounds 0 nothing is selected, so there is nothing to compare. Pass 1 or more.")
    if not splits.test and plan.given_teacher and is_saved(Path(plan.teacher)):
        raise InputError(
            f"{plan.teacher} cannot be trained anew in each fold, and has probably seen the rows that would score it. "
            "Pass --test, or name a teacher to train: head, ngram or fine-tune:MODEL."
        )
    names = [TEACHER, GOLD, RANDOM, *dict.fromkeys(asked.mode or get_args(Retrieving))]
    seeds, scored = list(range(asked.seed, asked.seed + asked.seeds)), splits.test or _scorable(plan)
    truth, work = truth_of(scored, splits.labels), cache_folder() / "comparisons" / plan.key
    fold_count = None if splits.test else min(asked.folds, len(scored))

    predicted = {name: np.empty((len(seeds), len(truth)), np.int64) for name in names}
    outcomes = defaultdict(list)
    with progress("Comparing", len(names) * len(seeds) * (fold_count or 1), " models") as advance:
        for run, seed in enumerate(seeds):
            for fold, (trial, rows) in enumerate(_trials(plan, seed)):
                for name, outcome in zip(names, _outcomes(trial, names, work / f"{seed}-{fold}"), strict=True):
                    predicted[name][run, rows] = outcome.predicted
                    outcomes[name].append(outcome)
                    advance(1)
    shutil.rmtree(work, ignore_errors=True)

    arms = [arm_of(name, min(one.rows for one in outcomes[name]), truth, predicted, RANDOM, GOLD) for name in names]
    firsts = {name: next(filter(None, (one.notices for one in outcomes[name])), []) for name in names}
    notices = {note: [name for name in names if note in firsts[name]] for notes in firsts.values() for note in notes}
    warnings = [*splits.warnings, *(f"{', '.join(where)}: {note}" for note, where in notices.items())]
    if not splits.test and (unscored := len(splits.train) - len(scored)):
        warnings.append(f"Never scored: {counted(unscored, 'example')} with no label, or with no other of its label.")
    if not splits.test and plan.given_teacher:
        warnings.append(
            f"{plan.teacher} is the same in every fold. If it was trained on these examples, the scores are too high."
        )
    warn(warnings)
    return Comparison(
        recipe=asked.recipe,
        teacher=plan.teacher,
        student=plan.student,
        gold=asked.gold,
        examples=len(plan.trial(splits.train, [], asked.seed).gold),
        test_rows=len(truth),
        warnings=warnings,
        seeds=seeds,
        folds=fold_count,
        arms=arms,
        **judge(arms, partial(_gain, truth, predicted), plan.teacher, plan.student)._asdict(),
    )


def _scorable(plan: Plan[Comparing]) -> list[Example]:
    splits = plan.splits
    scored = [splits.train[row] for row in np.flatnonzero(folds(splits.train, splits.labels, 2, 0) != NO_FOLD)]
    if not scored:
        raise InputError("Cross-validation needs a label with two different examples. Add some, or pass --test.")
    return scored


def _trials(plan: Plan[Comparing], seed: int) -> Iterator[tuple[Trial, Ints]]:
    """Each trial of a seed, and which of the scored rows it predicts."""
    train, test = plan.splits.train, plan.splits.test
    if test:
        yield plan.trial(train, test, seed), np.arange(len(test))
        return
    places = folds(train, plan.splits.labels, plan.asked.folds, seed)
    for fold in np.unique(places[places != NO_FOLD]):
        kept, held = ([train[row] for row in np.flatnonzero(rows)] for rows in (places != fold, places == fold))
        yield plan.trial(kept, held, seed), np.flatnonzero(places[places != NO_FOLD] == fold)


def _outcomes(trial: Trial, names: list[str], work: Path) -> Iterator[_Outcome]:
    """Each outcome is kept in `work` as it comes, for a run that is interrupted."""
    teacher = cache(trial.teacher)
    for name in names:
        path = work / f"{name}.json"
        if path.exists():
            yield _Outcome.model_validate_json(path.read_bytes())
            continue
        if name == TEACHER or (name == GOLD and trial.plan.teacher == trial.plan.student):
            outcome = _Outcome(predicted=trial.predict(teacher()).tolist())
        elif name == GOLD:
            outcome = _Outcome(predicted=trial.predict(trial.student(None)).tolist())
        else:
            model = teacher()
            for round_ in range(1, trial.plan.asked.rounds + 1):
                selection = trial.select(model, name, round_)
                model = trial.student(selection)
            summary = selection.summary
            outcome = _Outcome(predicted=trial.predict(model).tolist(), rows=summary.rows, notices=summary.notices())
        with suppress(OSError):  # a read-only home folder only rules out resuming
            work.mkdir(parents=True, exist_ok=True)
            write_whole(path, outcome.model_dump_json().encode())
        yield outcome


def _gain(truth: Ints, predicted: dict[str, Ints], name: str, baseline: str, tries: int = 1) -> Gain:
    return gain(truth, predicted[name], predicted[baseline], tries)
