"""Continued pretraining on real models: what retrieved text brings, each objective, and the speed."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workbench import header, row, run_parts

import sentsift

MODEL = "distilbert/distilroberta-base"
EXAMPLES, SCORED = 200, 400
SHORT = {"max_steps": 60, "batch_size": 16}


def pretrained(files, model=MODEL, **options):
    with tempfile.TemporaryDirectory() as out:
        return sentsift.pretrain(files, model, out, **options)


def texts(bench, task, part="train", count=EXAMPLES):
    return [one["text"] for one in bench.task(task, part)[:count]]


def losses(bench):
    header("Masked-LM loss on test text", "base", "tapt", "rand-tapt", "knn-tapt")
    for task in "chemprot", "sst2":
        shared = {"files": texts(bench, task), "eval": texts(bench, task, "test", SCORED), **SHORT}
        reports = [pretrained(recipe="tapt", **shared)]
        reports += [pretrained(recipe=name, bank=bench.bank(1), **shared) for name in ("rand-tapt", "knn-tapt")]
        row(task, f"{reports[0].before.loss:.3f}", *(f"{report.after.loss:.3f}" for report in reports))


def one_epoch(bench):
    """With four neighbours a text, the same steps see all of the task's own text too, as the paper's runs do."""
    header("The same, with 4 neighbours", "rand-tapt", "knn-tapt")
    shared = {"files": texts(bench, "sst2"), "eval": texts(bench, "sst2", "test", SCORED), "neighbours": 4, **SHORT}
    reports = (pretrained(recipe=name, bank=bench.bank(1), **shared) for name in ("rand-tapt", "knn-tapt"))
    row("sst2", *(f"{report.after.loss:.3f}" for report in reports))


def downstream(bench):
    found = sentsift.compare(
        bench.bank(1),
        bench.task("trec")[:EXAMPLES],
        test=bench.task("trec", "test"),
        adapt=MODEL,
        arm=["tapt", "rand-tapt", "knn-tapt"],
        pretrain_steps=SHORT["max_steps"],
        pretrain_batch_size=SHORT["batch_size"],
        batch_size=8,
    )
    header("trec", "Loss", "Accuracy", "Macro F1", "Accuracy over base")
    for arm in found.arms:
        scores = (f"{100 * one.mean:.1f} ± {100 * one.deviation:.1f}" for one in (arm.accuracy, arm.macro_f1))
        row(arm.name, f"{arm.loss:.3f}", *scores, arm.over_gold or "")
    print(*found.verdict, sep="\n", flush=True)


def objectives(bench):
    """Each output is then fine-tuned by plain transformers, for a few steps on one batch."""
    import torch
    import transformers

    header("Objective", "Model", "Held-out loss before", "After", "Fine-tuning loss, first and last")
    runs = {name: (MODEL, {"objective": name}) for name in ("mlm", "whole-word", "rtd", "rts", "std")}
    runs |= {"clm": ("distilbert/distilgpt2", {}), "inherit": (MODEL, {"inherit": "FacebookAI/roberta-base"})}
    for name, (model, options) in runs.items():
        with tempfile.TemporaryDirectory() as out:
            files, unseen = texts(bench, "trec", count=2000), texts(bench, "trec", "test", SCORED)
            report = sentsift.pretrain(files, model, out, eval=unseen, max_steps=20, batch_size=16, **options)
            tuned = transformers.AutoModelForSequenceClassification.from_pretrained(out)
            batch = transformers.AutoTokenizer.from_pretrained(out)(files[:4], padding=True, return_tensors="pt")
            optimiser, found = torch.optim.AdamW(tuned.parameters(), 2e-5, fused=True), []
            for _ in range(5):
                (loss := tuned(**batch, labels=torch.tensor([0, 1, 0, 1])).loss).backward()
                optimiser.step(), optimiser.zero_grad(), found.append(loss.item())
        row(name, model, f"{report.before.loss:.3f}", f"{report.after.loss:.3f}", f"{found[0]:.2f}, {found[-1]:.2f}")


def elsewhere(bench):
    task, work = bench.data / "tasks-zh/waimai", Path(tempfile.mkdtemp(dir=bench.work))
    bank = sentsift.Bank.build(bench.data / "bank-zh", bench.work / "bank-zh")
    bank.select(bench.yardstick.read_rows(task / "train.jsonl.zst")[:EXAMPLES], 2000).write(work / "zh.parquet")
    short = {"max_steps": 15, "batch_size": 16}
    report = pretrained(
        work / "zh.parquet", "google-bert/bert-base-multilingual-cased", objective="whole-word", **short
    )
    print(f"\nMultilingual BERT, Chinese whole words: {report.before.loss:.3f} to {report.after.loss:.3f}", flush=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        launch = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    command = ["pretrain", bench.data / "tasks/trec/train.jsonl.zst", "--model", MODEL, "--out", work / "two", "--json"]
    command += ["--max-steps", 10, "--batch-size", 16, "--device", "cpu"]
    arguments = [sys.executable, "-m", "torch.distributed.run", *launch, "-m", "sentsift", *map(str, command)]
    report = json.loads(subprocess.check_output(arguments, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}))
    print(f"Two processes: {report['before']['loss']:.3f} to {report['after']['loss']:.3f}", flush=True)


def speed(bench):
    """One epoch of the same rows. The clock runs from the start of the first step to the end of the last."""
    import transformers

    from sentsift.encoders.neural.pretrained import has_bfloat16
    from sentsift.progress import watching

    rows, size, marks = bench.yardstick.shuffled(bench.sentences)[:384], 32, []

    class Clock(transformers.TrainerCallback):
        def on_train_begin(self, *_, **__):
            marks.append(time.perf_counter())

        on_step_end = on_train_begin

    tokenizer, out = transformers.AutoTokenizer.from_pretrained(MODEL), tempfile.mkdtemp(dir=bench.work)
    data = [tokenizer(text) for text in rows]
    settings = {"per_device_train_batch_size": size, "num_train_epochs": 1, "save_strategy": "no", "report_to": "none"}
    transformers.Trainer(
        transformers.AutoModelForMaskedLM.from_pretrained(MODEL),
        transformers.TrainingArguments(out, use_cpu=True, bf16=has_bfloat16("cpu"), disable_tqdm=True, **settings),
        transformers.DataCollatorForLanguageModeling(tokenizer),
        data,
        callbacks=[Clock()],
    ).train()
    stock, marks[:] = marks[-1] - marks[0], []
    with watching(lambda stage, *_: stage == "Training" and marks.append(time.perf_counter())):
        pretrained(rows, eval=texts(bench, "trec", count=30), epochs=1, batch_size=size, device="cpu")
    tokens, own = sum(len(one["input_ids"]) for one in data), marks[-1] - marks[0]
    print(f"\nReal tokens a second: {tokens / own:.0f}, against {tokens / stock:.0f}: {stock / own:.2f} times.")


if __name__ == "__main__":
    run_parts(__doc__, losses, one_epoch, downstream, objectives, elsewhere, speed)
