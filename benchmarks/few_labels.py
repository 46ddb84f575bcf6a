"""What `sentsift train` makes of a few labels, beside what a user would do without it.

All parts together take most of a day on two cores. Each result is kept in --work as soon as it is measured, so the
script can be stopped and run again, and it goes through one sample of every task before the next sample.
"""

import json
import random
import shutil
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

import few_label_peers as peers
import numpy as np
from data_folder import Rows, read_rows, shuffled, texts_of, write_rows
from workbench import MINILM, Workbench, header, holds_bank, measure_command, percent, percent_with_deviation, row

import sentsift

TASKS = ["sst2", "cr", "trec", "ag_news"]
SEEDS = [0, 1, 2]
SHOTS = {"banking77": 10}
USUAL_SHOTS = 20
SCORED_ROWS = 1000
"""Of a larger test set, a random sample. The teacher is too slow to be scored on all of AG News for every run."""
TUNING_ROWS = 800
MPNET = "sentence-transformers/paraphrase-mpnet-base-v2"

DESCRIPTIONS = {
    "sst2": {"positive": "A film review that praises the film", "negative": "A film review that criticises the film"},
    "ag_news": {
        "world": "International news about politics, war and governments",
        "sports": "News about sports, games and athletes",
        "business": "News about companies, markets and the economy",
        "sci/tech": "News about science, technology and computers",
    },
}

Figures = dict[str, float]
"""What one run measured. It always has an "accuracy"."""


class Sample(NamedTuple):
    task: str
    seed: int
    examples: Rows
    test: Rows
    bank: Path
    scratch: Path


Method = Callable[[Sample], Figures]


def draw(bench: Workbench, task: str, seed: int) -> Sample:
    if task == "banking77":
        train, test = (
            shuffled(read_rows(bench.data / f"intents/{task}/{part}.jsonl.zst")) for part in ("train", "test")
        )
    else:
        train = bench.task(task)
        test = bench.task(task, "test")[:SCORED_ROWS]
    if bench.args.tune:
        train, test = train[TUNING_ROWS:], train[:TUNING_ROWS]
    examples = []
    chance = random.Random(seed)
    for label in sorted({example["label"] for example in train}):
        with_label = [example for example in train if example["label"] == label]
        examples += chance.sample(with_label, SHOTS.get(task, USUAL_SHOTS))
    bank = bank_with(bench, texts_of(train)) if task == "banking77" else bench.bank(1)
    return Sample(task, seed, examples, test, bank, bench.work / "few-labels-scratch")


def bank_with(bench: Workbench, texts: list[str]) -> Path:
    """The million sentences and these texts. A selection leaves out the examples and the test set by itself."""
    folder = bench.work / ("bank-banking77-tuning" if bench.args.tune else "bank-banking77")
    if not holds_bank(folder):
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        shutil.copytree(bench.bank(1), unfinished)
        sentsift.Bank.from_texts(texts, unfinished, name="banking77", append=True)
        unfinished.rename(folder)
    return folder


def train(sample: Sample, *flags: object, names_only: bool = False, empty_cache: bool = False) -> Figures:
    """Run the whole command in a new process."""
    shutil.rmtree(sample.scratch, ignore_errors=True)
    sample.scratch.mkdir()
    given = sample.scratch / "given.jsonl"
    test = sample.scratch / "test.jsonl"
    model = sample.scratch / "model"
    write_rows(test, sample.test)
    if names_only:
        write_rows(given, [{"label": name, "description": text} for name, text in DESCRIPTIONS[sample.task].items()])
        flags = (*flags, "--label-names")
    else:
        write_rows(given, sample.examples)
    variables = {"SENTSIFT_CACHE": str(sample.scratch / "cache")} if empty_cache else {}
    arguments = [sample.bank, *flags, given, "--test", test, "--seed", sample.seed, "--out", model]
    run = measure_command("train", *arguments, variables=variables)

    scores = {score["name"]: score for score in run.summary["scores"]}
    # The command drops the few test rows that the examples also have. Here every method is scored on all of them.
    figures = peers.figures_of(partial(labels_from, sentsift.load_teacher(model, device="cpu")), sample.test)
    figures |= {name: scores[name]["accuracy"] for name in ("teacher", "examples alone")}
    figures |= {"seconds": run.seconds, "peak_bytes": run.peak_bytes, "fell_back": run.summary["fell_back"]}
    figures["onnx_agreement"] = peers.onnx_agreement(model, texts_of(sample.test))
    return figures


def labels_from(model: sentsift.Teacher, texts: list[str]) -> list[str]:
    return np.array(model.labels)[model.probabilities(texts).argmax(axis=1)].tolist()


def fine_tuned_minilm(sample: Sample) -> Figures:
    model = sentsift.load_teacher(f"fine-tune:{MINILM}", sample.examples, seed=sample.seed)
    return peers.figures_of(partial(labels_from, model), sample.test)


def logistic_minilm(sample: Sample) -> Figures:
    return peers.figures_of(peers.logistic_regression(MINILM, sample.examples), sample.test)


def nearest_name(sample: Sample) -> Figures:
    return peers.figures_of(peers.nearest_name(MINILM, DESCRIPTIONS[sample.task]), sample.test)


def setfit(model: str, sample: Sample) -> Figures:
    return peers.figures_of(peers.setfit(model, sample.examples, sample.seed, sample.scratch), sample.test)


class Part(NamedTuple):
    help: str
    tasks: list[str]
    methods: dict[str, Method]


LOGISTIC = {"MiniLM and logistic regression": logistic_minilm}
PARTS = {
    "gain": Part(
        "train, against MiniLM on the examples alone",
        TASKS,
        {**LOGISTIC, "MiniLM fine-tuned": fine_tuned_minilm, "`train`": partial(train, empty_cache=True)},
    ),
    "random": Part(
        "train on random rows", TASKS, {"`train --mode random`": lambda sample: train(sample, "--mode", "random")}
    ),
    "static": Part(
        "the token table", TASKS, {"`train --student static`": lambda sample: train(sample, "--student", "static")}
    ),
    "setfit": Part(
        "SetFit on two models",
        TASKS,
        {"SetFit on MiniLM": partial(setfit, MINILM), "SetFit on paraphrase-mpnet": partial(setfit, MPNET)},
    ),
    "banking": Part("77 alike labels", ["banking77"], {**LOGISTIC, "`train`": train}),
    "names": Part(
        "label names alone",
        list(DESCRIPTIONS),
        {"The nearest description, by MiniLM": nearest_name, "`train --label-names`": partial(train, names_only=True)},
    ),
}


def result_path(bench: Workbench, method: str, task: str, seed: int) -> Path:
    name = "".join(filter(str.isalnum, method))
    return bench.work / ("few-labels-tuning" if bench.args.tune else "few-labels") / f"{name}-{task}-{seed}.json"


def measure(bench: Workbench, parts: list[Part]) -> None:
    for seed in SEEDS[:1] if bench.args.one_sample else SEEDS:
        for part in parts:
            for task in part.tasks:
                sample = draw(bench, task, seed)
                for name, method in part.methods.items():
                    path = result_path(bench, name, task, seed)
                    if not path.exists():
                        figures = method(sample)
                        path.parent.mkdir(exist_ok=True)
                        path.write_text(json.dumps(figures))
                        print(f"{name}, {task}, sample {seed}: {figures}", flush=True)


def report(bench: Workbench, part: Part) -> None:
    header("Accuracy", "Mean", *part.tasks, "Samples", "Rows a second")
    costs = []
    for name in part.methods:
        paths = [[result_path(bench, name, task, seed) for seed in SEEDS] for task in part.tasks]
        by_task = [[json.loads(path.read_text()) for path in task_paths if path.exists()] for task_paths in paths]
        if not all(by_task):
            continue
        speed = mean(figures["rows_per_second"] for runs in by_task for figures in runs)
        row(name, *accuracy_cells(by_task, "accuracy"), min(map(len, by_task)), f"{speed:,.0f}")
        if "teacher" in by_task[0][0]:
            row("(its teacher)", *accuracy_cells(by_task, "teacher"), "", "")
            row("(its examples alone)", *accuracy_cells(by_task, "examples alone"), "", "")
            costs += [describe_costs(task, runs) for task, runs in zip(part.tasks, by_task, strict=True)]
    print("", *costs, sep="\n")


def accuracy_cells(by_task: list[list[Figures]], key: str) -> list[str]:
    values = [[figures[key] for figures in runs] for runs in by_task]
    cells = [percent_with_deviation(mean(runs), stdev(runs)) if len(runs) > 1 else percent(runs[0]) for runs in values]
    return [percent(mean(map(mean, values))), *cells]


def describe_costs(task: str, runs: list[Figures]) -> str:
    minutes = max(figures["seconds"] for figures in runs) / 60
    gigabytes = max(figures["peak_bytes"] for figures in runs) / 1e9
    agreement = min(figures["onnx_agreement"] for figures in runs)
    fallbacks = sum(figures["fell_back"] for figures in runs)
    return (
        f"{task}: at most {minutes:.1f} minutes and {gigabytes:.1f} GB, {fallbacks} of {len(runs)} runs fell back, "
        f"and ONNX alone gave the same label to at least {percent(agreement)}%."
    )


def main() -> None:
    bench = Workbench(
        __doc__,
        **{name: f"only {part.help}" for name, part in PARTS.items()},
        one_sample="stop after the first sample",
        report="measure nothing, and print what has been measured",
        tune=f"score on {TUNING_ROWS} rows of the training set, and leave the test set alone",
    )
    warnings.simplefilter("ignore", sentsift.SentsiftWarning)
    parts = [PARTS[name] for name in bench.chosen_parts(PARTS)]
    if not bench.args.report:
        measure(bench, parts)
    for part in parts:
        report(bench, part)


if __name__ == "__main__":
    main()
