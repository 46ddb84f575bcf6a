"""What the benchmarks share: their arguments, the corpora and banks they run on, and the clock."""

import argparse
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
import warnings
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift import Bank, SentsiftWarning

SENTSIFT = str(Path(sys.executable).with_name("sentsift"))


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    summary: dict


class Workbench:
    def __init__(self, description, **flags):
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="the data folder; yardstick.py lies beside it")
        parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where corpora and banks are kept")
        for name, text in flags.items():
            parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=text)
        self.args = parser.parse_args()
        self.data, self.work = self.args.data, self.args.work
        self.work.mkdir(parents=True, exist_ok=True)

    @cached_property
    def yardstick(self):
        spec = importlib.util.spec_from_file_location("yardstick", self.data.parent / "yardstick.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    @cached_property
    def sentences(self):
        return list(self.yardstick.bank_domains())

    def task(self, name, part="train"):
        """A task's rows, shuffled as the yardstick does: its examples are the first 200 training rows."""
        return self.yardstick.shuffled(self.yardstick.read_rows(self.data / "tasks" / name / f"{part}.jsonl.zst"))

    def corpus(self, millions):
        """The real million, or each of its files grown by joining halves of its own sentences."""
        if millions == 1:
            return self.data / "bank"
        folder = self.work / f"corpus-{millions}m"
        folder.mkdir(exist_ok=True)
        for seed, path in enumerate(sorted((self.data / "bank").glob("*.zst"))):
            if not (folder / path.name).exists():
                with pa.output_stream(str(folder / ".partial"), compression="zstd") as stream:
                    stream.write(_recombined(self.yardstick.read_lines(path), millions, seed))
                (folder / ".partial").rename(folder / path.name)
        return folder

    def bank(self, millions):
        """The bank's folder, built with the defaults if it is not there. Larger ones reuse the million's encoder."""
        folder = self.work / f"bank-{millions}m"
        if not (folder / "manifest.json").exists():
            Bank.build(self.corpus(millions), folder, encoder=None if millions == 1 else str(self.bank(1)))
        return folder

    def index(self, inputs, out, *options, **environment):
        """Run the whole command in a new process, into an empty folder."""
        shutil.rmtree(out, ignore_errors=True)
        return self.run("index", inputs, "--out", out, *options, **environment)

    def run(self, *arguments, **environment):
        command = [SENTSIFT, *arguments, "--json"]
        # A child's peak starts from that of the process that forked it, so a small one stands between.
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, *map(str, command)], capture_output=True, env=os.environ | environment
        )
        if done.returncode:
            sys.exit(done.stderr.decode())
        return Run(*json.loads(done.stdout))


_MEASURE = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
summary = json.loads(subprocess.check_output(sys.argv[1:]))
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
print(json.dumps([time.perf_counter() - started, peak, summary]))
"""


def run_parts(description, *parts):
    """Each part is a function of the workbench, with a flag of its name. With no flag, all are run."""
    bench = Workbench(description, **{part.__name__: f"only {part.__name__}" for part in parts})
    warnings.simplefilter("ignore", SentsiftWarning)
    for part in [part for part in parts if getattr(bench.args, part.__name__)] or parts:
        part(bench)


def timed(work, repeats=1):
    """The median seconds of some runs, and the last one's result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def _recombined(lines, times, seed):
    """The bytes of a file."""
    text, words = pa.large_string(), [line.split() for line in lines]
    heads = pa.array((" ".join(line[: (len(line) + 1) // 2]) for line in words), text)
    tails = pa.array((" ".join(["", *line[(len(line) + 1) // 2 :]]) + "\n" for line in words), text)
    first, second = np.random.default_rng(seed).integers(len(lines), size=(2, len(lines) * times * 11 // 10))
    made = pc.binary_join_element_wise(heads.take(first), tails.take(second), pa.scalar("", text))
    kept = pc.unique(pa.chunked_array([pa.array((f"{line}\n" for line in lines), text), made]))[: len(lines) * times]
    return kept.buffers()[2][: pc.sum(pc.binary_length(kept)).as_py()]
