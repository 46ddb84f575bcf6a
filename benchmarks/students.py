"""Whether a selection trains a better student than random text does: `sentsift.compare` on four tasks.

Distillation and the few-shot runs each take about an hour on two cores.
"""

import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from data_folder import Rows
from workbench import Workbench, header, percent, percent_with_deviation, row, timed

import sentsift
from sentsift.parallel import cores
from sentsift.training.students.arms import Arm, Gain

TASKS = ["sst2", "cr", "trec", "ag_news"]
TUNING_ROWS = 800


class Experiment(NamedTuple):
    title: str
    options: dict
    """Keyword arguments of `sentsift.compare`."""


SMALL_DISTILLATION = Experiment("3,000 rows", {"size": 3000, "gold": False})
LARGE_DISTILLATION = Experiment("30,000 rows", {"size": 30_000, "gold": False})
FEW_SHOT = Experiment("20 examples a label", {"recipe": "few-shot", "shots": 20})


class TaskSplit(NamedTuple):
    train: Rows
    test: Rows


class TaskResult(NamedTuple):
    """What one experiment gave on one task."""

    arms: dict[str, Arm]
    seconds: float


def chosen_experiments(bench: Workbench) -> list[Experiment]:
    if bench.args.few_shot:
        return [FEW_SHOT]
    if bench.args.small:
        return [SMALL_DISTILLATION]
    return [SMALL_DISTILLATION, LARGE_DISTILLATION]


def split_task(bench: Workbench, task: str) -> TaskSplit:
    train = bench.task(task)
    if bench.args.tune:
        return TaskSplit(train[TUNING_ROWS:], train[:TUNING_ROWS])
    return TaskSplit(train, bench.task(task, "test"))


def run_experiment(experiment: Experiment, bank: Path, split: TaskSplit) -> TaskResult:
    """This runs in a process of its own."""
    warnings.simplefilter("ignore", sentsift.SentsiftWarning)
    compare = partial(sentsift.compare, bank, split.train, test=split.test, mode="blend", **experiment.options)
    seconds, comparison = timed(compare)
    return TaskResult({arm.name: arm for arm in comparison.arms}, seconds)


def report_arm(name: str, arm_by_task: list[Arm]) -> None:
    accuracy = mean(arm.accuracy.mean for arm in arm_by_task)
    macro_f1 = mean(arm.macro_f1.mean for arm in arm_by_task)
    task_cells = [percent_with_deviation(arm.accuracy.mean, arm.accuracy.deviation) for arm in arm_by_task]
    row(name, percent(accuracy), percent(macro_f1), *task_cells)


def report_gain(name: str, gain_by_task: list[Gain]) -> None:
    mean_gain = mean(gain.mean for gain in gain_by_task)
    row(name, f"{100 * mean_gain:+.1f}", "", *gain_by_task)


def report_experiment(experiment: Experiment, results: list[TaskResult]) -> None:
    """Print one table. There is a result for each task."""
    header(experiment.title, "Accuracy", "Macro F1", *TASKS)
    for name in results[0].arms:
        report_arm(name, [result.arms[name] for result in results])
    blend_arms = [result.arms["blend"] for result in results]
    report_gain("blend over random", [arm.over_random for arm in blend_arms])
    report_gain("blend over gold only", [arm.over_gold for arm in blend_arms])
    print(f"\nA task took {mean(result.seconds for result in results):.0f} s.", flush=True)


def main() -> None:
    bench = Workbench(
        __doc__,
        few_shot="fine-tune MiniLM on 20 examples a label, in place of distilling",
        small="distil 3,000 rows only",
        tune=f"score on {TUNING_ROWS} rows of the training set, and leave the test set alone",
    )
    bank = bench.bank(1)
    splits = [split_task(bench, task) for task in TASKS]
    experiments = chosen_experiments(bench)
    with ProcessPoolExecutor(max(1, cores() // 2), get_context("spawn")) as pool:
        # Everything is submitted before any result is awaited, so that no process idles between experiments.
        pending = [pool.map(partial(run_experiment, experiment, bank), splits) for experiment in experiments]
        for experiment, results in zip(experiments, pending, strict=True):
            report_experiment(experiment, list(results))


if __name__ == "__main__":
    main()
