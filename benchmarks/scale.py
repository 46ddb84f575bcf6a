"""Time, memory and disk from a million rows to a quarter of a billion, each command in a new process.

--large needs 20 GB of free disk, and --largest 55 GB. Their banks and corpora are deleted afterwards.
"""

import shutil
import sys
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from data_folder import write_rows
from sampling import sampling
from workbench import CommandRun, Workbench, header, measure_build, measure_command, row, run_parts

DISK_BYTES_A_ROW = 200
"""The room that a corpus and its bank need."""
MEMORY_LIMIT = "2GB"
SELECTIONS = [("blend", 10_000), ("blend", 100_000), ("label-average", 100_000)]
KEPT_CORPUS_MILLIONS = 10
LARGEST_MILLIONS = 260
"""Some of them are repeats."""


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def build_and_watch_disk(bench: Workbench, corpus: Path, bank: Path) -> tuple[CommandRun, float]:
    """The run, and the most bytes that the disk held above what it did before."""
    free_before = free_bytes(bench.work)
    with sampling(partial(free_bytes, bench.work), pause_seconds=0.5) as free_samples:
        run = measure_build(corpus, bank, "--encoder", bench.bank(1))
    least_free = min([free_before, *free_samples])
    return run, free_before - least_free


def report_build(bench: Workbench, corpus: Path, bank: Path) -> None:
    build, building_bytes = build_and_watch_disk(bench, corpus, bank)
    rows = build.summary["kept"]
    bank_bytes = sum(path.stat().st_size for path in bank.rglob("*"))
    header("Rows", "Build", "Rows a second", "Peak memory", "Disk", "Disk while building")
    row(
        f"{rows:,}",
        f"{build.seconds:,.0f} s",
        f"{rows / build.seconds:,.0f}",
        f"{build.peak_bytes / 1e9:.2f} GB",
        f"{bank_bytes / 1e9:.2f} GB",
        f"{building_bytes / 1e9:.2f} GB",
    )


def report_selections(bench: Workbench, bank: Path) -> None:
    examples_file = bench.work / "scale.jsonl"
    out = bench.work / "scale.parquet"
    write_rows(examples_file, bench.examples("sst2"))
    header(f"Under --memory {MEMORY_LIMIT}", "Time", "Peak memory")
    for number, (mode, size) in enumerate([SELECTIONS[0], *SELECTIONS]):
        options = "--mode", mode, "--size", size, "--memory", MEMORY_LIMIT
        run = measure_command("select", bank, examples_file, "--out", out, *options)
        assert pq.read_metadata(out).num_rows == size
        title = f"{mode}, {size:,} rows" + (", as the first command" if number == 0 else "")
        row(title, f"{run.seconds:.1f} s", f"{run.peak_bytes / 1e9:.2f} GB")


def report_size(bench: Workbench, millions: int) -> None:
    bank = bench.work / "scale"
    shutil.rmtree(bank, ignore_errors=True)
    needed_bytes = millions * 1e6 * DISK_BYTES_A_ROW
    if free_bytes(bench.work) < needed_bytes:
        sys.exit(f"This needs {needed_bytes / 1e9:.0f} GB free in {bench.work}. Pass another --work, or --small.")
    try:
        report_build(bench, bench.corpus(millions), bank)
        report_selections(bench, bank)
    finally:
        shutil.rmtree(bank, ignore_errors=True)
        if millions > KEPT_CORPUS_MILLIONS:
            shutil.rmtree(bench.work / f"corpus-{millions}m", ignore_errors=True)


def small(bench: Workbench) -> None:
    report_size(bench, 1)
    report_size(bench, 10)


def large(bench: Workbench) -> None:
    report_size(bench, 100)


def largest(bench: Workbench) -> None:
    report_size(bench, LARGEST_MILLIONS)


if __name__ == "__main__":
    run_parts(__doc__, small, large, largest)
