"""The default mode beside an earlier release, as the bank grows, and with a length filter or many labels.

Set PEER to the `sentsift` program in that release's virtual environment. --growth and --large need 30 GB of free disk.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as pq
from data_folder import read_rows, shuffled, write_rows
from workbench import Workbench, header, row, run_parts
from yardstick import TASK_DOMAINS

from sentsift import Bank
from sentsift.indexer.index import open_index
from sentsift.indexer.index.flat import FlatBlocks
from sentsift.indexer.search.scanners import preload
from sentsift.indexer.storage.store import Store

SIZE = 10_000
LARGE_SIZE = 100_000
LONG_ROWS = 500
"""The million has few rows of 100 words."""
EXAMPLES_PER_INTENT = 30
LABELS_PER_INTENT = 10
REPEATS = 3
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


def report_in_turns(bench: Workbench, runs: dict[str, tuple[Path, Path]], rounds: int) -> None:
    """A row of warm times for each pair of programs and a bank. They take turns, as a shared machine's speed drifts."""
    requests = task_requests(bench)
    by_round = [[warm_seconds(programs, bank, requests) for programs, bank in runs.values()] for _ in range(rounds)]
    for name, seconds in zip(runs, np.mean(by_round, axis=0), strict=True):
        row(name, *(f"{figure:.2f} s" for figure in [seconds.mean(), *seconds]))


def million(bench: Workbench) -> None:
    header(f"{SIZE:,} rows of the million", "Mean", *TASK_DOMAINS)
    runs = {name: (programs, bench.bank(1)) for name, programs in environments().items()}
    runs["This, with --keep-vectors"] = environments()["This"], bench.reindexed(1, "kept", "--keep-vectors")
    report_in_turns(bench, runs, REPEATS)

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
    programs = environments()["This"]
    runs = {}
    for millions in 10, 100:
        runs[f"Of {millions} million, flat"] = programs, bench.bank(millions)
        runs[f"Of {millions} million, inverted"] = programs, bench.inverted_bank(millions)
    report_in_turns(bench, runs, rounds=2)


def whole_commands(bench: Workbench, millions: int, size: int) -> None:
    """Commands on sst2, each in a new process. A bank's first command checks its files, which later ones need not."""
    flat, inverted = bench.bank(millions), bench.inverted_bank(millions)
    earlier, this = environments().values()
    examples_file = bench.work / "regions.jsonl"
    out = bench.work / "regions.parquet"
    write_rows(examples_file, bench.examples("sst2"))
    cache = bench.work / "regions-cache"
    shutil.rmtree(cache, ignore_errors=True)

    def select(programs: Path, bank: Path, *options: str) -> tuple[dict, np.ndarray]:
        """What the command took, and its ids."""
        command = [programs / "sentsift", "select", bank, examples_file, "--size", str(size), "--out", out]
        measuring = [sys.executable, HERE / "measure_command.py", *command, *options, "--json"]
        variables = os.environ | {"SENTSIFT_CACHE": str(cache / bank.name)}
        run = json.loads(subprocess.check_output(measuring, stderr=subprocess.DEVNULL, env=variables))
        return run, pq.read_table(out, columns=["id"])["id"].to_numpy()

    results = {"Inverted, the first command": [select(this, inverted)], "Flat, the first command": [select(this, flat)]}
    commands = {
        "Earlier": (earlier, flat),
        "Flat": (this, flat),
        "Flat, --memory 2GB": (this, flat, "--memory", "2GB"),
        "Inverted": (this, inverted),
        "Inverted, --memory 2GB": (this, inverted, "--memory", "2GB"),
    }
    for _ in range(REPEATS):  # They too take turns.
        for name, command in commands.items():
            results.setdefault(name, []).append(select(*command))

    exact_file = bench.work / f"regions-exact-{millions}m.npy"  # It takes as long as a build.
    if not exact_file.exists():
        np.save(exact_file, select(this, flat, "--memory", "2GB", "--exact")[1])
    exact = np.load(exact_file)
    header(f"{size:,} rows of {millions} million", "Times", "Peak memory", "Its share of the rows of --exact")
    for name, measured in results.items():
        runs, ids = zip(*measured, strict=True)
        times = ", ".join(f"{run['seconds']:.1f} s" for run in runs)
        peak_bytes = max(run["peak_bytes"] for run in runs)
        row(name, times, f"{peak_bytes / 1e9:.2f} GB", f"{np.isin(exact, ids[0]).mean():.3f}")


def medium(bench: Workbench) -> None:
    whole_commands(bench, 10, SIZE)


def large(bench: Workbench) -> None:
    whole_commands(bench, 100, LARGE_SIZE)


def lists(bench: Workbench) -> None:
    """How much of an inverted index a request reads, and what share of a flat bank's rows it finds."""
    header("Request", *TASK_DOMAINS)
    for millions, size in (1, 1000), (10, SIZE):
        flat = Bank.open(bench.bank(millions))
        for mode in "blend", "label-average":
            cells = []
            for task in TASK_DOMAINS:
                request = {"examples": bench.examples(task), "size": size, "mode": mode}
                found, read_share = select_from_lists(bench.inverted_bank(millions), request)
                cells.append(f"{read_share:.0%} / {np.isin(flat.select(**request).table['id'], found).mean():.3f}")
            row(f"{mode}, {size:,} of {millions} million", *cells)


def select_from_lists(folder: Path, request: dict) -> tuple[np.ndarray, float]:
    """The selection's ids, and the share of the bank's codes that were read for it."""
    preload(Store.open(folder))  # The first reading of a file is of all of it.
    store = Store.open(folder)
    with (
        patch.object(FlatBlocks, "_start_reading"),  # a region is flat, and is no part of the files
        patch.object(open_index, "request_pages", wraps=open_index.request_pages) as reading,
    ):
        ids = Bank(store).select(**request).table["id"].to_numpy()
    bytes_by_address = dict(call.args for call in reading.call_args_list)
    return ids, sum(bytes_by_address.values()) / store.info().index_bytes


if __name__ == "__main__":
    run_parts(__doc__, million, lengths, labels, lists, medium, growth, large)
