"""The speed, peak memory and size of a build, beside bare model2vec and sentence-transformers."""

import random
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from model2vec import StaticModel
from workbench import MINILM, Workbench, header, measure_build, row, seconds_of

from sentsift import Bank

MODEL2VEC_BATCH_ROWS = 8192
TRANSFORMER_SAMPLE_ROWS = 3000


class BuildCase(NamedTuple):
    title: str
    corpus: Path
    options: list[object]
    variables: dict[str, str]
    """Environment variables for the command."""


def model2vec_rate(bench: Workbench) -> float:
    """Its rows a second at best: from a list in memory, in batches whose vectors stay in the cache and are dropped."""
    model = StaticModel.from_pretrained(bench.bank(1) / "encoder", quantize_to="float32")
    texts = bench.sentences

    def encode_all() -> None:
        for start in range(0, len(texts), MODEL2VEC_BATCH_ROWS):
            model.encode(texts[start : start + MODEL2VEC_BATCH_ROWS])

    model.encode(texts[:10])  # warms it up
    return len(texts) / seconds_of(encode_all, repeats=3)


def transformer_rate(bench: Workbench) -> float:
    """The rows a second of MiniLM through sentence-transformers, on a sample."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MINILM, device="cpu")
    sample = random.Random(0).sample(bench.sentences, TRANSFORMER_SAMPLE_ROWS)
    model.encode(sample[:64])  # warms it up
    return len(sample) / seconds_of(partial(model.encode, sample))


def disk_bytes(bank: Path) -> int:
    """The size of a bank without its encoder."""
    return sum(path.stat().st_size for path in bank.rglob("*") if path.parent.name != "encoder")


def memory_bytes_a_row(bank: Path) -> float:
    script = Path(__file__).with_name("measure_resident.py")
    return float(subprocess.check_output([sys.executable, script, bank]))


def report_build(bench: Workbench, case: BuildCase, minilm_rate: float | None) -> None:
    bank = bench.work / "bank-timed"
    # A shared machine's speed drifts, so model2vec is timed just before and just after.
    rate_before = model2vec_rate(bench)
    run = measure_build(case.corpus, bank, *case.options, variables=case.variables)
    rate_after = model2vec_rate(bench)
    bare_rate = (rate_before + rate_after) / 2

    rows = len(Bank.open(bank))
    rate = rows / run.seconds
    row(
        case.title,
        f"{run.seconds:.1f} s",
        f"{rate:,.0f}",
        "" if minilm_rate is None else f"{rate / minilm_rate:.0f}",
        f"{bare_rate:,.0f}",
        f"{rate / bare_rate:.2f}",
        f"{run.peak_bytes / 1e9:.2f} GB",
        f"{disk_bytes(bank) / rows:.1f} B",
        f"{memory_bytes_a_row(bank):.1f} B",
    )
    shutil.rmtree(bank)


def main() -> None:
    bench = Workbench(__doc__, no_slow_peers="leave out sentence-transformers")
    with_encoder = ["--encoder", bench.bank(1)]
    ten_million = bench.corpus(10)
    minilm_rate = None
    if not bench.args.no_slow_peers:
        minilm_rate = transformer_rate(bench)
        print(f"sentence-transformers MiniLM, fp32: {minilm_rate:.0f} rows/s.")

    speed_titles = ["Time", "Rows/s", "× MiniLM", "Bare model2vec", "÷ model2vec"]
    header("Build", *speed_titles, "Peak memory", "Disk a row", "Memory a row")
    with tempfile.TemporaryDirectory() as empty_folder:
        empty_caches = {"SENTSIFT_CACHE": empty_folder, "HF_HOME": empty_folder}
        cases = [
            BuildCase("1 million, cold", bench.corpus(1), options=[], variables=empty_caches),
            BuildCase("1 million, encoder at hand", bench.corpus(1), options=with_encoder, variables={}),
            BuildCase("10 million, encoder at hand", ten_million, options=with_encoder, variables={}),
        ]
        for case in cases:
            report_build(bench, case, minilm_rate)


if __name__ == "__main__":
    main()
