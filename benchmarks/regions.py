"""The default mode beside an earlier release, as the bank grows, and with a length filter or many labels.

Set PEER to the `sentsift` program in that release's virtual environment. --growth and --large need 45 GB of free disk.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow.parquet as pq
from data_folder import read_rows, shuffled, write_rows
from workbench import Workbench, header, row, run_parts
from yardstick import TASK_DOMAINS

from sentsift import Bank

SIZE = 10_000
LARGE_SIZE = 100_000
LONG_ROWS = 500
"""The million has few rows of 100 words."""
EXAMPLES_PER_INTENT = 30
LABELS_PER_INTENT = 10
HERE = Path(__file__).parent


def environments() -> dict[str, Path]:
    """The folder of programs of each release."""
    if "PEER" not in os.environ:
        sys.exit("Set PEER to the sentsift program of the release to compare with.")
    return {"Earlier": Path(os.environ["PEER"]).parent, "This": Path(sys.executable).parent}


def warm_seconds(programs: Path, bank: Path, requests: list[dict]) -> list[float]:
    command = [programs / "python", HERE / "measure_requests.py", bank]
    return json.loads(subprocess.check_output(command, input=json.dumps(requests).encode()))


def task_requests(bench: Workbench) -> list[dict]:
    return [{"examples": bench.examples(task), "size": SIZE} for task in TASK_DOMAINS]


def million(bench: Workbench) -> None:
    header(f"{SIZE:,} rows of the million", "Mean", *TASK_DOMAINS)
    for name, programs in environments().items():
        seconds = warm_seconds(programs, bench.bank(1), task_requests(bench))
        row(name, *(f"{figure:.2f} s" for figure in [mean(seconds), *seconds]))

    bank = Bank.open(bench.bank(1))
    recalls = []
    for request in task_requests(bench):
        found, exact = (bank.select(**request, exact=exact).table["id"] for exact in (False, True))
        recalls.append(np.isin(exact, found).mean())
    row("Its share of the rows of --exact", *(f"{figure:.3f}" for figure in [mean(recalls), *recalls]))


def compare_two(bench: Workbench, titles: list[str], requests: list[dict]) -> None:
    header("Release", *titles, "Ratio")
    for name, programs in environments().items():
        first, second = warm_seconds(programs, bench.bank(1), requests)
        row(name, f"{first:.2f} s", f"{second:.2f} s", f"{second / first:.1f}×")


def lengths(bench: Workbench) -> None:
    plain = {"examples": bench.examples("sst2"), "size": LONG_ROWS}
    compare_two(bench, [f"{LONG_ROWS} rows", "--min-words 100"], [plain, plain | {"min_words": 100}])


def labels(bench: Workbench) -> None:
    """Banking77's intents, and the same examples with each intent dealt out to ten labels."""
    train = shuffled(read_rows(bench.data / "intents/banking77/train.jsonl.zst"))
    examples = []
    for intent in sorted({example["label"] for example in train}):
        examples += [example for example in train if example["label"] == intent][:EXAMPLES_PER_INTENT]
    dealt_out = [
        {"text": example["text"], "label": f"{example['label']} {place % LABELS_PER_INTENT}"}
        for place, example in enumerate(examples)
    ]
    compare_two(
        bench, ["77 labels", "770 labels"], [{"examples": each, "size": SIZE} for each in (examples, dealt_out)]
    )


def growth(bench: Workbench) -> None:
    header(f"{SIZE:,} rows", "Mean", *TASK_DOMAINS)
    for millions in 10, 100:
        seconds = warm_seconds(environments()["This"], bench.bank(millions), task_requests(bench))
        row(f"Of {millions} million", *(f"{figure:.2f} s" for figure in [mean(seconds), *seconds]))


def large(bench: Workbench) -> None:
    """Whole commands on sst2, each in a new process."""
    bank = bench.bank(100)
    examples_file = bench.work / "regions.jsonl"
    out = bench.work / "regions.parquet"
    write_rows(examples_file, bench.examples("sst2"))

    def select(name: str, programs: Path, *options: str) -> np.ndarray:
        command = [programs / "sentsift", "select", bank, examples_file, "--size", str(LARGE_SIZE), "--out", out]
        measuring = [sys.executable, HERE / "measure_command.py", *command, *options, "--json"]
        run = json.loads(subprocess.check_output(measuring, stderr=subprocess.DEVNULL))
        row(" ".join([name, *options]), f"{run['seconds']:.1f} s", f"{run['peak_bytes'] / 1e9:.2f} GB")
        return pq.read_table(out, columns=["id"])["id"].to_numpy()

    header(f"{LARGE_SIZE:,} rows of 100 million", "Time", "Peak memory")
    earlier, this = (select(name, programs) for name, programs in environments().items())
    select("This", environments()["This"], "--memory", "2GB")
    exact = select("This", environments()["This"], "--memory", "2GB", "--exact")
    print(f"\nIt has {np.isin(exact, this).mean():.3f} of the rows of --exact,", end=" ")
    print(f"and {np.isin(earlier, this).mean():.3f} of the earlier release's.")


if __name__ == "__main__":
    run_parts(__doc__, million, lengths, labels, growth, large)
