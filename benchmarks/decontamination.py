"""What `--exclude` and `decontaminate` catch and lose, what they cost, and how exactly a budget of tokens is met.

datatrove is run by the Python that the variable DATATROVE_PYTHON names, or else by this one. It needs
`pip install "datatrove[io]" regex spacy "xxhash<4"`.
"""

import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from data_folder import Rows, read_lines, read_rows, shuffled, texts_of, write_rows
from workbench import Workbench, header, measure_command, row, run_parts, seconds_of
from yardstick import TASK_DOMAINS

import sentsift
from sentsift.corpus.text.containment import Containment

CORPUS_FILES = 10
FILE_BYTES = 100_000_000
PAGE_SENTENCES = 20
PAGES_A_LEAK = 1000
EXCLUDED_TEXTS = 10_000
SELECTED_ROWS = 10_000
PEER_FILES = int(os.environ.get("DATATROVE_FILES", "2"))
"""Of the ten. All would take datatrove half an hour."""
TIMINGS = 7
BUDGET = 1_000_000
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FOOTER_PAGES = 1000


def gsm8k(bench: Workbench, part: str) -> Rows:
    return read_rows(bench.data / f"math/gsm8k-{part}.jsonl.zst")


def chat(*turns: str, **fields: object) -> dict:
    roles = ["user", "assistant"]
    return {**fields, "messages": [{"role": roles[place % 2], "content": text} for place, text in enumerate(turns)]}


def respaced(question: str) -> str:
    return re.sub(r"([^\w\s])", r" \1 ", question.upper()).replace(" ", "  ")


def renumbered(question: str) -> str:
    chance = random.Random(question)
    return re.sub(r"\d+", lambda _: str(chance.randint(2, 9999)), question)


DISGUISES: dict[str, Callable[[str], str]] = {
    "quoted": str,
    "in another case and spacing": respaced,
    "with other numbers": renumbered,
}


def planted_chats(bench: Workbench) -> Rows:
    """Each test question in each disguise, in one of four turns, between sentences of the bank."""
    chance = random.Random(0)
    chats = []
    for kind, disguise in DISGUISES.items():
        for item in gsm8k(bench, "test"):
            turns = [" ".join(chance.sample(bench.sentences, 2)) for _ in range(4)]
            turns[chance.randrange(4)] += f" {disguise(item['question'])} {chance.choice(bench.sentences)}"
            chats.append(chat(*turns, kind=kind))
    return chats


def planted(bench: Workbench) -> None:
    """GSM8K's training records count as clean, though a few are variants of its test questions."""
    clean = [chat(item["question"], item["answer"], kind="clean") for item in gsm8k(bench, "train")]
    records = shuffled([*clean, *planted_chats(bench)])
    test = bench.data / "math/gsm8k-test.jsonl.zst"
    kinds = [*DISGUISES, "clean"]
    header("Records removed", *kinds)
    row("Of", *(sum(record["kind"] == kind for record in records) for kind in kinds))

    def report(name: str, before: Rows, after: Rows) -> None:
        counts = [[sum(record["kind"] == kind for record in side) for kind in kinds] for side in (before, after)]
        row(name, *(had - has for had, has in zip(*counts, strict=True)))

    with TemporaryDirectory(dir=bench.work) as scratch:
        source, out = Path(scratch, "chats.jsonl"), Path(scratch, "clean.jsonl")
        write_rows(source, records)
        sentsift.decontaminate(source, test, out)
        report("`decontaminate`", records, read_rows(out))
        for name, split in ("`select --records`", False), ("The same on a split bank", True):
            bank = sentsift.Bank.build(source, Path(scratch, name), records=True, split=split, encoder=bench.bank(1))
            everything = {"size": len(records), "records": True, "dedupe": "off", "mode": "random"}
            before = list(bank.select(["A question"], **everything).records())
            report(name, before, list(bank.select(["A question"], exclude=test, **everything).records()))


def sentences_lost(bench: Workbench) -> None:
    """How many of a bank's sentences quote a task's test set, by chance or not."""
    header("Test set", "Items", "Sentences", "That hold a passage")
    chinese = [line for path in sorted((bench.data / "bank-zh").glob("*.zst")) for line in read_lines(path)]
    waimai = read_rows(bench.data / "tasks-zh/waimai/test.jsonl.zst")
    cases = [(task, bench.task(task, "test"), bench.sentences) for task in ("sst2", "trec", "ag_news")]
    for name, test, sentences in [*cases, ("waimai", waimai, chinese)]:
        row(name, len(test), f"{len(sentences):,}", Containment(texts_of(test)).is_quoted_in(sentences).sum())


def footers(bench: Workbench) -> None:
    """Pages of real sentences, each twice, with a sentence of its own as the footer."""
    header("Sentences a page", "Pages that come twice", "Pages that do not come")
    chance = random.Random(0)
    for length in 5, 10, 20:
        starts = chance.sample(range(0, len(bench.sentences), length), FOOTER_PAGES)
        pages = [
            {
                "page": start,
                "text": " ".join([*bench.sentences[start : start + length], chance.choice(bench.sentences)]),
            }
            for start in 2 * starts
        ]
        with TemporaryDirectory(dir=bench.work) as scratch:
            bank = sentsift.Bank.from_texts(pages, scratch, records=True, encoder=bench.bank(1))
            selection = bank.select(["A page"], len(pages), records=True, mode="random")
            found = {record["page"] for record in selection.records()}
        row(length, f"{len(selection) - len(found)} of {FOOTER_PAGES:,}", FOOTER_PAGES - len(found))


def pages_folder(bench: Workbench) -> Path:
    """A gigabyte of pages made of the bank's sentences, a few of which quote a test question."""
    folder = bench.work / "pages-1gb"
    folder.mkdir(exist_ok=True)
    questions = [item["question"] for item in gsm8k(bench, "test")]
    for number in range(CORPUS_FILES):
        path = folder / f"{number}.jsonl"
        if path.exists():
            continue
        chance = random.Random(number)
        lines = []
        size = 0
        while size < FILE_BYTES:
            start = chance.randrange(len(bench.sentences) - PAGE_SENTENCES)
            sentences = bench.sentences[start : start + PAGE_SENTENCES]
            if len(lines) % PAGES_A_LEAK == 0:
                sentences[PAGE_SENTENCES // 2] = chance.choice(questions)
            lines.append(json.dumps({"id": f"{number}-{len(lines)}", "text": " ".join(sentences)}) + "\n")
            size += len(lines[-1])
        path.write_text("".join(lines))
    return folder


def speed(bench: Workbench) -> None:
    corpus = pages_folder(bench)
    header("", "Seconds", "Peak memory", "Pages removed")
    with TemporaryDirectory(dir=bench.work) as scratch:
        test = Path(scratch, "test.jsonl")
        write_rows(test, gsm8k(bench, "test"))
        runs = {
            "`decontaminate`, 0.1 GB": [corpus / "0.jsonl"],
            "The same on one core": [corpus / "0.jsonl", "--workers", 1],
            "`decontaminate`, 1 GB": [corpus],
        }
        for name, inputs in runs.items():
            run = measure_command("decontaminate", *inputs, "--against", test, "--out", Path(scratch, "clean.jsonl"))
            row(name, f"{run.seconds:.1f}", f"{run.peak_bytes / 1e6:.0f} MB", run.summary["removed"])

        # datatrove takes each page by itself, so its time is in proportion to their number.
        part = Path(scratch, "part")
        part.mkdir()
        files = sorted(corpus.glob("*.jsonl"))
        for file in files[:PEER_FILES]:
            (part / file.name).symlink_to(file.absolute())
        python = os.environ.get("DATATROVE_PYTHON", sys.executable)
        command = [python, Path(__file__).with_name("datatrove_filter.py"), part, test, Path(scratch, "peer")]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        own = measure_command("decontaminate", part, "--against", test, "--out", Path(scratch, "clean.jsonl"))
        kept = sum(path.read_bytes().count(b"\n") for path in Path(scratch, "peer/clean").iterdir())
        size = f"{PEER_FILES / len(files):g} GB"
        row(f"`decontaminate`, {size}", f"{own.seconds:.1f}", f"{own.peak_bytes / 1e6:.0f} MB", own.summary["removed"])
        row(f"datatrove, {size}", f"{seconds:.0f}: {seconds / own.seconds:.1f}×", "", own.summary["records"] - kept)


def select_cost(bench: Workbench) -> None:
    """A warm selection whose excluded texts are the task's test rows, and then other tasks' rows."""
    bank = sentsift.Bank.open(bench.bank(1))
    others = shuffled([text for task in TASK_DOMAINS for text in texts_of(bench.task(task)[200:])])
    header("Task", "Seconds without containment", "With it", "Ratio")
    for task in "sst2", "trec", "ag_news":
        excluded = [*texts_of(bench.task(task, "test")), *others][:EXCLUDED_TEXTS]

        def select() -> None:
            assert len(bank.select(bench.examples(task), SELECTED_ROWS, exclude=excluded).table) == SELECTED_ROWS  # noqa: B023

        without, with_it = [], []
        for _ in range(TIMINGS):
            with_it.append(seconds_of(select))
            with patch("sentsift.selection.retrieval.blocklist.passages_to_block", lambda _: Containment([])):
                without.append(seconds_of(select))
        row(task, f"{median(without):.2f}", f"{median(with_it):.2f}", f"{median(with_it) / median(without):.2f}")


def budget(bench: Workbench) -> None:
    """The tokens are counted again with transformers alone."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(CHAT_MODEL)
    options = {"tokens": BUDGET, "tokenizer": CHAT_MODEL}
    header("A budget of a million tokens", "Rows", "Tokens")
    texts = sentsift.Bank.open(bench.bank(1)).select(bench.examples("sst2"), **options).table["text"].to_pylist()
    row("Sentences", f"{len(texts):,}", f"{sum(len(ids) + 1 for ids in tokenizer(texts)['input_ids']):,}")

    chats = [chat(item["question"], item["answer"]) for item in gsm8k(bench, "train")] + planted_chats(bench)
    with TemporaryDirectory(dir=bench.work) as scratch:
        bank = sentsift.Bank.from_texts(chats, scratch, records=True, encoder=bench.bank(1))
        records = list(bank.select(chats[:200], records=True, **options).records())
    tokens = sum(len(tokenizer.apply_chat_template(record["messages"], return_dict=False)) for record in records)
    row("Chats", f"{len(records):,}", f"{tokens:,}")


if __name__ == "__main__":
    run_parts(__doc__, planted, sentences_lost, footers, budget, select_cost, speed)
