"""Time, memory and disk at 1, 10 and 100 million rows, each command in a new process.

The largest needs 45 GB of free disk while it is built, and is deleted afterwards.
"""

import json
import shutil
import sys
import threading

import numpy as np
import pyarrow.parquet as pq
from workbench import Workbench, header, row

BYTES_A_ROW = 450
MEMORY, SIZE = "2GB", 100_000


def built(bench, corpus, bank):
    """The run, and the most that the disk held above what it did before."""
    free, done = [shutil.disk_usage(bench.work).free], threading.Event()

    def watch():
        while not done.wait(0.5):
            free.append(shutil.disk_usage(bench.work).free)

    threading.Thread(target=watch, daemon=True).start()
    run = bench.index(corpus, bank, "--encoder", bench.bank(1))
    done.set()
    return run, free[0] - min(free)


def selected(bench, bank, size, *options):
    out = bench.work / "scale.parquet"
    run = bench.run("select", bank, bench.work / "scale.jsonl", "--size", size, "--out", out, *options)
    ids = pq.read_table(out, columns=["id"])["id"].to_numpy()
    assert len(ids) == size
    return f"{run.seconds:.1f} s, {run.peak_bytes / 1e9:.2f} GB", ids


def measure(bench, millions):
    corpus, bank = bench.corpus(millions), bench.work / "scale"
    run, most = built(bench, corpus, bank)
    rows, disk = run.summary["kept"], sum(path.stat().st_size for path in bank.rglob("*"))
    build = f"{run.seconds:,.0f} s", f"{rows / run.seconds:,.0f}", f"{run.peak_bytes / 1e9:.2f} GB"
    averaged = "--mode", "label-average", "--memory", MEMORY
    bounded, ids = selected(bench, bank, SIZE, *averaged)
    exact, true = selected(bench, bank, SIZE, *averaged, "--exact")
    default = [selected(bench, bank, SIZE, *options)[0] for options in ([], ["--memory", MEMORY])]
    sizes = f"{disk / 1e9:.2f} GB", f"{most / 1e9:.1f} GB"
    row(f"{rows:,}", *build, *sizes, bounded, exact, f"{np.isin(true, ids).mean():.4f}", *default)


def main():
    bench = Workbench(__doc__, small="leave out the 100 million", keep="keep the largest bank")
    sizes = (1, 10) if bench.args.small else (1, 10, 100)
    if shutil.disk_usage(bench.work).free < (need := sizes[-1] * 1e6 * BYTES_A_ROW):
        sys.exit(f"This needs {need / 1e9:.0f} GB free in {bench.work}. Pass another --work, or --small.")
    examples = bench.task("sst2")[: bench.yardstick.EXAMPLES]
    (bench.work / "scale.jsonl").write_text("".join(json.dumps(example) + "\n" for example in examples))
    build = "Build", "Rows a second", "Peak memory", "Disk", "Disk while building"
    header("Rows", *build, f"label-average, {MEMORY}", "--exact", "Recall", "blend", f"blend, {MEMORY}")
    try:
        for millions in sizes:
            shutil.rmtree(bench.work / "scale", ignore_errors=True)
            measure(bench, millions)
    finally:
        for name in () if bench.args.keep else ("scale", "corpus-100m"):
            shutil.rmtree(bench.work / name, ignore_errors=True)


if __name__ == "__main__":
    main()
