"""Time, memory and disk at 1, 10 and 100 million rows, each command in a new process.

The largest needs 45 GB of free disk while it is built, and is deleted afterwards.
"""

import shutil
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq
from data_folder import write_rows
from sampling import sampling
from workbench import CommandRun, Workbench, header, measure_build, measure_command, row

DISK_BYTES_A_ROW = 450
"""The room that a corpus and its bank need while the bank is built."""
MEMORY_LIMIT = "2GB"
SELECTION_SIZE = 100_000


class MeasuredSelection(NamedTuple):
    run: CommandRun
    ids: np.ndarray

    @property
    def cost(self) -> str:
        return f"{self.run.seconds:.1f} s, {self.run.peak_bytes / 1e9:.2f} GB"


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def build_and_watch_disk(bench: Workbench, corpus: Path, bank: Path) -> tuple[CommandRun, float]:
    """The run, and the most bytes that the disk held above what it did before."""
    free_before = free_bytes(bench.work)
    with sampling(partial(free_bytes, bench.work), pause_seconds=0.5) as free_samples:
        run = measure_build(corpus, bank, "--encoder", bench.bank(1))
    least_free = min([free_before, *free_samples])
    return run, free_before - least_free


def measure_selection(bank: Path, examples_file: Path, *options: str) -> MeasuredSelection:
    out = examples_file.with_suffix(".parquet")
    run = measure_command("select", bank, examples_file, "--size", SELECTION_SIZE, "--out", out, *options)
    ids = pq.read_table(out, columns=["id"])["id"].to_numpy()
    assert len(ids) == SELECTION_SIZE
    return MeasuredSelection(run, ids)


def report_size(bench: Workbench, millions: int, bank: Path, examples_file: Path) -> None:
    shutil.rmtree(bank, ignore_errors=True)
    build, building_bytes = build_and_watch_disk(bench, bench.corpus(millions), bank)
    rows = build.summary["kept"]
    bank_bytes = sum(path.stat().st_size for path in bank.rglob("*"))

    select = partial(measure_selection, bank, examples_file)
    averaged = select("--mode", "label-average", "--memory", MEMORY_LIMIT)
    exact = select("--mode", "label-average", "--memory", MEMORY_LIMIT, "--exact")
    blend = select()
    limited_blend = select("--memory", MEMORY_LIMIT)
    recall = np.isin(exact.ids, averaged.ids).mean()
    row(
        f"{rows:,}",
        f"{build.seconds:,.0f} s",
        f"{rows / build.seconds:,.0f}",
        f"{build.peak_bytes / 1e9:.2f} GB",
        f"{bank_bytes / 1e9:.2f} GB",
        f"{building_bytes / 1e9:.1f} GB",
        averaged.cost,
        exact.cost,
        f"{recall:.4f}",
        blend.cost,
        limited_blend.cost,
    )


def main() -> None:
    bench = Workbench(__doc__, small="leave out the 100 million", keep="keep the largest bank")
    sizes_in_millions = [1, 10] if bench.args.small else [1, 10, 100]
    needed_bytes = max(sizes_in_millions) * 1e6 * DISK_BYTES_A_ROW
    if free_bytes(bench.work) < needed_bytes:
        sys.exit(f"This needs {needed_bytes / 1e9:.0f} GB free in {bench.work}. Pass another --work, or --small.")
    bank = bench.work / "scale"
    examples_file = bench.work / "scale.jsonl"
    write_rows(examples_file, bench.examples("sst2"))

    build_titles = ["Build", "Rows a second", "Peak memory", "Disk", "Disk while building"]
    selection_titles = [f"label-average, {MEMORY_LIMIT}", "--exact", "Recall", "blend", f"blend, {MEMORY_LIMIT}"]
    header("Rows", *build_titles, *selection_titles)
    try:
        for millions in sizes_in_millions:
            report_size(bench, millions, bank, examples_file)
    finally:
        if not bench.args.keep:
            shutil.rmtree(bank, ignore_errors=True)
            shutil.rmtree(bench.work / "corpus-100m", ignore_errors=True)


if __name__ == "__main__":
    main()
