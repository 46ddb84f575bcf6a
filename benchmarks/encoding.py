"""Every kind of encoder: its STS-B correlation, its speed and size, and what it selects. Also Chinese and reranking.

The encoders are made once, by the commands that a user would run, and kept in the work folder.
"""

import json
import subprocess
import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean

import numpy as np
from data_folder import read_rows, shuffled, texts_of
from workbench import MINILM, Workbench, command_line, header, percent, row, selected_texts, timed
from yardstick import EXAMPLES, SELECTED_ROWS, TASK_DOMAINS, BigramModel, mean_over_tasks

import sentsift
from sentsift import Bank
from sentsift.encoders.measures import rows_a_second
from sentsift.encoders.vampire.encoder import Vampire

DISTILLED_ROWS = 100_000
SELECTING_ENCODERS = ["vampire", "vampire-literal", "sase", "trigram"]
SELECTING_MODES = ["all-average", "blend"]
RERANKED_ROWS = 1000
CHINESE_SELECTED_ROWS = 2000
CHINESE_TRAINING_ROWS = 1000
TIMED_ROWS = 20_000
MINILM_TIMED_ROWS = 2000


def output_of(*words: object) -> str:
    """What a `sentsift` command prints."""
    return subprocess.check_output(command_line(*words), stderr=subprocess.DEVNULL, text=True)


def write_pair_sentences(pairs_folder: Path, out: Path) -> None:
    """Write each distinct sentence of the paraphrase pairs on a line."""
    sentences = []
    for path in sorted(pairs_folder.glob("*")):
        for pair in read_rows(path):
            sentences += [pair["a"], pair["b"]]
    lines = dict.fromkeys(sentence.replace("\n", " ") for sentence in sentences)
    out.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def encoder_commands(data: Path, folder: Path) -> dict[str, list[object]]:
    """The arguments of `sentsift encoder` that make each encoder. "sase" starts from "distilled", so order matters."""
    sase = ["sase", data / "pairs", "--dev", data / "sts/stsb-dev.jsonl.zst"]
    return {
        "distilled": ["distil", MINILM, folder / "pairs.txt", "--rows", DISTILLED_ROWS],
        "sase": [*sase, "--init", folder / "distilled"],
        "untrained": [*sase, "--scratch", "--epochs", 1e-9, "--learning-rate", 1e-9],
        "scratch": [*sase, "--scratch"],
        "scratch-random": [*sase, "--scratch", "--negatives", "random"],
        "trigram": [*sase, "--student", "trigram"],
        "transformer": [*sase, "--student", "transformer", "--epochs", 0.03],
        "vampire": ["vampire", data / "bank"],
    }


def save_with_literal_mix(trained: Path, out: Path) -> None:
    """Save the same VAMPIRE network with the other rule for mixing its layers, which needs no more training."""
    vampire = Vampire.load(trained, "cpu")
    hidden_count = len(vampire.mix) - 1
    Vampire.mixed(vampire.words, vampire.layers[:hidden_count], vampire.layers[hidden_count:], "literal").save(out)


def make_encoders(bench: Workbench) -> dict[str, str]:
    """Make the encoders that are not there yet. Returns what `--encoder` takes for each, by its name."""
    folder = bench.work / "encoders"
    folder.mkdir(exist_ok=True)
    write_pair_sentences(bench.data / "pairs", folder / "pairs.txt")
    encoders = {"default": str(bench.bank(1))}
    for name, arguments in encoder_commands(bench.data, folder).items():
        out = folder / name
        if not (out / "config.json").exists():
            print(name, output_of("encoder", *arguments, "--out", out), flush=True)
        encoders[name] = str(out)
    literal = folder / "vampire-literal"
    if not literal.exists():
        save_with_literal_mix(folder / "vampire", literal)
    encoders["vampire-literal"] = str(literal)
    encoders["MiniLM"] = MINILM
    return encoders


def quality_cell(bench: Workbench, bank: Bank, mode: str) -> str:
    """The in-domain share and the perplexity ratio of a mode, over the six tasks."""
    qualities = []
    for task in TASK_DOMAINS:
        selected = selected_texts(bank, bench.examples(task), SELECTED_ROWS, mode=mode)
        qualities.append(bench.yardstick.quality(selected, task, texts_of(bench.task(task, "test"))))
    overall = mean_over_tasks(qualities)
    return f"{overall.in_domain:.3f} / {overall.perplexity_ratio:.3f}"


def report_selections(bench: Workbench, encoders: dict[str, str]) -> None:
    header("Encoder", "all-average: in-domain share / perplexity ratio", "blend")
    for name in SELECTING_ENCODERS:
        bank = Bank.build(bench.corpus(1), bench.work / f"bank-{name}", encoder=encoders[name])
        row(name, *[quality_cell(bench, bank, mode) for mode in SELECTING_MODES])


def report_reranking(bench: Workbench) -> None:
    """These selections are too small for a perplexity ratio, so this prints the perplexity itself."""
    header(f"{RERANKED_ROWS:,} rows of blend", "In-domain share", "Perplexity of the test text")
    bank = Bank.open(bench.bank(1))
    for reranker in None, MINILM:
        shares = []
        perplexities = []
        for task in TASK_DOMAINS:
            selected = selected_texts(bank, bench.examples(task), RERANKED_ROWS, rerank=reranker)
            shares.append(bench.yardstick.in_domain_share(selected, task))
            perplexities.append(BigramModel(selected).perplexity(texts_of(bench.task(task, "test"))))
        row(f"--rerank {reranker}", f"{mean(shares):.3f}", f"{geometric_mean(perplexities):.0f}")


def report_chinese(bench: Workbench) -> None:
    """With takeaway reviews as the task: how many selected rows are such reviews, and what they teach a student."""
    bank = bench.chinese_bank()
    task_folder = bench.data / "tasks-zh/waimai"
    examples = shuffled(read_rows(task_folder / "train.jsonl.zst"))[:EXAMPLES]

    header(f"{CHINESE_SELECTED_ROWS:,} rows of bank-zh", "Takeaway reviews")
    for mode in "blend", "random":
        sources = bank.select(examples, CHINESE_SELECTED_ROWS, mode=mode).table["source"].to_pylist()
        takeaway_sources = [source for source in sources if "takeaway" in source]
        row(mode, f"{len(takeaway_sources) / len(sources):.3f}")

    header(f"compare, {CHINESE_TRAINING_ROWS:,} rows", "Accuracy", "Over random")
    test = task_folder / "test.jsonl.zst"
    comparison = sentsift.compare(bank, examples, test=test, mode="blend", size=CHINESE_TRAINING_ROWS)
    for arm in comparison.arms:
        row(arm.name, percent(arm.accuracy.mean), arm.over_random)


def report_minilm(texts: list[str]) -> float:
    """Compare sentsift's MiniLM with that of sentence-transformers, and return the library's rows a second."""
    from sentence_transformers import SentenceTransformer

    library = SentenceTransformer(MINILM, device="cpu")
    wrapper = sentsift.load_encoder(MINILM, device="cpu")
    for model in library, wrapper:
        model.encode(texts[:32])  # warms it up
    library_seconds, library_vectors = timed(partial(library.encode, texts))
    wrapper_seconds, wrapper_vectors = timed(partial(wrapper.encode, texts))

    library_rate = len(texts) / library_seconds
    speed_up = library_seconds / wrapper_seconds
    cosines = np.sum(wrapper_vectors * library_vectors, axis=1)
    print(f"\nMiniLM: the library does {library_rate:.0f} rows a second, and the wrapper {speed_up:.2f} times that.")
    print(f"The least cosine between their vectors is {cosines.min():.4f}.")
    return library_rate


def report_speeds(bench: Workbench, encoders: dict[str, str]) -> None:
    texts = shuffled(bench.sentences)[:TIMED_ROWS]
    library_rate = report_minilm(texts[:MINILM_TIMED_ROWS])
    sts_file = bench.data / "sts/stsb-test.jsonl.zst"
    report = json.loads(output_of("encoder", "evaluate", *encoders.values(), "--sts", sts_file, "--json"))

    header("Encoder", "Pearson", "Spearman", "Rows a second", "× the library's MiniLM", "Bytes in memory", "On disk")
    for name, evaluation in zip(encoders, report["encoders"], strict=True):
        rate = rows_a_second(sentsift.load_encoder(encoders[name], device="cpu"), texts)
        row(
            name,
            f"{evaluation['pearson']:.3f}",
            f"{evaluation['spearman']:.3f}",
            f"{rate:,.0f}",
            f"{rate / library_rate:,.1f}",
            evaluation["memory_bytes_a_row"],
            evaluation["disk_bytes_a_row"],
        )


def main() -> None:
    flags = {
        "select": "only the yardstick",
        "chinese": "only Chinese",
        "rerank": "only --rerank",
        "speed": "only correlations and speeds",
    }
    bench = Workbench(__doc__, **flags)
    parts = bench.chosen_parts(flags)
    warnings.simplefilter("ignore", sentsift.SentsiftWarning)
    encoders = make_encoders(bench)
    if "select" in parts:
        report_selections(bench, encoders)
    if "chinese" in parts:
        report_chinese(bench)
    if "rerank" in parts:
        report_reranking(bench)
    if "speed" in parts:
        report_speeds(bench, encoders)


if __name__ == "__main__":
    main()
