"""What JSON Lines, CSV, Parquet and --split cost a whole build, beside plain lines of the same sentences."""

import json
import shutil
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from workbench import Workbench, header, measure_build, row

SENTENCES_A_DOCUMENT = 10
FILES = 8
REPEATS = 3
SHARD_ROWS = 250_000


def write_lines(table: pa.Table, path: Path) -> None:
    path.write_text("\n".join(table["text"].to_pylist()), encoding="utf-8")


def write_json_lines(table: pa.Table, path: Path) -> None:
    path.write_text("\n".join(json.dumps(record) for record in table.to_pylist()))


def write_documents(table: pa.Table, path: Path) -> None:
    """Write several sentences on each line, for --split to take apart."""
    sentences = table["text"].to_pylist()
    starts = range(0, len(sentences), SENTENCES_A_DOCUMENT)
    documents = [" ".join(sentences[start : start + SENTENCES_A_DOCUMENT]) for start in starts]
    path.write_text("\n".join(documents), encoding="utf-8")


WRITERS = {
    "txt": write_lines,
    "jsonl": write_json_lines,
    "csv": pyarrow.csv.write_csv,
    "parquet": pq.write_table,
    "documents": write_documents,
}
"""Each kind of input. Its name is also that of its folder, and the suffix of its files."""


def write_inputs(sentences: list[str], folder: Path) -> None:
    """Save the sentences as each kind of input. The tables have a second column, which a build does not keep."""
    for number in range(FILES):
        start = len(sentences) * number // FILES
        stop = len(sentences) * (number + 1) // FILES
        urls = [f"https://example.org/{line}" for line in range(stop - start)]
        table = pa.table({"text": sentences[start:stop], "url": urls})
        for kind, write in WRITERS.items():
            (folder / kind).mkdir(parents=True, exist_ok=True)
            write(table, folder / kind / f"{number}.{kind}")


def main() -> None:
    bench = Workbench(__doc__)
    folder = bench.work / "formats"
    write_inputs(bench.sentences, folder)

    runs_of_kind = {kind: [] for kind in WRITERS}
    for _ in range(REPEATS):
        for kind, runs in runs_of_kind.items():
            options = ["--encoder", bench.bank(1), "--shard-rows", SHARD_ROWS]
            if kind == "documents":
                options.append("--split")
            runs.append(measure_build(folder / kind, folder / "bank", *options))

    seconds_a_sentence = {}
    for kind, runs in runs_of_kind.items():
        seconds_a_sentence[kind] = median(run.seconds / run.summary["read"] for run in runs)
    header("Input", "Sentences", "µs a sentence", "Over plain lines")
    for kind, seconds in seconds_a_sentence.items():
        sentence_count = runs_of_kind[kind][0].summary["read"]
        over_plain_lines = seconds / seconds_a_sentence["txt"] - 1
        row(kind, f"{sentence_count:,}", f"{seconds * 1e6:.1f}", f"{over_plain_lines:+.0%}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
