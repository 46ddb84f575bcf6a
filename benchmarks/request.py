"""The time of a whole warm request, filters and fetching included, beside DSIR's package on the same text."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

from data_folder import Rows, write_rows
from workbench import Workbench, header, row, seconds_of, timed
from yardstick import TASK_DOMAINS

from sentsift import Bank

MODES = ["blend", "per-sentence", "label-average", "all-average"]
SMALL_SIZE = 10_000
MEDIUM_SIZE = 20_000
LARGE_SIZE = 200_000


def report_dsir(sentences: list[str], examples: Rows) -> float:
    """Time DSIR's three documented steps on all cores, and return their total seconds.

    Saving the bank as the JSON Lines that it reads is not counted.
    """
    from data_selection import HashedNgramDSIR

    with tempfile.TemporaryDirectory() as folder:
        bank_file = Path(folder, "raw.jsonl")
        examples_file = Path(folder, "target.jsonl")
        write_rows(bank_file, ({"text": sentence} for sentence in sentences))
        write_rows(examples_file, examples)
        dsir = HashedNgramDSIR([str(bank_file)], [str(examples_file)], f"{folder}/cache", min_example_length=0)
        fitting = seconds_of(dsir.fit_importance_estimator)
        weighing = seconds_of(dsir.compute_importance_weights)
        resampling = seconds_of(partial(dsir.resample, f"{folder}/out", SMALL_SIZE, f"{folder}/resampling"))
    total = fitting + weighing + resampling
    print(f"DSIR: {total:.0f} s (fit {fitting:.0f}, weigh {weighing:.0f}, resample {resampling:.0f})")
    return total


def request_seconds(bank: Bank, examples: Rows, size: int, mode: str, repeats: int = 1) -> float:
    seconds, table = timed(lambda: bank.select(examples, size, mode=mode).table, repeats)
    assert len(table) == size
    return seconds


def report_mode(bank: Bank, examples_by_task: list[Rows], mode: str, dsir_seconds: float | None) -> None:
    small_times = [request_seconds(bank, examples, SMALL_SIZE, mode, repeats=5) for examples in examples_by_task]
    medium_times = [request_seconds(bank, examples, MEDIUM_SIZE, mode) for examples in examples_by_task]
    large_times = [request_seconds(bank, examples, LARGE_SIZE, mode) for examples in examples_by_task]
    growths = [large / medium for large, medium in zip(large_times, medium_times, strict=True)]
    row(
        mode,
        f"{mean(small_times):.2f} s ({max(small_times):.2f})",
        "" if dsir_seconds is None else f"{dsir_seconds / mean(small_times):.0f}",
        f"{mean(medium_times):.2f} s",
        f"{mean(large_times):.1f} s",
        f"{mean(large_times) / mean(medium_times):.1f}× ({max(growths):.1f})",
    )


def main() -> None:
    bench = Workbench(__doc__, no_slow_peers="leave out DSIR")
    bank = Bank.open(bench.bank(1))
    examples_by_task = [bench.examples(task) for task in TASK_DOMAINS]
    request_seconds(bank, bench.examples("sst2"), 100, "blend")  # warms the bank up
    dsir_seconds = None
    if not bench.args.no_slow_peers:
        dsir_seconds = report_dsir(bench.sentences, bench.examples("sst2"))

    header(
        "Mode",
        f"{SMALL_SIZE:,} rows (slowest task)",
        "Times faster than DSIR",
        f"{MEDIUM_SIZE:,} rows",
        f"{LARGE_SIZE:,} rows",
        "Growth (worst)",
    )
    for mode in MODES:
        report_mode(bank, examples_by_task, mode, dsir_seconds)


if __name__ == "__main__":
    main()
