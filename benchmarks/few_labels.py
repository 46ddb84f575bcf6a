"""What `sentsift train` makes of a few labels, beside what a user would do without it.

All parts together take most of a day on two cores. Every model trains on a GPU if there is one. Each result is kept in
--work as soon as it is measured, so the script can be stopped and run again, and it goes through one sample of every
task before the next sample.

Several copies with one --work share the runs out among themselves. One for each core, with OMP_NUM_THREADS=1, is the
quickest way. --cost is the only part that is timed, so run it by itself. It keeps to the CPU.
"""

import json
import random
import shutil
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mean, stdev
from tempfile import TemporaryDirectory
from typing import NamedTuple

import few_label_peers as peers
import numpy as np
from data_folder import Rows, read_rows, shuffled, texts_of, write_rows
from filelock import FileLock, Timeout
from workbench import (
    MINILM,
    CommandRun,
    Workbench,
    header,
    holds_bank,
    measure_command,
    percent,
    percent_with_deviation,
    row,
)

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
    training_texts: list[str]
    bank: Path
    model: Path
    """Where the model of plain `train` is kept, for `--student static` to start from."""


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
    model = results_folder(bench) / f"model-{task}-{seed}"
    return Sample(task, seed, examples, test, texts_of(train), bank, model)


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


def run_train(
    sample: Sample, model: Path, *flags: object, names_only: bool = False, empty_cache: bool = False
) -> CommandRun:
    """Run the whole command in a new process."""
    with TemporaryDirectory() as scratch:
        given = Path(scratch, "given.jsonl")
        test = Path(scratch, "test.jsonl")
        write_rows(test, sample.test)
        if names_only:
            names = DESCRIPTIONS[sample.task]
            write_rows(given, [{"label": name, "description": text} for name, text in names.items()])
            flags = (*flags, "--label-names")
        else:
            write_rows(given, sample.examples)
        arguments = [sample.bank, *flags, given, "--test", test, "--seed", sample.seed, "--out", model]
        return measure_command("train", *arguments, variables={"SENTSIFT_CACHE": scratch} if empty_cache else {})


def figures_of_train(sample: Sample, model: Path, run: CommandRun) -> Figures:
    scores = {score["name"]: score["accuracy"] for score in run.summary["scores"]}
    return {
        # The command drops the few test rows that the examples also have. Here every method is scored on all of them.
        "accuracy": peers.accuracy_of(classifier_in(model), sample.test),
        "teacher": scores["teacher"],
        "examples alone": scores["examples alone"],
        "fell_back": run.summary["fell_back"],
        "onnx_agreement": peers.onnx_agreement(model, texts_of(sample.test)),
    }


def plain_train(sample: Sample) -> Figures:
    return figures_of_train(sample, sample.model, run_train(sample, sample.model))


def train_with(sample: Sample, *flags: object, names_only: bool = False) -> Figures:
    with TemporaryDirectory() as scratch:
        model = Path(scratch)
        return figures_of_train(sample, model, run_train(sample, model, *flags, names_only=names_only))


def random_rows(sample: Sample) -> Figures:
    return train_with(sample, "--mode", "random")


def own_texts(sample: Sample) -> Figures:
    """What a perfect selection would give: the bank holds the task's training texts, and nothing else."""
    with TemporaryDirectory() as scratch:
        bank = Path(scratch, "bank")
        sentsift.Bank.from_texts(sample.training_texts, bank, encoder=str(sample.bank))
        return train_with(sample._replace(bank=bank))


def static_student(sample: Sample) -> Figures:
    """`--student static` first makes the model of plain `train`. Naming that as the teacher saves making it twice."""
    if not (sample.model / "report.json").exists():
        run_train(sample, sample.model)
    return train_with(sample, "--student", "static", "--teacher", sample.model)


def classifier_in(folder: Path) -> peers.Classifier:
    return partial(labels_from, sentsift.load_teacher(folder, device="cpu"))


def labels_from(model: sentsift.Teacher, texts: list[str]) -> list[str]:
    return np.array(model.labels)[model.probabilities(texts).argmax(axis=1)].tolist()


def fine_tuned_minilm(sample: Sample) -> Figures:
    model = sentsift.load_teacher(f"fine-tune:{MINILM}", sample.examples, seed=sample.seed)
    return {"accuracy": peers.accuracy_of(partial(labels_from, model), sample.test)}


def logistic_minilm(sample: Sample) -> Figures:
    return {"accuracy": peers.accuracy_of(peers.logistic_regression(MINILM, sample.examples), sample.test)}


def nearest_name(sample: Sample) -> Figures:
    return {"accuracy": peers.accuracy_of(peers.nearest_name(MINILM, DESCRIPTIONS[sample.task]), sample.test)}


def setfit(model: str, sample: Sample) -> Figures:
    with TemporaryDirectory() as scratch:
        classify = peers.setfit(model, sample.examples, sample.seed, Path(scratch))
    return {"accuracy": peers.accuracy_of(classify, sample.test)}


class Part(NamedTuple):
    help: str
    tasks: list[str]
    methods: dict[str, Method]


LOGISTIC = {"MiniLM and logistic regression": logistic_minilm}
PARTS = {
    "gain": Part(
        "train, against MiniLM on the examples alone",
        TASKS,
        {**LOGISTIC, "MiniLM fine-tuned": fine_tuned_minilm, "`train`": plain_train},
    ),
    "random": Part("train on random rows", TASKS, {"`train --mode random`": random_rows}),
    "ceiling": Part("train on the task's own texts", TASKS, {"`train` on the task's own texts": own_texts}),
    "static": Part("the token table", TASKS, {"`train --student static`": static_student}),
    "setfit_minilm": Part("SetFit on MiniLM", TASKS, {"SetFit on MiniLM": partial(setfit, MINILM)}),
    "setfit_mpnet": Part("SetFit on paraphrase-mpnet", TASKS, {"SetFit on paraphrase-mpnet": partial(setfit, MPNET)}),
    "banking": Part("77 alike labels", ["banking77"], {**LOGISTIC, "`train`": plain_train}),
    "names": Part(
        "label names alone",
        list(DESCRIPTIONS),
        {
            "The nearest description, by MiniLM": nearest_name,
            "`train --label-names`": partial(train_with, names_only=True),
        },
    ),
}


def results_folder(bench: Workbench) -> Path:
    folder = bench.work / ("few-labels-tuning" if bench.args.tune else "few-labels")
    folder.mkdir(exist_ok=True)
    return folder


def result_path(bench: Workbench, method: str, task: str, seed: int) -> Path:
    name = "".join(filter(str.isalnum, method))
    return results_folder(bench) / f"{name}-{task}-{seed}.json"


def measure(bench: Workbench, parts: list[Part]) -> None:
    for seed in SEEDS[:1] if bench.args.one_sample else SEEDS:
        for part in parts:
            for task in part.tasks:
                sample = draw(bench, task, seed)
                for name, method in part.methods.items():
                    measure_once(result_path(bench, name, task, seed), partial(method, sample))


def measure_once(path: Path, run: Callable[[], Figures]) -> None:
    """Keep a run's figures in a file, unless they are there already, or another copy of the script is at it."""
    with suppress(Timeout), FileLock(path.with_suffix(".lock"), blocking=False):
        if not path.exists():
            path.write_text(json.dumps(run()))
            print(path.stem, path.read_text(), flush=True)


def measure_cost(bench: Workbench) -> None:
    """The time and memory of a first run with 40 examples, and the speed of each model on the same rows."""
    sample = draw(bench, "sst2", SEEDS[0])
    with TemporaryDirectory() as scratch:
        transformer, table = Path(scratch, "transformer"), Path(scratch, "table")
        run = run_train(sample, transformer, "--device", "cpu", empty_cache=True)
        print(f"`train` took {run.seconds / 60:.1f} minutes and {run.peak_bytes / 1e9:.1f} GB.")
        handing_down = "--student", "static", "--teacher", transformer, "--device", "cpu"
        run = run_train(sample, table, *handing_down, empty_cache=True)
        print(f"Handing it down to static took {run.seconds / 60:.1f} minutes and {run.peak_bytes / 1e9:.1f} GB.")
        # How long it was trained for makes no difference to its speed.
        barely_trained = peers.setfit(MPNET, sample.examples, sample.seed, Path(scratch), max_steps=1, device="cpu")
        classifiers = {
            "SetFit on paraphrase-mpnet": barely_trained,
            "`train`": classifier_in(transformer),
            "`train --student static`": classifier_in(table),
        }
        header("Model", "Rows a second")
        for name, classify in classifiers.items():
            row(name, f"{peers.rows_per_second(classify, texts_of(sample.test)):,.0f}")


def report(bench: Workbench, part: Part) -> None:
    header("Accuracy", "Mean", *part.tasks, "Samples")
    notes = []
    for name in part.methods:
        paths = [[result_path(bench, name, task, seed) for seed in SEEDS] for task in part.tasks]
        by_task = [[json.loads(path.read_text()) for path in task_paths if path.exists()] for task_paths in paths]
        if not all(by_task):
            continue
        row(name, *accuracy_cells(by_task, "accuracy"), min(map(len, by_task)))
        if "teacher" in by_task[0][0]:
            row("(its teacher)", *accuracy_cells(by_task, "teacher"), "")
            row("(its examples alone)", *accuracy_cells(by_task, "examples alone"), "")
            notes.append(describe_runs([figures for runs in by_task for figures in runs]))
    print("", *notes, sep="\n")


def accuracy_cells(by_task: list[list[Figures]], key: str) -> list[str]:
    values = [[figures[key] for figures in runs] for runs in by_task]
    cells = [percent_with_deviation(mean(runs), stdev(runs)) if len(runs) > 1 else percent(runs[0]) for runs in values]
    return [percent(mean(map(mean, values))), *cells]


def describe_runs(runs: list[Figures]) -> str:
    agreement = percent(min(figures["onnx_agreement"] for figures in runs))
    fallbacks = sum(figures["fell_back"] for figures in runs)
    return f"{fallbacks} of {len(runs)} runs fell back. ONNX alone gave the same label to at least {agreement}%."


def main() -> None:
    bench = Workbench(
        __doc__,
        **{name: f"only {part.help}" for name, part in PARTS.items()},
        cost="only time, memory and speed",
        one_sample="stop after the first sample",
        report="measure nothing, and print what has been measured",
        tune=f"score on {TUNING_ROWS} rows of the training set, and leave the test set alone",
    )
    warnings.simplefilter("ignore", sentsift.SentsiftWarning)
    chosen = bench.chosen_parts([*PARTS, "cost"])
    parts = [PARTS[name] for name in chosen if name in PARTS]
    if not bench.args.report:
        measure(bench, parts)
        if "cost" in chosen:
            measure_cost(bench)
    for part in parts:
        report(bench, part)


if __name__ == "__main__":
    main()
