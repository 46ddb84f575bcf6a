"""distilgpt2, trained on equal tokens that sentsift, DSIR and chance choose, and scored on four targets' test text.

The pool is the million sentences and GSM8K's training records. Each selection and each result is kept in --work, so the
script can be stopped and run again. Once the selections are made (--select), several copies share the runs out.
"""

import json
import math
import random
import shutil
import warnings
from contextlib import suppress
from itertools import compress, pairwise, product
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from data_folder import read_rows, shuffled, texts_of, write_rows
from dsir import Dsir
from filelock import FileLock, Timeout
from workbench import Workbench, header, holds_bank, row
from yardstick import EXAMPLES, BigramModel

import sentsift
from sentsift.corpus.text.containment import Containment
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer

MODEL = "distilbert/distilgpt2"
TARGETS = ["gsm8k", "chemprot", "ag_news", "sst2"]
SEEDS = [0, 1]
TOKENS = 12_000
MORE_RANDOM_TOKENS = [4, 16]
"""Random text is also tried at these multiples, with the first seed."""
TRAINING = {"layout": "blocks", "max_tokens": 128, "batch_size": 2, "epochs": 1, "learning_rate": 1e-4}
SCORED_TOKENS = 8000
JUDGING_ROWS = 300
"""Training rows that are no examples. DSIR's settings are chosen on them."""
UNRELATED = ["Nothing in the pool says this, so no row is held out of training for it."]


def texts_of_target(bench: Workbench, target: str, part: str) -> list[str]:
    if target != "gsm8k":
        return texts_of(bench.task(target, part))
    items = shuffled(read_rows(bench.data / f"math/gsm8k-{part}.jsonl.zst"))
    return [f"{item['question']}\n{item['answer']}" for item in items]


def examples_of(bench: Workbench, target: str, seed: int) -> list[str]:
    return texts_of_target(bench, target, "train")[seed * EXAMPLES :][:EXAMPLES]


def pooled_problems(bench: Workbench) -> list[str]:
    return texts_of_target(bench, "gsm8k", "train")[len(SEEDS) * EXAMPLES + JUDGING_ROWS :]


def pool_bank(bench: Workbench) -> sentsift.Bank:
    folder = bench.work / "bank-gsm8k"
    if not holds_bank(folder):
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        shutil.copytree(bench.bank(1), unfinished)
        sentsift.Bank.from_texts(pooled_problems(bench), unfinished, name="gsm8k", append=True)
        unfinished.rename(folder)
    return sentsift.Bank.open(folder)


def first_within(texts: list[str], tokens: int, tokenizer: TrainerTokenizer) -> list[str]:
    """The texts in order, passing over those that no longer fit."""
    taken = []
    for text, count in zip(texts, tokenizer.counts(texts).tolist(), strict=True):
        if count <= tokens:
            taken.append(text)
            tokens -= count
    return taken


def chosen_by_dsir(bench: Workbench, dsir: Dsir, pool: list[str], target: str, seed: int) -> list[str]:
    """With whichever of six settings gives a bigram model the best fit. Test text is kept out."""
    tokenizer = TrainerTokenizer.load(MODEL)
    test = Containment(texts_of_target(bench, target, "test"))
    choices = []
    for resample, shortest in product([True, False], [0, 0.5, 1]):
        ranking = dsir.ranking(examples_of(bench, target, seed), resample=resample, seed=seed, shortest=shortest)
        candidates = [pool[place] for place in ranking[: TOKENS // 4]]
        clean = list(compress(candidates, ~test.is_quoted_in(candidates)))
        choices.append(first_within(clean, TOKENS, tokenizer))
    judging = texts_of_target(bench, target, "train")[len(SEEDS) * EXAMPLES :][:JUDGING_ROWS]
    return min(choices, key=lambda texts: BigramModel(texts).perplexity(judging))


def make_selections(bench: Workbench, folder: Path) -> None:
    bank = pool_bank(bench)
    pool = [*bench.sentences, *pooled_problems(bench)]
    dsir = Dsir(pool)

    def keep(name: str, texts: list[str]) -> None:
        write_rows(folder / f"{name}.jsonl", ({"text": text} for text in texts))

    def selected(examples: list[str], tokens: int, **options: object) -> list[str]:
        return bank.select(examples, tokens=tokens, tokenizer=MODEL, **options).table["text"].to_pylist()

    all_tests = [text for target in TARGETS for text in texts_of_target(bench, target, "test")]
    for seed in SEEDS:
        for target in TARGETS:
            test = texts_of_target(bench, target, "test")
            keep(
                f"sentsift-{target}-{seed}", selected(examples_of(bench, target, seed), TOKENS, exclude=test, seed=seed)
            )
            keep(f"dsir-{target}-{seed}", chosen_by_dsir(bench, dsir, pool, target, seed))
        for multiple in [1, *MORE_RANDOM_TOKENS] if seed == SEEDS[0] else [1]:
            texts = selected(UNRELATED, multiple * TOKENS, mode="random", exclude=all_tests, seed=seed)
            keep(f"random-{multiple}-{seed}", texts)
    (folder / "selected").touch()


def loss_on(model_name: str, texts: list[str]) -> float:
    """The mean loss for each token of the first texts and their ends, by transformers alone."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(model_name).eval()
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    total = 0.0
    tokens = 0
    for text in texts:
        ids = tokenizer(tokenizer.eos_token + text + tokenizer.eos_token, return_tensors="pt")["input_ids"]
        with torch.no_grad():
            total += model(ids, labels=ids).loss.item() * (ids.numel() - 1)
        tokens += ids.numel() - 1
        if tokens >= SCORED_TOKENS:
            break
    return total / tokens


def train_and_score(bench: Workbench, selection: Path) -> dict[str, float]:
    """A selection for one target is scored on that one, and random text on all."""
    method, target, seed = selection.stem.split("-")
    texts = texts_of(read_rows(selection))
    random.Random(seed).shuffle(texts)
    with TemporaryDirectory() as out:
        sentsift.pretrain(texts, MODEL, out, eval=UNRELATED, seed=int(seed), **TRAINING)
        targets = TARGETS if method == "random" else [target]
        return {name: loss_on(out, texts_of_target(bench, name, "test")) for name in targets}


def measure(bench: Workbench, folder: Path) -> None:
    for selection in [*sorted(folder.glob("*.jsonl"), key=lambda path: path.stem[::-1]), folder / "base.jsonl"]:
        result = selection.with_suffix(".json")
        with suppress(Timeout), FileLock(result.with_suffix(".lock"), blocking=False):
            if result.exists():
                continue
            if selection.exists():
                losses = train_and_score(bench, selection)
            else:
                losses = {target: loss_on(MODEL, texts_of_target(bench, target, "test")) for target in TARGETS}
            result.write_text(json.dumps(losses))
            print(result.stem, losses, flush=True)


def tokens_to_match(loss: float, random_losses: dict[int, float]) -> str:
    """Between two runs, the loss is taken to fall evenly with the logarithm of the tokens."""
    if loss >= random_losses[1]:
        return "at most 1×"
    for fewer, more in pairwise(random_losses):
        if random_losses[more] <= loss:
            part = np.interp(loss, [random_losses[more], random_losses[fewer]], [1, 0])
            return f"{fewer * math.pow(more / fewer, part):.0f}×"
    return f"over {max(random_losses)}×"


def report(folder: Path) -> None:
    def loss_of(name: str, target: str) -> float:
        return json.loads((folder / f"{name}.json").read_text())[target]

    header("Test loss", *TARGETS)
    row("Before training", *(f"{loss_of('base', target):.3f}" for target in TARGETS))
    for title, name in ("Random", "random-1"), ("DSIR", "dsir-{}"), ("sentsift", "sentsift-{}"):
        by_target = [[loss_of(f"{name.format(target)}-{seed}", target) for seed in SEEDS] for target in TARGETS]
        row(title, *(", ".join(f"{loss:.3f}" for loss in losses) for losses in by_target))
    curves = {
        target: {multiple: loss_of(f"random-{multiple}-{SEEDS[0]}", target) for multiple in [1, *MORE_RANDOM_TOKENS]}
        for target in TARGETS
    }
    for multiple in MORE_RANDOM_TOKENS:
        row(f"Random, {multiple}× the tokens", *(f"{curves[target][multiple]:.3f}" for target in TARGETS))
    ours = {target: mean(loss_of(f"sentsift-{target}-{seed}", target) for seed in SEEDS) for target in TARGETS}
    row("Random tokens that match sentsift's", *(tokens_to_match(ours[target], curves[target]) for target in TARGETS))


def main() -> None:
    bench = Workbench(__doc__, select="only make the selections")
    warnings.simplefilter("ignore", sentsift.SentsiftWarning)
    folder = bench.work / "language-models"
    folder.mkdir(exist_ok=True)
    if not (folder / "selected").exists():
        make_selections(bench, folder)
    if not bench.args.select:
        measure(bench, folder)
        with suppress(FileNotFoundError):  # Another copy is still at work, and will report.
            report(folder)


if __name__ == "__main__":
    main()
