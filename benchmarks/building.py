"""The speed, memory and disk of a build, beside bare model2vec and sentence-transformers, and the time of an append.

Set PEER to the `sentsift` program of another release, and each command is run with that too.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from model2vec import StaticModel
from sampling import sampling
from workbench import MINILM, SENTSIFT, CommandRun, Workbench, header, row, run_parts, seconds_of

from sentsift import Bank

MODEL2VEC_BATCH_ROWS = 8192
TRANSFORMER_SAMPLE_ROWS = 3000
DISK_PAUSE_SECONDS = 0.1
SMALL_BANK_ROWS = 100_000
APPENDED_ROWS = 100
APPENDED_REPEATS = 10
"""So many of the appended rows are in the bank already."""
APPENDS = 5
BUILD_TITLES = ["Time", "Rows/s", "Bare model2vec", "÷ model2vec", "Peak memory"]
SIZE_TITLES = ["Disk a row", "Disk while building", "Memory a row"]


def programs() -> dict[str, str]:
    """The `sentsift` programs that are measured, by their titles."""
    peer = os.environ.get("PEER")
    return {"this": SENTSIFT, "peer": peer} if peer else {"this": SENTSIFT}


def measure_index(program: str, *words: object, variables: dict[str, str] | None = None) -> CommandRun:
    """Run an `index` command in a new process, with some more environment variables."""
    command = [sys.executable, Path(__file__).with_name("measure_command.py"), program, "index", *map(str, words)]
    process = subprocess.run([*command, "--json"], capture_output=True, env=os.environ | (variables or {}))
    if process.returncode != 0:
        sys.exit(process.stderr.decode())
    return CommandRun(**json.loads(process.stdout))


def model2vec_rate(bench: Workbench) -> float:
    """Its rows a second at best: from a list in memory, in batches whose vectors stay in the cache and are dropped."""
    model = StaticModel.from_pretrained(bench.bank(1) / "encoder", quantize_to="float32")
    texts = bench.sentences

    def encode_all() -> None:
        for start in range(0, len(texts), MODEL2VEC_BATCH_ROWS):
            model.encode(texts[start : start + MODEL2VEC_BATCH_ROWS])

    model.encode(texts[:10])  # warms it up
    return len(texts) / seconds_of(encode_all, repeats=3)


def disk_bytes(bank: Path) -> int:
    """The size of a bank without its encoder. A build may be changing it."""
    total = 0
    for folder, _, names in os.walk(bank):
        if Path(folder).name == "encoder":
            continue
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(folder, name).stat().st_size
    return total


def memory_bytes_a_row(bank: Path) -> float:
    script = Path(__file__).with_name("measure_resident.py")
    return float(subprocess.check_output([sys.executable, script, bank]))


def report_builds(bench: Workbench, title: str, corpus: Path, *options: object) -> None:
    """Build with each program, and with an empty cache."""
    header(title, *BUILD_TITLES, *SIZE_TITLES)
    # A shared machine's speed drifts, so model2vec is timed just before and just after.
    rate_before = model2vec_rate(bench)
    for name, program in programs().items():
        bank = bench.work / f"bank-timed-{name}"
        shutil.rmtree(bank, ignore_errors=True)
        with tempfile.TemporaryDirectory() as cache, sampling(partial(disk_bytes, bank), DISK_PAUSE_SECONDS) as sizes:
            run = measure_index(program, corpus, "--out", bank, *options, variables={"SENTSIFT_CACHE": cache})
        rate_after = model2vec_rate(bench)
        bare_rate = (rate_before + rate_after) / 2
        rate_before = rate_after

        rows = run.summary["kept"]
        rate = rows / run.seconds
        row(
            name,
            f"{run.seconds:.1f} s",
            f"{rate:,.0f}",
            f"{bare_rate:,.0f}",
            f"{rate / bare_rate:.2f}",
            f"{run.peak_bytes / 1e9:.2f} GB",
            f"{disk_bytes(bank) / rows:.1f} B",
            f"{max(*sizes, disk_bytes(bank)) / disk_bytes(bank):.2f}×",
            f"{memory_bytes_a_row(bank):.1f} B",
        )
        shutil.rmtree(bank)


def append_seconds(bench: Workbench, program: str, bank: Path) -> float:
    """The median time of some small appends to a copy of the bank."""
    copy = bench.work / "bank-appended"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(bank, copy, copy_function=os.link)  # a bank's files are replaced, and never written to
    more = bench.work / "appended.txt"
    seconds = []
    for number in range(APPENDS):
        texts = random.Random(number).sample(small_bank_texts(bench), APPENDED_ROWS)
        new_texts = [f"{text} That is all, {number}." for text in texts[APPENDED_REPEATS:]]
        more.write_text("\n".join(texts[:APPENDED_REPEATS] + new_texts), encoding="utf-8")
        run = measure_index(program, more, "--out", copy, "--append")
        assert run.summary["dropped"] == {"repeat": APPENDED_REPEATS}
        seconds.append(run.seconds)
    shutil.rmtree(copy)
    return statistics.median(seconds)


def small_bank_texts(bench: Workbench) -> list[str]:
    """Sentences from all over the million. The ten million have them too."""
    return bench.sentences[:: len(bench.sentences) // SMALL_BANK_ROWS]


def transformer(bench: Workbench) -> None:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MINILM, device="cpu")
    sample = random.Random(0).sample(bench.sentences, TRANSFORMER_SAMPLE_ROWS)
    model.encode(sample[:64])  # warms it up
    print(f"sentence-transformers MiniLM, fp32: {len(sample) / seconds_of(partial(model.encode, sample)):.0f} rows/s.")


def first(bench: Workbench) -> None:
    report_builds(bench, "1 million, making the encoder", bench.corpus(1))


def million(bench: Workbench) -> None:
    report_builds(bench, "1 million, encoder at hand", bench.corpus(1), "--encoder", bench.bank(1))


def ten_million(bench: Workbench) -> None:
    report_builds(bench, "10 million, encoder at hand", bench.corpus(10), "--encoder", bench.bank(1))


def append(bench: Workbench) -> None:
    small_bank = bench.work / "bank-small"
    shutil.rmtree(small_bank, ignore_errors=True)
    Bank.from_texts(small_bank_texts(bench), small_bank, encoder=bench.bank(1))
    header(f"Appending {APPENDED_ROWS} rows", f"To {SMALL_BANK_ROWS:,}", "To 10 million", "Ratio")
    for name, program in programs().items():
        to_small = append_seconds(bench, program, small_bank)
        to_large = append_seconds(bench, program, bench.bank(10))
        row(name, f"{to_small:.2f} s", f"{to_large:.2f} s", f"{to_large / to_small:.2f}")


if __name__ == "__main__":
    run_parts(__doc__, transformer, first, million, ten_million, append)
