"""What JSON Lines, CSV, Parquet and --split cost a whole build, beside plain lines of the same sentences."""

import json
import shutil
from statistics import median

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from workbench import Workbench, header, row

SENTENCES_A_DOCUMENT = 10
FILES = 8


def save(sentences, folder):
    for number in range(FILES):
        part = sentences[len(sentences) * number // FILES : len(sentences) * (number + 1) // FILES]
        table = pa.table({"text": part, "url": [f"https://example.org/{line}" for line in range(len(part))]})
        groups = (part[at : at + SENTENCES_A_DOCUMENT] for at in range(0, len(part), SENTENCES_A_DOCUMENT))
        paths = {kind: folder / kind / f"{number}.{kind}" for kind in ("txt", "jsonl", "csv", "parquet", "documents")}
        for path in paths.values():
            path.parent.mkdir(parents=True, exist_ok=True)
        paths["txt"].write_text("\n".join(part), encoding="utf-8")
        paths["jsonl"].write_text("\n".join(map(json.dumps, table.to_pylist())))
        pyarrow.csv.write_csv(table, paths["csv"])
        pq.write_table(table, paths["parquet"])
        paths["documents"].write_text("\n".join(map(" ".join, groups)), encoding="utf-8")


def main():
    bench = Workbench(__doc__)
    folder = bench.work / "formats"
    save(bench.sentences, folder)
    cases = {"txt": [], "jsonl": [], "csv": [], "parquet": [], "documents": ["--split"]}
    runs = {kind: [] for kind in cases}
    for _ in range(3):
        for kind, options in cases.items():
            options = [*options, "--encoder", bench.bank(1), "--shard-rows", 250_000]
            runs[kind].append(bench.index(folder / kind, folder / "bank", *options))
    costs = {kind: median(run.seconds / run.summary["read"] for run in done) for kind, done in runs.items()}
    header("Input", "Sentences", "µs a sentence", "Over plain lines")
    for kind, cost in costs.items():
        row(kind, f"{runs[kind][0].summary['read']:,}", f"{cost * 1e6:.1f}", f"{cost / costs['txt'] - 1:+.0%}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
