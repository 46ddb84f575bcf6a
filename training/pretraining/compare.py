"""The paper's table for a user's task: the base model and each adapted one, fine-tuned over several seeds."""

import shutil
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from sentsift.arrays import Ints
from sentsift.errors import SentsiftWarning, warn
from sentsift.files import StrPath, cache_folder, write_whole
from sentsift.progress import announce
from sentsift.selection.selector import Selector
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.fine_tune import FineTuneSpec
from sentsift.selection.teachers.matching import MatchedTeacher
from sentsift.selection.training_data import TrainingData
from sentsift.training.pretraining.arms import RANDOM_ROWS, ArmInputs, choose_arms
from sentsift.training.pretraining.options import PretrainingKeywords
from sentsift.training.pretraining.pretrain import pretrain
from sentsift.training.pretraining.reports import PretrainingReport
from sentsift.training.pretraining.study import AdaptationStudy
from sentsift.training.students.arms import BASE, Arm
from sentsift.training.students.metrics import arm_of, paired_gains, truth_of
from sentsift.training.students.reports import Comparison
from sentsift.training.students.splits import sampled
from sentsift.training.students.verdict import judge_adapted


class _ArmProgress(BaseModel):
    """How far one arm has come. It is saved after each seed, so that an interrupted comparison can resume."""

    pretraining: PretrainingReport | None = None
    predicted: list[list[int]] = []
    """For each finished seed, the number of the label that was predicted for each test row."""


def compare_adapted(bank: Selector | StrPath, train: Any, test: Any, options: Mapping[str, Any]) -> Comparison:
    """What `compare` does when it is given the option `adapt`."""
    study = AdaptationStudy.read(bank, train, test, options)
    splits = study.splits
    arm_inputs, notes = choose_arms(study)
    work_folder = cache_folder() / "comparisons" / study.key()
    results: dict[str, _ArmProgress] = {
        name: _run_arm(study, name, inputs, work_folder) for name, inputs in arm_inputs.items()
    }
    results[BASE] = _run_arm(study, BASE, None, work_folder)
    shutil.rmtree(work_folder, ignore_errors=True)

    reports = {name: result.pretraining for name, result in results.items() if result.pretraining}
    all_warnings = list(splits.warnings)
    for name, report in reports.items():
        all_warnings += [f"{name}: {warning}" for warning in report.warnings]
    warn(all_warnings, depth=2)
    if study.adapting.with_test:
        notes.append("The test set's text was pretrained on, without its labels.")

    truth = truth_of(splits.test, splits.labels)
    predicted = {name: np.array(result.predicted) for name, result in results.items()}
    arms = _scored_arms(truth, predicted, reports)
    verdict = judge_adapted(arms, paired_gains(truth, predicted), study.model_name)
    return Comparison(
        recipe="pretraining",
        teacher="",
        student=study.model_name,
        gold=True,
        examples=len(sampled(splits.train, study.comparing.shots, study.comparing.seed)),
        test_rows=len(truth),
        warnings=all_warnings,
        seeds=study.seeds,
        folds=None,
        arms=arms,
        helped=verdict.helped,
        ship=verdict.ship,
        verdict=[*verdict.lines, *notes],
        saw_test=study.adapting.with_test,
    )


def _run_arm(study: AdaptationStudy, name: str, inputs: ArmInputs | None, work_folder: Path) -> _ArmProgress:
    """Pretrain once, with the first seed, and fine-tune with each seed. The base model has no `inputs`."""
    progress_path = work_folder / f"{name}.json"
    model_folder = work_folder / name
    arm = _ArmProgress()
    if progress_path.exists():
        arm = _ArmProgress.model_validate_json(progress_path.read_bytes())
    announce(f"Arm: {name}")
    if inputs and not arm.pretraining:
        arm.pretraining = _pretrain_arm(study, inputs, model_folder)

    model_name = str(model_folder) if inputs else study.model_name
    work_folder.mkdir(parents=True, exist_ok=True)
    remaining_seeds = study.seeds[len(arm.predicted) :]
    for seed in remaining_seeds:
        arm.predicted.append(_fine_tune_and_predict(study, model_name, seed))
        write_whole(progress_path, arm.model_dump_json().encode())
    shutil.rmtree(model_folder, ignore_errors=True)
    return arm


def _pretrain_arm(study: AdaptationStudy, inputs: ArmInputs, out: Path) -> PretrainingReport:
    adapting = study.adapting
    options = PretrainingKeywords(
        recipe=inputs.recipe,
        source=inputs.sources,
        neighbours=inputs.neighbours,
        objective=adapting.objective,
        seed=study.comparing.seed,
        device=study.comparing.device,
    )
    if adapting.pretrain_steps:
        options["max_steps"] = adapting.pretrain_steps
        options["layout"] = "lines"  # a block is longer than a line, so equal steps would not be equal work
    if adapting.pretrain_batch_size:
        options["batch_size"] = adapting.pretrain_batch_size
    if adapting.pretrain_learning_rate:
        options["learning_rate"] = adapting.pretrain_learning_rate

    test_texts = study.splits.test_texts
    excluded = study.excluded_texts if adapting.with_test else [*study.excluded_texts, *test_texts]
    with warnings.catch_warnings(action="ignore", category=SentsiftWarning):  # they are repeated with the arm's name
        return pretrain(
            inputs.files,
            study.model_name,
            out,
            bank=inputs.bank,
            domain=inputs.domain,
            eval=None if adapting.with_test else test_texts,
            with_test=test_texts if adapting.with_test else None,
            exclude=excluded or None,
            **options,
        )


def _fine_tune_and_predict(study: AdaptationStudy, model_name: str, seed: int) -> list[int]:
    """The number of the label that the fine-tuned model predicts for each test row."""
    splits = study.splits
    examples = sampled(splits.train, study.comparing.shots, seed)
    data = TrainingData.from_examples(examples, splits.labels)
    context = TeacherContext(data=data, seed=seed, device=study.comparing.device, tuning=study.tuning)
    classifier = MatchedTeacher.of(FineTuneSpec.of_model(model_name).make(context), splits.labels)
    probabilities = classifier.probabilities([row.text for row in splits.test])
    predicted: list[int] = probabilities.argmax(axis=1).tolist()
    return predicted


def _scored_arms(truth: Ints, predicted: dict[str, Ints], reports: dict[str, PretrainingReport]) -> list[Arm]:
    """The rows of the table, with the base model first. `predicted` holds a (seeds, test rows) array for each arm."""
    base = arm_of(BASE, 0, truth, predicted, RANDOM_ROWS, BASE)
    arms = [base]
    for name, report in reports.items():
        rows = sum(stage.rows for stage in report.stages)
        arm = arm_of(name, rows, truth, predicted, RANDOM_ROWS, BASE)
        # Unless the test text was trained on, every arm measured its loss on it, and under the same masks.
        if report.before and report.after and not report.saw_test:
            base.loss = report.before.loss
            arm.loss = report.after.loss
        arms.append(arm)
    return arms
