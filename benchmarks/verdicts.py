"""How often a report's verdicts are true, when it has only a few examples to go by."""

import argparse
import random
import string
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from data_folder import texts_of
from find_all import banking_bank, banking_rows, labels_by_id, reported_intents
from workbench import Workbench, header, row, run_parts

import sentsift

TASKS = ["sst2", "cr", "trec", "ag_news", "chemprot"]
SAMPLES = 10
EXAMPLES = 10
ROWS = 1000
WARNINGS = ["no better than random", "too little that is like this task"]
VERDICTS = ["better", "unclear", "level", "worse"]
LATIN = (
    "agricola puella nauta silva fluvius bellum oppidum miles dux rex amat portat videt audit mittit venit magnus "
    "parvus bonus malus longus celeriter semper numquam saepe atque enim tamen igitur quoque apud inter propter"
)

Draw = Callable[[random.Random], list]


def nonsense(chance: random.Random) -> list[str]:
    def word() -> str:
        return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9)))

    return [" ".join(word() for _ in range(12)) for _ in range(EXAMPLES)]


def genes(chance: random.Random) -> list[str]:
    return [" ".join("".join(chance.choices("ACGT", k=10)) for _ in range(6)) for _ in range(EXAMPLES)]


def latin(chance: random.Random) -> list[str]:
    return [" ".join(chance.choices(LATIN.split(), k=12)).capitalize() + "." for _ in range(EXAMPLES)]


def source_code(chance: random.Random) -> list[str]:
    lines = Path(argparse.__file__).read_text().splitlines()
    return chance.sample([line.strip() for line in lines if "(" in line and "=" in line and "#" not in line], EXAMPLES)


def tally(bank: sentsift.Bank, name: str, draw: Draw) -> None:
    verdicts: Counter[str] = Counter()
    warnings: list[str] = []
    for seed in range(SAMPLES):
        report = bank.report(bank.select(draw(random.Random(seed)), ROWS))
        verdicts[report.figures["perplexity"].verdict] += 1
        warnings += report.warnings
    warned = [sum(words in warning for warning in warnings) for words in WARNINGS]
    row(name, *(verdicts[verdict] for verdict in VERDICTS), *warned)


def fit(bench: Workbench) -> None:
    """Ten examples of tasks that the bank has text for, and of some that it has none for."""
    bank = sentsift.Bank.open(bench.bank(1))
    header("Ten examples of", *VERDICTS, *WARNINGS)
    for task in TASKS:
        tally(bank, task, lambda chance, task=task: chance.sample(bench.task(task), EXAMPLES))
    for draw in nonsense, genes, latin, source_code:
        tally(bank, draw.__name__.replace("_", " "), draw)


def falling_off(bench: Workbench) -> None:
    """Does the range in which relevance is said to fall off hold the number of an intent's rows?"""
    bank = banking_bank(bench)
    totals = Counter(labels_by_id(bench).values())
    header("Intent", "Rows in the bank", "From 5 examples", "From 40")
    held = Counter()
    for intent in reported_intents(bench):
        texts = texts_of([example for example in banking_rows(bench, "test") if example["label"] == intent])
        cells = []
        for count in 5, 40:
            low, high = bank.report(bank.select(texts[:count], 100), test=["a text"]).relevance.falls_off_between
            held[count] += low <= totals[intent] <= high
            cells.append(f"{low:,} to {high:,}")
        row(intent, totals[intent], *cells)
    row("Ranges that hold it", "", held[5], held[40])


if __name__ == "__main__":
    run_parts(__doc__, fit, falling_off)
