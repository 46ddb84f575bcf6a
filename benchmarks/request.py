"""The time of a whole warm request, filters and fetching included, beside DSIR's package on the same text."""

import json
import tempfile
from pathlib import Path
from statistics import mean

from data_selection import HashedNgramDSIR
from workbench import Workbench, header, row, timed

from sentsift import Bank


def dsir_seconds(sentences, examples, size):
    """Its three documented steps on all cores, with the bank already saved as the JSON Lines that it reads."""
    with tempfile.TemporaryDirectory() as folder:
        raw, target = Path(folder, "raw.jsonl"), Path(folder, "target.jsonl")
        raw.write_text("".join(json.dumps({"text": text}) + "\n" for text in sentences))
        target.write_text("".join(json.dumps(example) + "\n" for example in examples))
        dsir = HashedNgramDSIR([str(raw)], [str(target)], f"{folder}/cache", min_example_length=0)
        steps = [
            dsir.fit_importance_estimator,
            dsir.compute_importance_weights,
            lambda: dsir.resample(f"{folder}/out", size, f"{folder}/resampling"),
        ]
        return [timed(step)[0] for step in steps]


def main():
    bench = Workbench(__doc__)
    bank = Bank.open(bench.bank(1))
    tasks = {task: bench.task(task)[: bench.yardstick.EXAMPLES] for task in bench.yardstick.DOMAINS}

    def seconds(examples, size, mode, repeats):
        median, table = timed(lambda: bank.select(examples, size, mode=mode).table, repeats)
        assert len(table) == size
        return median

    seconds(tasks["sst2"], 100, "blend", 1)
    steps = dsir_seconds(bench.sentences, tasks["sst2"], 10_000)
    print(f"DSIR: {sum(steps):.0f} s (fit {steps[0]:.0f}, weigh {steps[1]:.0f}, resample {steps[2]:.0f})")
    header(
        "Mode", "10,000 rows (slowest task)", "Times faster than DSIR", "20,000 rows", "200,000 rows", "Growth (worst)"
    )
    for mode in "blend", "per-sentence", "label-average", "all-average":
        small, medium, large = (
            [seconds(examples, size, mode, repeats) for examples in tasks.values()]
            for size, repeats in [(10_000, 5), (20_000, 1), (200_000, 1)]
        )
        worst = max(one / other for one, other in zip(large, medium, strict=True))
        row(
            mode,
            f"{mean(small):.2f} s ({max(small):.2f})",
            f"{sum(steps) / mean(small):.0f}",
            f"{mean(medium):.2f} s",
            f"{mean(large):.1f} s",
            f"{mean(large) / mean(medium):.1f}× ({worst:.1f})",
        )


if __name__ == "__main__":
    main()
