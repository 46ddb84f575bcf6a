"""Every kind of encoder: its STS-B correlation, its speed and size, and what it selects. Also Chinese and reranking.

The encoders are made once, by the commands that a user would run, and kept in the work folder.
"""

import json
import subprocess
import warnings
from statistics import geometric_mean, mean

import numpy as np
from workbench import SENTSIFT, Workbench, header, row, timed

import sentsift
from sentsift.encoders.measures import rows_a_second

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RERANKED_ROWS = 1000


def run(*arguments):
    return subprocess.check_output([SENTSIFT, *map(str, arguments)], stderr=subprocess.DEVNULL, text=True)


def made(bench):
    """Each encoder's folder, by its name."""
    folder, pairs = bench.work / "encoders", bench.data / "pairs"
    folder.mkdir(exist_ok=True)
    rows = [pair for path in sorted(pairs.glob("*")) for pair in bench.yardstick.read_rows(path)]
    texts = dict.fromkeys(pair[side].replace("\n", " ") for pair in rows for side in "ab")
    (folder / "pairs.txt").write_text("\n".join([*texts, ""]), encoding="utf-8")
    sase = "sase", pairs, "--dev", bench.data / "sts/stsb-dev.jsonl.zst"
    commands = {
        "distilled": ("distil", MINILM, folder / "pairs.txt", "--rows", 100_000),
        "sase": (*sase, "--init", folder / "distilled"),
        "untrained": (*sase, "--scratch", "--epochs", 1e-9, "--learning-rate", 1e-9),
        "scratch": (*sase, "--scratch"),
        "scratch-random": (*sase, "--scratch", "--negatives", "random"),
        "trigram": (*sase, "--student", "trigram"),
        "transformer": (*sase, "--student", "transformer", "--epochs", 0.03),
        "vampire": ("vampire", bench.data / "bank"),
    }
    for name, command in commands.items():
        if not (folder / name / "config.json").exists():
            print(name, run("encoder", *command, "--out", folder / name), flush=True)
    if not (literal := folder / "vampire-literal").exists():
        model = sentsift.load_encoder(folder / "vampire")
        model.mixed(model.words, model.layers[:2], model.layers[2:], "literal").save(literal)
    return {"default": bench.bank(1), **{name: folder / name for name in [*commands, literal.name]}, "MiniLM": MINILM}


def selecting(bench, encoders):
    header("Encoder", "all-average: in-domain share / perplexity ratio", "blend")
    yardstick = bench.yardstick
    for name in "vampire", "vampire-literal", "sase", "trigram":
        bank, cells = sentsift.Bank.build(bench.corpus(1), bench.work / f"bank-{name}", encoder=encoders[name]), []
        for mode in "all-average", "blend":
            scores = []
            for task, domains in yardstick.DOMAINS.items():
                texts = bank.select(bench.task(task)[:200], yardstick.ROWS, mode=mode).table["text"].to_pylist()
                scores.append(yardstick.score(texts, [one["text"] for one in bench.task(task, "test")], domains))
            share, ratio = ([score[key] for score in scores] for key in ("in_domain", "perplexity_ratio"))
            cells.append(f"{mean(share):.3f} / {geometric_mean(ratio):.3f}")
        row(name, *cells)


def reranking(bench):
    header(f"{RERANKED_ROWS:,} rows of blend", "In-domain share", "Perplexity of the test text")
    bank, domain_of = sentsift.Bank.open(bench.bank(1)), bench.yardstick.bank_domains()
    for model in None, MINILM:
        shares, losses = [], []
        for task, domains in bench.yardstick.DOMAINS.items():
            texts = bank.select(bench.task(task)[:200], RERANKED_ROWS, rerank=model).table["text"].to_pylist()
            shares.append(mean(domain_of[text] in domains for text in texts))
            losses.append(bench.yardstick.perplexity(texts, [one["text"] for one in bench.task(task, "test")]))
        row(f"--rerank {model}", f"{mean(shares):.3f}", f"{geometric_mean(losses):.0f}")


def chinese(bench):
    bank, task = sentsift.Bank.build(bench.data / "bank-zh", bench.work / "bank-zh"), bench.data / "tasks-zh/waimai"
    examples = bench.yardstick.shuffled(bench.yardstick.read_rows(task / "train.jsonl.zst"))[:200]
    header("2,000 rows of bank-zh", "Takeaway reviews")
    for mode in "blend", "random":
        sources = bank.select(examples, 2000, mode=mode).table["source"].to_pylist()
        row(mode, f"{mean('takeaway' in source for source in sources):.3f}")
    header("compare, 1,000 rows", "Accuracy", "Over random")
    for arm in sentsift.compare(bank, examples, test=task / "test.jsonl.zst", mode="blend", size=1000).arms:
        row(arm.name, f"{100 * arm.accuracy.mean:.1f}", arm.over_random)


def speed(bench, encoders):
    from sentence_transformers import SentenceTransformer

    texts = bench.yardstick.shuffled(bench.sentences)[:20_000]
    library, wrapper = SentenceTransformer(MINILM, device="cpu"), sentsift.load_encoder(MINILM, device="cpu")
    library.encode(texts[:32]), wrapper.encode(texts[:32])
    (slow, theirs), (quick, ours) = (timed(lambda one=one: one.encode(texts[:2000])) for one in (library, wrapper))
    print(f"\nMiniLM: the library does {2000 / slow:.0f} rows a second, and the wrapper {slow / quick:.2f} times that.")
    print(f"The least cosine between their vectors is {np.sum(ours * theirs, axis=1).min():.4f}.")
    measured = run("encoder", "evaluate", *encoders.values(), "--sts", bench.data / "sts/stsb-test.jsonl.zst", "--json")
    header("Encoder", "Pearson", "Spearman", "Rows a second", "× the library's MiniLM", "Bytes in memory", "On disk")
    for (name, spec), one in zip(encoders.items(), json.loads(measured)["encoders"], strict=True):
        rate = rows_a_second(sentsift.load_encoder(spec, device="cpu"), texts)
        scores, sizes = (
            (f"{one[key]:.3f}" for key in ("pearson", "spearman")),
            ("memory_bytes_a_row", "disk_bytes_a_row"),
        )
        row(name, *scores, f"{rate:,.0f}", f"{rate * slow / 2000:,.1f}", *map(one.get, sizes))


def main():
    parts = {"select": "only the yardstick", "chinese": "only Chinese", "rerank": "only --rerank"}
    bench = Workbench(__doc__, **parts, speed="only correlations and speeds")
    chosen = [name for name in [*parts, "speed"] if getattr(bench.args, name)] or [*parts, "speed"]
    warnings.simplefilter("ignore", sentsift.SentsiftWarning)
    encoders = made(bench)
    if "select" in chosen:
        selecting(bench, encoders)
    if "chinese" in chosen:
        chinese(bench)
    if "rerank" in chosen:
        reranking(bench)
    if "speed" in chosen:
        speed(bench, encoders)


if __name__ == "__main__":
    main()
