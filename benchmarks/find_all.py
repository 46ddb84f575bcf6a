"""Labelling projects on the million sentences and Banking77's training texts, whose labels give the answers.

The settings were chosen on the intents that are not reported here. `--peer` and `--round-time` need
`pip install small-text`, and `--label-studio` needs `pip install label-studio-sdk`.
"""

import json
import random
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from data_folder import Rows, read_rows, shuffled, texts_of
from workbench import MINILM, Workbench, header, holds_bank, row, run_parts

import sentsift

SEEDS = [0, 1, 2]
REPORTED_INTENTS = 20
BATCH = 20
SELECTION_SIZES = [3000, 10_000, 20_000]
SOURCE = "banking77"


@cache
def banking_rows(bench: Workbench, part: str = "train") -> Rows:
    rows = shuffled(read_rows(bench.data / f"intents/banking77/{part}.jsonl.zst"))
    return [{"text": row["text"].strip(), "label": row["label"]} for row in rows]


@cache
def banking_bank(bench: Workbench, millions: int = 1) -> sentsift.Bank:
    folder = bench.work / ("bank-banking77" if millions == 1 else f"bank-banking77-{millions}m")
    if not holds_bank(folder):
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        shutil.copytree(bench.bank(millions), unfinished)
        sentsift.Bank.from_texts(texts_of(banking_rows(bench)), unfinished, name=SOURCE, append=True)
        unfinished.rename(folder)
    return sentsift.Bank.open(folder)


@cache
def labels_by_id(bench: Workbench, millions: int = 1) -> dict[int, str]:
    """Of the bank's rows that are Banking77's. They come last."""
    store = banking_bank(bench, millions).backend.store
    labels = {row["text"]: row["label"] for row in banking_rows(bench)}
    ids = np.arange(store.sources[-1].first_id, store.rows)
    return {row_id: labels[text] for row_id, text in zip(ids.tolist(), store.texts(ids), strict=True)}


def reported_intents(bench: Workbench) -> list[str]:
    intents = sorted(set(labels_by_id(bench).values()))
    return random.Random(0).sample(intents, len(intents))[:REPORTED_INTENTS]


def examples_of(bench: Workbench, intent: str, count: int, seed: int) -> list[str]:
    return random.Random(seed).sample([row["text"] for row in banking_rows(bench) if row["label"] == intent], count)


def ids_of(bench: Workbench, intent: str, millions: int = 1) -> set[int]:
    return {row_id for row_id, label in labels_by_id(bench, millions).items() if label == intent}


@contextmanager
def new_project(bank: sentsift.Bank, examples: list, seed: int) -> Iterator[sentsift.Labelling]:
    with TemporaryDirectory() as folder:
        yield sentsift.Labelling.start(bank, examples, folder, seed=seed)


def answer_rounds(project: sentsift.Labelling, truth: dict[int, str], answers: int) -> list[float]:
    """Returns the seconds of each round."""
    seconds = []
    for _ in range(answers // BATCH):
        started = time.perf_counter()
        project.add({row["id"]: truth.get(row["id"], "other") for row in project.next(BATCH)})
        seconds.append(time.perf_counter() - started)
    return seconds


def f1_of(found: set[int], truth: set[int]) -> float:
    return 2 * len(found & truth) / (len(found) + len(truth))


def found_ids(table: pa.Table) -> set[int]:
    return set(table["id"].to_pylist())


def one_intent(bench: Workbench) -> None:
    """From 5 examples: the export after 100 answers, and the status after 200."""
    columns = ["F1 at 100", "Count in its interval", "Median high over low", "Precision in its", "Recall in its"]
    header("Seed", *columns, "F1 at 200", "Said to have levelled")
    for seed in SEEDS:
        runs = [run_one_intent(bench, intent, seed) for intent in reported_intents(bench)]
        f1, holds, ratio, holds_precision, holds_recall, later_f1, levelled = zip(*runs, strict=True)
        counts = [f"{sum(values)} of {len(runs)}" for values in (holds, holds_precision, holds_recall, levelled)]
        row(
            str(seed),
            f"{mean(f1):.3f}",
            counts[0],
            f"{median(ratio):.2f}",
            *counts[1:3],
            f"{mean(later_f1):.3f}",
            counts[3],
        )


def run_one_intent(bench: Workbench, intent: str, seed: int) -> tuple[float, ...]:
    truth = ids_of(bench, intent)
    with new_project(banking_bank(bench), examples_of(bench, intent, 5, seed), seed) as project:
        answer_rounds(project, dict.fromkeys(truth, "match"), 100)
        early = found_ids(project.found())
        answer_rounds(project, dict.fromkeys(truth, "match"), 100)
        found = found_ids(project.found())
        status = project.status()
    total, precision, recall = (getattr(status.labels["match"], name) for name in ("total", "precision", "recall"))
    right = len(found & truth)
    return (
        f1_of(early, truth),
        total.low <= len(truth) <= total.high,
        total.high / total.low,
        precision.low <= round(right / len(found), 3) <= precision.high,
        recall.low <= round(right / len(truth), 3) <= recall.high,
        f1_of(found, truth),
        status.has_levelled,
    )


def all_intents(bench: Workbench) -> None:
    """From 2 examples of each and 300 answers: the test accuracy of logistic regression on MiniLM's vectors."""
    from sklearn.linear_model import LogisticRegression

    encoder = sentsift.load_encoder(MINILM)
    test = banking_rows(bench, "test")
    test_vectors = encoder.encode(texts_of(test))

    def accuracy_of(rows: Rows) -> float:
        rows = [row for row in rows if row["label"] != "other"]
        model = LogisticRegression(C=100, max_iter=2000, class_weight="balanced")
        model.fit(encoder.encode(texts_of(rows)), [row["label"] for row in rows])
        return 100 * model.score(test_vectors, [row["label"] for row in test])

    bank = banking_bank(bench)
    truth = labels_by_id(bench)
    header(
        "Seed",
        "The examples alone",
        *(f"Random rows of {size:,}" for size in SELECTION_SIZES),
        "A project",
        "Counts in their intervals",
    )
    for seed in SEEDS:
        intents = sorted(set(truth.values()))
        examples = [{"text": text, "label": name} for name in intents for text in examples_of(bench, name, 2, seed)]
        accuracies = [accuracy_of(examples)]
        for size in SELECTION_SIZES:
            drawn = random.Random(seed).sample(bank.select(examples, size).table.to_pylist(), 300)
            answers = [{"text": row["text"], "label": truth.get(row["id"], "other")} for row in drawn]
            accuracies.append(accuracy_of(examples + answers))
        with new_project(bank, examples, seed) as project:
            answer_rounds(project, truth, 300)
            accuracies.append(accuracy_of(project.training_rows()))
            totals = {name: label.total for name, label in project.status().labels.items()}
        holding = sum(total.low <= len(ids_of(bench, name)) <= total.high for name, total in totals.items())
        row(str(seed), *(f"{accuracy:.1f}" for accuracy in accuracies), f"{holding} of {len(totals)}")


def run_sentsift(bench: Workbench, intent: str, seed: int, millions: int = 1) -> tuple[float, list[float]]:
    """The F1 after 100 answers, and the seconds of each round."""
    truth = ids_of(bench, intent, millions)
    with new_project(banking_bank(bench, millions), examples_of(bench, intent, 5, seed), seed) as project:
        seconds = answer_rounds(project, dict.fromkeys(truth, "match"), 100)
        return f1_of(found_ids(project.found()), truth), seconds


class SmallText:
    """The same with small-text on the million. It also gets 200 random rows, with their labels."""

    def __init__(self, bench: Workbench) -> None:
        from small_text_loop import LEARNERS, pools_of

        store = banking_bank(bench).backend.store
        texts = store.texts(np.arange(store.rows))
        self._bench = bench
        self._id_of_text = {text: row_id for row_id, text in enumerate(texts)}
        self._pools = pools_of(texts, store.encoder)
        self.settings = list(product(self._pools, LEARNERS))

    def run(self, setting: tuple[str, str], intent: str, seed: int) -> tuple[float, list[float]]:
        from small_text_loop import run_small_text

        features, learner = setting
        texts = examples_of(self._bench, intent, 5, seed)
        examples = [self._id_of_text[text] for text in texts if text in self._id_of_text]
        truth = ids_of(self._bench, intent)
        found, seconds = run_small_text(self._pools[features], learner, examples, truth, BATCH, 100)
        return f1_of(found, truth), seconds


def peer(bench: Workbench) -> None:
    """The F1 of small-text, with the setting that is best on intents that are not reported."""
    small_text = SmallText(bench)
    reported = reported_intents(bench)
    others = sorted(set(labels_by_id(bench).values()) - set(reported))[:: len(reported) // 2]
    header("small-text's setting", "F1 on other intents")
    trials = {}
    for setting in small_text.settings:
        trials[setting] = mean(small_text.run(setting, intent, 0)[0] for intent in others)
        row(", ".join(setting), f"{trials[setting]:.3f}")

    header("F1 after 100 answers", *(f"Seed {seed}" for seed in SEEDS))
    runs = {
        "sentsift": partial(run_sentsift, bench),
        "small-text": partial(small_text.run, max(trials, key=trials.get)),
    }
    for name, run in runs.items():
        row(name, *(f"{mean(run(intent, seed)[0] for intent in reported):.3f}" for seed in SEEDS))


def round_time(bench: Workbench) -> None:
    """The median of choosing 20 rows and taking their answers, with the bank open."""
    small_text = SmallText(bench)
    runs = {f"sentsift, {millions} million": partial(run_sentsift, bench, millions=millions) for millions in (1, 10)}
    runs |= {f"small-text, {', '.join(setting)}": partial(small_text.run, setting) for setting in small_text.settings}
    header("", "Seconds a round")
    for name, run in runs.items():
        seconds = [each for intent in reported_intents(bench)[:3] for each in run(intent, 0)[1]]
        row(name, f"{median(seconds):.2f}")


def label_studio(bench: Workbench) -> None:
    """A batch of all 77 intents goes through the validators of Label Studio's SDK."""
    from label_studio_sdk.label_interface import LabelInterface

    with new_project(banking_bank(bench), banking_rows(bench)[:1000], 0) as project, TemporaryDirectory() as folder:
        project.next(100, out=Path(folder, "batch.json"))
        interface = LabelInterface(Path(folder, "batch.xml").read_text())
        tasks = json.loads(Path(folder, "batch.json").read_bytes())
    interface.validate()
    # The SDK's `validate_task` raises a TypeError of its own on any task with predictions, so those go in separately.
    valid = [
        interface.validate_task({"data": task["data"]}) and interface.validate_prediction(*task["predictions"])
        for task in tasks
    ]
    (spoilt,) = tasks[0]["predictions"]
    spoilt["result"][0]["value"]["choices"] = ["no such label"]
    verdict = "passes too" if interface.validate_prediction(spoilt) else "is refused"
    print(f"\nThe configuration is valid, and so are {sum(valid)} of {len(tasks)} tasks. A spoilt one {verdict}.")


if __name__ == "__main__":
    run_parts(__doc__, one_intent, all_intents, round_time, peer, label_studio)
