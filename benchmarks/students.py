"""Whether a selection trains a better student than random text does: `sentsift.compare` on four tasks.

Distillation and the few-shot runs each take about an hour on two cores.
"""

import multiprocessing
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from statistics import mean

from workbench import Workbench, header, row

import sentsift
from sentsift.parallel import cores

TASKS = ["sst2", "cr", "trec", "ag_news"]
DISTILLATION = {"3,000 rows": {"size": 3000, "gold": False}, "30,000 rows": {"size": 30_000, "gold": False}}
FEW_SHOT = {"20 examples a label": {"recipe": "few-shot", "shots": 20}}


def compared(bank, train, test, options):
    warnings.simplefilter("ignore", sentsift.SentsiftWarning)
    started = time.perf_counter()
    comparison = sentsift.compare(bank, train, test=test, mode="blend", **options)
    return {arm.name: arm for arm in comparison.arms}, time.perf_counter() - started


def report(title, results):
    arms, seconds = zip(*results, strict=True)
    header(title, "Accuracy", "Macro F1", *TASKS)
    for name in arms[0]:
        each = [task[name] for task in arms]
        means = (f"{100 * mean(getattr(arm, score).mean for arm in each):.1f}" for score in ("accuracy", "macro_f1"))
        row(name, *means, *(f"{100 * arm.accuracy.mean:.1f} ± {100 * arm.accuracy.deviation:.1f}" for arm in each))
    for name, gain in ("random", "over_random"), ("gold only", "over_gold"):
        gains = [getattr(task["blend"], gain) for task in arms]
        row(f"blend over {name}", f"{100 * mean(one.mean for one in gains):+.1f}", "", *gains)
    print(f"\nA task took {mean(seconds):.0f} s.", flush=True)


def main():
    bench = Workbench(
        __doc__,
        few_shot="fine-tune MiniLM on 20 examples a label, in place of distilling",
        small="distil 3,000 rows only",
        tune="score on 800 rows of the training set, and leave the test set alone",
    )
    bank, splits = bench.bank(1), [(bench.task(task), bench.task(task, "test")) for task in TASKS]
    if bench.args.tune:
        splits = [(train[800:], train[:800]) for train, _ in splits]
    experiments = list((FEW_SHOT if bench.args.few_shot else DISTILLATION).items())[: 1 if bench.args.small else 2]
    with ProcessPoolExecutor(max(1, cores() // 2), multiprocessing.get_context("spawn")) as pool:
        runs = {
            title: [pool.submit(compared, bank, *split, options) for split in splits] for title, options in experiments
        }
        for title, futures in runs.items():
            report(title, [future.result() for future in futures])


if __name__ == "__main__":
    main()
