"""The paper's table for a user's task: the base model and each adapted one, fine-tuned over several seeds."""

import json
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from pydantic import BaseModel

from sentsift.corpus.options import ExampleOptions
from sentsift.errors import InputError, SentsiftWarning, listed, warn
from sentsift.files import StrPath, cache_folder, short_names, write_whole
from sentsift.progress import announce
from sentsift.selection.bank import Bank
from sentsift.selection.inputs import read_texts
from sentsift.selection.labelled import Labelled
from sentsift.selection.report.overlap import MAX_CORPORA, overlap
from sentsift.selection.selector import Selector
from sentsift.selection.teachers.protocol import MatchedTeacher
from sentsift.selection.teachers.specs import Trainer, stamp
from sentsift.training.options import FINE_TUNE, Comparing, FineTuning
from sentsift.training.pretraining.options import UNRELATED, Adapting
from sentsift.training.pretraining.pretrain import is_first_rank, pretrain
from sentsift.training.pretraining.reports import PretrainingReport
from sentsift.training.students.metrics import arm_of, gain, truth_of
from sentsift.training.students.reports import BASE, Comparison
from sentsift.training.students.splits import Splits, sampled
from sentsift.training.students.verdict import judge_adapted
from sentsift.version import VERSION

ARMS = "tapt", "rand-tapt", "knn-tapt", "curated-tapt", "dapt", "dapt-tapt", UNRELATED
_SHARED = {"seeds", "seed", "shots", "device"}
"""The options of a comparison of students that apply here too."""


class _Outcome(BaseModel):
    """Of one arm, as far as it has come."""

    pretraining: PretrainingReport | None = None
    predicted: list[list[int]] = []


@dataclass(frozen=True)
class _Study:
    bank: Selector
    splits: Splits
    texts: list[str]
    """Of the training set, with or without labels."""
    adapting: Adapting
    asked: Comparing
    tuning: FineTuning
    given: dict[str, list[str]]
    """The texts to exclude, of the domain, and of the curated pool."""
    source: tuple[str, ...]


def compare_adapted(bank: Selector | StrPath, train: Any, test: Any, options: dict[str, Any]) -> Comparison:
    study = _study(bank, train, test, options)
    model, asked, splits = str(study.adapting.adapt), study.asked, study.splits
    recipes, notes = _recipes(study)
    rows = [[(row.text, row.label) for row in part] for part in (splits.train, splits.test)]
    settings = [one.model_dump(exclude={"device"}) for one in (study.adapting, asked, study.tuning)]
    identity = [VERSION, study.bank._identity(), stamp(model), rows, study.given, study.source, settings]
    work = cache_folder() / "comparisons" / xxhash.xxh3_128_hexdigest(json.dumps(identity).encode())
    seeds = list(range(asked.seed, asked.seed + asked.seeds))
    outcomes = {name: _outcome(study, name, recipes.get(name), seeds, work) for name in [*recipes, BASE]}
    shutil.rmtree(work, ignore_errors=True)

    truth, predicted = truth_of(splits.test, splits.labels), {n: np.array(o.predicted) for n, o in outcomes.items()}
    reports = {name: one.pretraining for name, one in outcomes.items() if one.pretraining}
    arms = [arm_of(BASE, 0, truth, predicted, "rand-tapt", BASE)]
    for name, report in reports.items():
        arms.append(arm_of(name, sum(stage.rows for stage in report.stages), truth, predicted, "rand-tapt", BASE))
        if report.before and report.after and not report.saw_test:
            arms[0].loss, arms[-1].loss = report.before.loss, report.after.loss
    found = [*splits.warnings, *(f"{name}: {note}" for name, one in reports.items() for note in one.warnings)]
    warn(found, depth=2)
    notes += ["The test set's text was pretrained on, without its labels."] * study.adapting.with_test
    helped, ship, verdict = judge_adapted(
        arms, lambda one, other, tries: gain(truth, predicted[one], predicted[other], tries), model
    )
    return Comparison(
        recipe="pretraining",
        teacher="",
        student=model,
        gold=True,
        examples=len(sampled(splits.train, asked.shots, asked.seed)),
        test_rows=len(truth),
        warnings=found,
        seeds=seeds,
        folds=None,
        arms=arms,
        helped=helped,
        ship=ship,
        verdict=[*verdict, *notes],
        saw_test=study.adapting.with_test,
    )


def _study(bank: Selector | StrPath, train: Any, test: Any, options: dict[str, Any]) -> _Study:
    reading, tuning = ExampleOptions.taken_from(options), FineTuning.taken_from(options)
    adapting = Adapting.taken_from(options)
    files, source = (
        {name: options.pop(name, None) for name in ("exclude", "domain", "curated")},
        options.pop("source", ()),
    )
    if others := set(options) - _SHARED:
        raise InputError(f"With --adapt there are no teachers and students, so leave out: {listed(sorted(others))}.")
    if test is None:
        raise InputError("Each fold would have to be pretrained anew, so --adapt does not cross-validate. Pass --test.")
    if not is_first_rank():
        raise InputError("compare runs in one process. Start it without torchrun, or pretrain each arm by itself.")
    asked = Comparing(**options)
    Trainer(tuning, asked.device).check(f"{FINE_TUNE}:{adapting.adapt}")
    splits = Splits.read(train, test, reading)
    given = {name: read_texts(one, reading, "use") for name, one in files.items()}
    selector = bank if isinstance(bank, Selector) else Bank.open(bank)
    texts = [row.text for row in splits.train]
    return _Study(
        selector, splits, texts, adapting, asked, tuning, given, (source,) if isinstance(source, str) else tuple(source)
    )


def _recipes(study: _Study) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """Each arm's arguments for `pretrain`, and which sources they took."""
    bank, given, notes = study.bank, study.given, []
    sources = list(dict.fromkeys(source.name for source in bank.info().sources if source.rows))
    possible = {"curated-tapt": bool(given["curated"]), UNRELATED: 1 < len(sources) < MAX_CORPORA}
    names = [
        name for name in ARMS if name in study.adapting.arm or (not study.adapting.arm and possible.get(name, True))
    ]
    if "curated-tapt" in names and not given["curated"]:
        raise InputError("curated-tapt needs more unlabelled text from the task's source. Pass --curated FILE.")
    if UNRELATED in names and not possible[UNRELATED]:
        raise InputError(f"The unrelated control takes a bank of 2 to {MAX_CORPORA - 1} sources. Leave out that --arm.")
    domain: dict[str, Any] = {"domain": given["domain"]} if given["domain"] else {"bank": bank, "source": study.source}
    unrelated: list[str] = []
    guesses = {"dapt", "dapt-tapt"} & set(names) and not (given["domain"] or study.source) and possible[UNRELATED]
    if guesses or UNRELATED in names:
        with warnings.catch_warnings(action="ignore", category=SentsiftWarning):
            order = np.argsort(overlap(study.texts, bank).shares[0][1:], kind="stable")
        if guesses:
            domain["source"] = sources[order[-1]]
            notes.append(
                f"The domain was {short_names(sources)[order[-1]]}, the source that shares most words with the task."
            )
        unrelated = [sources[order[0]]]
        notes += [f"The unrelated source was {short_names(sources)[order[0]]}."] * (UNRELATED in names)
    retrieved = {"bank": bank, "source": study.source, "neighbours": study.adapting.neighbours}
    recipes: dict[str, dict[str, Any]] = {
        "tapt": {},
        "rand-tapt": retrieved,
        "knn-tapt": retrieved,
        "curated-tapt": {"files": [*study.texts, *given["curated"]]},
        "dapt": domain,
        "dapt-tapt": domain,
        UNRELATED: {"recipe": "dapt", "bank": bank, "source": unrelated},
    }
    return {name: {"files": study.texts, "recipe": name, **recipes[name]} for name in names}, notes


def _outcome(study: _Study, name: str, recipe: dict[str, Any] | None, seeds: list[int], work: Path) -> _Outcome:
    """Each step is kept in `work`, for a run that is interrupted. A model is pretrained once, with the first seed."""
    path, splits, asked = work / f"{name}.json", study.splits, study.asked
    outcome = _Outcome.model_validate_json(path.read_bytes()) if path.exists() else _Outcome()
    announce(f"Arm: {name}")
    if recipe and not outcome.pretraining:
        outcome.pretraining = _pretrained(study, recipe, work / name)
    model = f"{FINE_TUNE}:{work / name if recipe else study.adapting.adapt}"
    work.mkdir(parents=True, exist_ok=True)
    for seed in seeds[len(outcome.predicted) :]:
        gold = Labelled.from_examples(sampled(splits.train, asked.shots, seed), splits.labels)
        tuned = MatchedTeacher.of(Trainer(study.tuning, asked.device).fit(model, gold, seed), splits.labels)
        outcome.predicted.append(tuned.probabilities([row.text for row in splits.test]).argmax(axis=1).tolist())
        write_whole(path, outcome.model_dump_json().encode())
    shutil.rmtree(work / name, ignore_errors=True)
    return outcome


def _pretrained(study: _Study, recipe: dict[str, Any], out: Path) -> PretrainingReport:
    adapting, tests = study.adapting, study.splits.test_texts
    shared = {
        "objective": adapting.objective,
        "max_steps": adapting.pretrain_steps,
        "batch_size": adapting.pretrain_batch_size,
        "learning_rate": adapting.pretrain_learning_rate,
        "layout": "lines" if adapting.pretrain_steps else None,  # so that equal steps are about equal work
        "seed": study.asked.seed,
        "device": study.asked.device,
        **({"with_test": tests} if adapting.with_test else {"eval": tests}),
    }
    excluded = [*study.given["exclude"], *tests * (not adapting.with_test)]
    with warnings.catch_warnings(action="ignore", category=SentsiftWarning):
        chosen: dict[str, Any] = {name: value for name, value in (shared | recipe).items() if value is not None}
        return pretrain(model=str(adapting.adapt), out=out, exclude=excluded or None, **chosen)
