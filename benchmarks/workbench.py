"""What the benchmarks share: their arguments, the corpora and banks they run on, the clock and their tables."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from data_folder import DataFolder, Rows
from synthetic_corpus import grow_corpus
from yardstick import EXAMPLES, Yardstick

from sentsift import Bank, SentsiftWarning

SENTSIFT = str(Path(sys.executable).with_name("sentsift"))
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

Result = TypeVar("Result")


class CommandRun(NamedTuple):
    """What one `sentsift` command took, and the summary that it printed with --json."""

    seconds: float
    peak_bytes: int
    summary: dict


class Workbench:
    """Parses a benchmark's command line, and gives it data and banks. What it builds is kept for later runs.

    Args:
        description: What --help says that the benchmark does.
        **flags: The name and the help text of each of the benchmark's own flags. Their values are in `args`.
    """

    def __init__(self, description: str, **flags: str) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="the data folder, as docs/benchmark-data.md describes it")
        parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where corpora and banks are kept")
        for name, help_text in flags.items():
            parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=help_text)
        self.args = parser.parse_args()
        self.data: Path = self.args.data
        if not self.data.is_dir():
            parser.error(f"{self.data} is not a folder. docs/benchmark-data.md says how to make one.")
        self._data_folder = DataFolder(self.data)
        self.work: Path = self.args.work
        self.work.mkdir(parents=True, exist_ok=True)

    def chosen_parts(self, names: Iterable[str]) -> list[str]:
        """Those of the named flags that were passed, or all of them if none was."""
        names = list(names)
        passed = [name for name in names if getattr(self.args, name)]
        return passed or names

    @cached_property
    def yardstick(self) -> Yardstick:
        return Yardstick(self._data_folder.domain_of_sentence)

    @cached_property
    def sentences(self) -> list[str]:
        """The million real sentences."""
        return list(self._data_folder.domain_of_sentence)

    def task(self, name: str, part: str = "train") -> Rows:
        """The shuffled rows of a task's "train" or "test" part."""
        return self._data_folder.task(name, part)

    def examples(self, task: str) -> Rows:
        """The training rows that a task's selections are made from."""
        return self.task(task)[:EXAMPLES]

    def corpus(self, millions: int) -> Path:
        """The folder of the million real sentences, or of a synthetic corpus that is grown from them."""
        if millions == 1:
            return self.data / "bank"
        folder = self.work / f"corpus-{millions}m"
        grow_corpus(self._data_folder.bank_files(), folder, millions)
        return folder

    def bank(self, millions: int) -> Path:
        """The bank's folder, built with the defaults if it is not there. Larger ones reuse the million's encoder."""
        folder = self.work / f"bank-{millions}m"
        if not holds_bank(folder):
            encoder = None if millions == 1 else str(self.bank(1))
            Bank.build(self.corpus(millions), folder, encoder=encoder)
        return folder

    def inverted_bank(self, millions: int) -> Path:
        return self.reindexed(millions, "ivf", "--index", "ivf")

    def reindexed(self, millions: int, name: str, *options: str) -> Path:
        """That bank after `sentsift reindex` with these options. The files that stay the same are shared."""
        folder = self.work / f"bank-{millions}m-{name}"
        if not folder.exists():
            unfinished = folder.with_suffix(".unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            shutil.copytree(self.bank(millions), unfinished, copy_function=os.link)
            run = measure_command("reindex", unfinished, *options)
            print(f"reindex {' '.join(options)} took {run.seconds:.0f} s.")
            unfinished.rename(folder)
        return folder

    def chinese_bank(self) -> Bank:
        return Bank.build(self.data / "bank-zh", self.work / "bank-zh")


def run_parts(description: str, *parts: Callable[[Workbench], None]) -> None:
    """Run a benchmark that has parts. Each is a function with a flag of its name. With no flag, all are run."""
    parts_by_name = {part.__name__: part for part in parts}
    flags = {name: f"only {name}" for name in parts_by_name}
    bench = Workbench(description, **flags)
    warnings.simplefilter("ignore", SentsiftWarning)
    for name in bench.chosen_parts(parts_by_name):
        parts_by_name[name](bench)


def holds_bank(folder: Path) -> bool:
    return (folder / "manifest.json").exists()


def selected_texts(bank: Bank, examples: Rows, size: int, **options: Any) -> list[str]:
    return bank.select(examples, size, **options).table["text"].to_pylist()


def command_line(*words: object) -> list[str]:
    """A `sentsift` command, ready for subprocess."""
    return [SENTSIFT, *map(str, words)]


def measure_command(*words: object, variables: dict[str, str] | None = None) -> CommandRun:
    """Run a `sentsift` command in a new process, with some more environment variables. Exit if it fails."""
    command = [sys.executable, Path(__file__).with_name("measure_command.py"), *command_line(*words, "--json")]
    process = subprocess.run(command, capture_output=True, env=os.environ | (variables or {}))
    if process.returncode != 0:
        sys.exit(process.stderr.decode())
    return CommandRun(**json.loads(process.stdout))


def measure_build(corpus: Path, out: Path, *options: object, variables: dict[str, str] | None = None) -> CommandRun:
    """Run the whole `sentsift index` command, after deleting whatever is in `out`."""
    shutil.rmtree(out, ignore_errors=True)
    return measure_command("index", corpus, "--out", out, *options, variables=variables)


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The median seconds of some runs, and the last one's result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def seconds_of(work: Callable[[], object], repeats: int = 1) -> float:
    """The median seconds of some runs."""
    seconds, _ = timed(work, repeats)
    return seconds


def header(*cells: object) -> None:
    """Start a Markdown table."""
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def percent(share: float) -> str:
    """A share in per cent, without the sign: 0.8512 is "85.1"."""
    return f"{100 * share:.1f}"


def percent_with_deviation(mean: float, deviation: float) -> str:
    return f"{percent(mean)} ± {percent(deviation)}"
