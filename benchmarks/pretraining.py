"""Continued pretraining on real models: what retrieved text brings, each objective, and the speed."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from data_folder import read_rows, shuffled, texts_of
from workbench import Workbench, header, percent_with_deviation, row, run_parts
from yardstick import EXAMPLES

import sentsift
from sentsift.encoders.neural.runtime import has_bfloat16
from sentsift.progress import watching
from sentsift.training.pretraining.reports import PretrainingReport

MODEL = "distilbert/distilroberta-base"
CAUSAL_MODEL = "distilbert/distilgpt2"
INHERITED_MODEL = "FacebookAI/roberta-base"
MULTILINGUAL_MODEL = "google-bert/bert-base-multilingual-cased"

BATCH_SIZE = 16
SCORED_ROWS = 400
"""How many of a task's test rows a loss is measured on."""
RECIPE_STEPS = 60
RECIPE_RUNS = [("sst2", 0), ("sst2", 1), ("sst2", 2), ("chemprot", 0)]
"""A task and a seed."""
STEP_TOKENS = 400
FINE_TUNING_BATCH_SIZE = 8

OBJECTIVE_ROWS = 2000
OBJECTIVE_STEPS = 20
FINE_TUNING_STEPS = 5

CHINESE_ROWS = 2000
CHINESE_STEPS = 15
TWO_PROCESS_STEPS = 10

TIMED_ROWS = 384
TIMED_BATCH_SIZE = 32


def pretrain_and_discard(texts: list[str] | Path, model: str = MODEL, **options: Any) -> PretrainingReport:
    with tempfile.TemporaryDirectory() as out:
        return sentsift.pretrain(texts, model, out, **options)


def scored_texts(bench: Workbench, task: str) -> list[str]:
    return texts_of(bench.task(task, "test")[:SCORED_ROWS])


def run_recipe(bench: Workbench, task: str, recipe: str, seed: int) -> PretrainingReport:
    """Pretrain briefly on a task's examples and whatever the recipe adds, and score on the task's test text.

    The recipes' rows differ in length, so each gets the batch size that gives it the same tokens in a step.
    """
    examples = texts_of(bench.task(task)[seed * EXAMPLES :][:EXAMPLES])
    options = {"recipe": recipe, "eval": scored_texts(bench, task), "max_steps": RECIPE_STEPS, "seed": seed}
    if recipe != "tapt":
        options["bank"] = bench.bank(1)
    (stage,) = pretrain_and_discard(examples, dry_run=True, **options).stages
    return pretrain_and_discard(examples, batch_size=round(STEP_TOKENS * stage.rows / stage.tokens), **options)


def losses(bench: Workbench) -> None:
    """The loss on a task's test text after the same steps and tokens of each recipe, for each seed."""
    recipes = ["tapt", "rand-tapt", "knn-tapt"]
    header("Masked-LM loss on test text", "base", *recipes)
    for task, seed in RECIPE_RUNS:
        reports = [run_recipe(bench, task, recipe, seed) for recipe in recipes]
        scores = [reports[0].before, *(report.after for report in reports)]
        row(f"{task}, seed {seed}", *[f"{score.loss:.3f}" for score in scores])


def downstream(bench: Workbench) -> None:
    """The accuracy of a classifier that is fine-tuned from each recipe's model."""
    comparison = sentsift.compare(
        bench.bank(1),
        bench.examples("trec"),
        test=bench.task("trec", "test"),
        adapt=MODEL,
        arm=["tapt", "rand-tapt", "knn-tapt"],
        pretrain_steps=RECIPE_STEPS,
        pretrain_batch_size=BATCH_SIZE,
        batch_size=FINE_TUNING_BATCH_SIZE,
    )
    header("trec", "Loss", "Accuracy", "Macro F1", "Accuracy over base")
    for arm in comparison.arms:
        row(
            arm.name,
            f"{arm.loss:.3f}",
            percent_with_deviation(arm.accuracy.mean, arm.accuracy.deviation),
            percent_with_deviation(arm.macro_f1.mean, arm.macro_f1.deviation),
            arm.over_gold or "",
        )
    print("\n".join(comparison.verdict), flush=True)


def fine_tuning_losses(model_folder: str, texts: list[str]) -> list[float]:
    """Fine-tune a saved model with plain transformers, on one batch with made-up labels. Returns each step's loss."""
    classifier = transformers.AutoModelForSequenceClassification.from_pretrained(model_folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_folder)
    labels = torch.tensor([0, 1, 0, 1])
    batch = tokenizer(texts[: len(labels)], padding=True, return_tensors="pt")
    optimiser = torch.optim.AdamW(classifier.parameters(), lr=2e-5, fused=True)
    step_losses = []
    for _ in range(FINE_TUNING_STEPS):
        loss = classifier(**batch, labels=labels).loss
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        step_losses.append(loss.item())
    return step_losses


def report_objective(bench: Workbench, name: str, model: str, **options: Any) -> None:
    texts = texts_of(bench.task("trec")[:OBJECTIVE_ROWS])
    held_out = scored_texts(bench, "trec")
    with tempfile.TemporaryDirectory() as out:
        report = sentsift.pretrain(
            texts, model, out, eval=held_out, max_steps=OBJECTIVE_STEPS, batch_size=BATCH_SIZE, **options
        )
        step_losses = fine_tuning_losses(out, texts)
    first_and_last = f"{step_losses[0]:.2f}, {step_losses[-1]:.2f}"
    row(name, model, f"{report.before.loss:.3f}", f"{report.after.loss:.3f}", first_and_last)


def objectives(bench: Workbench) -> None:
    """Each objective must lower its held-out loss, and leave a model that plain transformers can fine-tune."""
    header("Objective", "Model", "Held-out loss before", "After", "Fine-tuning loss, first and last")
    for objective in "mlm", "whole-word", "rtd", "rts", "std":
        report_objective(bench, objective, MODEL, objective=objective)
    report_objective(bench, "clm", CAUSAL_MODEL)
    report_objective(bench, "inherit", MODEL, inherit=INHERITED_MODEL)


def report_chinese(bench: Workbench, folder: Path) -> None:
    examples = read_rows(bench.data / "tasks-zh/waimai/train.jsonl.zst")[:EXAMPLES]
    selection_file = folder / "zh.parquet"
    bench.chinese_bank().select(examples, CHINESE_ROWS).write(selection_file)
    report = pretrain_and_discard(
        selection_file, MULTILINGUAL_MODEL, objective="whole-word", max_steps=CHINESE_STEPS, batch_size=BATCH_SIZE
    )
    print(f"\nMultilingual BERT, Chinese whole words: {report.before.loss:.3f} to {report.after.loss:.3f}", flush=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        _, port = server.getsockname()
    return port


def report_two_processes(bench: Workbench, folder: Path) -> None:
    """Run `sentsift pretrain` under torchrun. The processes talk over the loopback interface alone."""
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    pretrain = ["-m", "sentsift", "pretrain", str(bench.data / "tasks/trec/train.jsonl.zst"), "--model", MODEL]
    pretrain += ["--max-steps", str(TWO_PROCESS_STEPS), "--batch-size", str(BATCH_SIZE), "--device", "cpu"]
    pretrain += ["--out", str(folder / "two"), "--json"]
    report = json.loads(subprocess.check_output(torchrun + pretrain, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}))
    print(f"Two processes: {report['before']['loss']:.3f} to {report['after']['loss']:.3f}", flush=True)


def elsewhere(bench: Workbench) -> None:
    """The held-out loss must also fall on Chinese, and when two processes share the work."""
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        report_chinese(bench, Path(folder))
        report_two_processes(bench, Path(folder))


class StepClock(transformers.TrainerCallback):
    """Times training from the start of its first step to the end of its last, under either trainer."""

    def __init__(self) -> None:
        self._moments: list[float] = []

    @property
    def seconds(self) -> float:
        return self._moments[-1] - self._moments[0]

    def on_train_begin(self, *args: object, **kwargs: object) -> None:
        self._moments.append(time.perf_counter())

    def on_step_end(self, *args: object, **kwargs: object) -> None:
        self._moments.append(time.perf_counter())

    def on_progress(self, description: str, done: int, total: int | None) -> None:
        """Watch sentsift's progress, which is reported at those same moments."""
        if description == "Training":
            self._moments.append(time.perf_counter())


def stock_trainer_seconds(tokenizer: transformers.PreTrainedTokenizerBase, encodings: list, out: str) -> float:
    """The time of one epoch under transformers' own Trainer, at the precision that sentsift would choose."""
    arguments = transformers.TrainingArguments(
        out,
        per_device_train_batch_size=TIMED_BATCH_SIZE,
        num_train_epochs=1,
        use_cpu=True,
        bf16=has_bfloat16("cpu"),
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    model = transformers.AutoModelForMaskedLM.from_pretrained(MODEL)
    collator = transformers.DataCollatorForLanguageModeling(tokenizer)
    clock = StepClock()
    transformers.Trainer(model, arguments, data_collator=collator, train_dataset=encodings, callbacks=[clock]).train()
    return clock.seconds


def sentsift_seconds(texts: list[str], held_out: list[str]) -> float:
    """The time of one epoch. It is given other text to score on, so that it holds back none of `texts`."""
    clock = StepClock()
    with watching(clock.on_progress):
        pretrain_and_discard(texts, eval=held_out, epochs=1, batch_size=TIMED_BATCH_SIZE, device="cpu")
    return clock.seconds


def speed(bench: Workbench) -> None:
    """One epoch of the same rows under sentsift and under the stock Trainer. Padding does not count as tokens."""
    texts = shuffled(bench.sentences)[:TIMED_ROWS]
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    encodings = [tokenizer(text) for text in texts]
    with tempfile.TemporaryDirectory(dir=bench.work) as out:
        stock_seconds = stock_trainer_seconds(tokenizer, encodings, out)
    own_seconds = sentsift_seconds(texts, held_out=texts_of(bench.task("trec")[:30]))

    tokens = sum(len(encoding["input_ids"]) for encoding in encodings)
    own_rate = tokens / own_seconds
    stock_rate = tokens / stock_seconds
    print(f"\nReal tokens a second: {own_rate:.0f}, against {stock_rate:.0f}: {own_rate / stock_rate:.2f} times.")


if __name__ == "__main__":
    run_parts(__doc__, losses, downstream, objectives, elsewhere, speed)
