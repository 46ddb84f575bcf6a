"""Peak memory where rows are no measure of it: long rows, many exclusions, and one huge example.

Each command runs in a new process. Memory is the peak resident size, with mapped pages. It needs Linux.
"""

from pathlib import Path

from data_folder import write_rows
from workbench import Workbench, header, holds_bank, measure_command, row, run_parts

from sentsift import Bank
from service import serving

LONG_ROWS = 5000
LONG_CHARACTERS = 20_000
EXAMPLE_BYTES = 15 << 20
EXCLUSIONS = [(200_000, "700MB"), (200_000, "800MB"), (1_000_000, "1GB"), (1_000_000, "1.4GB")]
"""How many texts are excluded, and under which budget."""


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.2f} GB"


def joined_rows(sentences: list[str], count: int, characters: int) -> list[str]:
    """Texts of exactly so many characters, each of consecutive sentences."""
    whole = " ".join(sentences)
    assert len(whole) >= count * characters
    return [whole[start : start + characters] for start in range(0, count * characters, characters)]


def examples_file(bench: Workbench) -> Path:
    path = bench.work / "examples.jsonl"
    write_rows(path, bench.examples("sst2"))
    return path


def long_bank(bench: Workbench) -> Path:
    folder = bench.work / "bank-long"
    if not holds_bank(folder):
        Bank.from_texts(joined_rows(bench.sentences, LONG_ROWS, LONG_CHARACTERS), folder, encoder=str(bench.bank(1)))
    return folder


def long_rows(bench: Workbench) -> None:
    bank = long_bank(bench)
    examples = examples_file(bench)
    out = bench.work / "selected.parquet"
    header(f"{LONG_ROWS:,} rows of {LONG_CHARACTERS:,} characters, --memory 1GB", "Peak memory", "Seconds")
    for size in 10, LONG_ROWS:
        for words in ["select", bank, examples, "--size", size, "--out", out], ["report", out]:
            run = measure_command(*words, "--memory", "1GB")
            row(f"`{words[0]}`, {size:,} rows", gigabytes(run.peak_bytes), f"{run.seconds:.0f}")
    with serving(bank, "--memory", "1GB") as service:
        row("`serve`, once ready", gigabytes(service.peak_bytes()), "")
        for route, size in [("select", 10), ("select", LONG_ROWS), ("report", LONG_ROWS)]:
            body = {"examples": bench.examples("sst2"), "size": size}
            seconds = service.http.post(f"/v1/{route}", json=body).raise_for_status().elapsed.total_seconds()
            row(f"and after `/v1/{route}`, {size:,} rows", gigabytes(service.peak_bytes()), f"{seconds:.0f}")


def exclusions(bench: Workbench) -> None:
    excluded = bench.work / "excluded.jsonl"
    select = ["select", bench.bank(1), examples_file(bench), "--size", 1000, "--out", bench.work / "selected.parquet"]
    header("Excluded texts", "--memory", "Peak memory", "Seconds")
    for count, memory in EXCLUSIONS:
        # They are new sentences, so that the bank still has rows to give.
        write_rows(excluded, ({"text": " ".join(text.split()[::-1])} for text in bench.sentences[:count]))
        words = [*select, "--exclude", excluded, "--memory", memory]
        try:
            run = measure_command(*words)
        except SystemExit as refusal:
            row(f"{count:,}", memory, str(refusal.code).strip().splitlines()[0], "")
        else:
            row(f"{count:,}", memory, gigabytes(run.peak_bytes), f"{run.seconds:.0f}")


def huge_example(bench: Workbench) -> None:
    huge = bench.work / "huge.jsonl"
    write_rows(huge, [{"text": text} for text in joined_rows(bench.sentences, 1, EXAMPLE_BYTES)])
    header("Examples", "Peak memory", "Seconds")
    for name, examples in {"200 sentences": examples_file(bench), "One of 15 MiB": huge}.items():
        run = measure_command("select", bench.bank(1), examples, "--size", 10, "--out", bench.work / "selected.parquet")
        row(name, gigabytes(run.peak_bytes), f"{run.seconds:.0f}")


if __name__ == "__main__":
    run_parts(__doc__, long_rows, exclusions, huge_example)
