import csv
import gzip
import json
from contextlib import closing
from datetime import datetime

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toys
from dask_cluster import Dask
from toys import chat, chats, read_jsonl, sentences

from sentsift import InputError, SentsiftWarning, decontaminate
from sentsift.selection.decontamination.checker import Checker

QUESTIONS = sentences("cook", 4)
CLEAN = sentences("sail", 3)


@pytest.fixture
def test_set(tmp_path):
    return toys.write_jsonl(tmp_path / "test.jsonl", [{"question": text, "answer": "7"} for text in QUESTIONS])


@pytest.fixture
def many_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("sentsift.corpus.io.encoding.BLOCK_BYTES", 2000)
    records = chats("sail", 200)
    planted = [chat(f"So {QUESTIONS[at % 3]}", "No.") if at % 20 == 0 else record for at, record in enumerate(records)]
    return toys.write_jsonl(tmp_path / "chats.jsonl", planted), [record for record in planted if "id" in record]


def test_the_command_reports_each_test_set_and_lists_the_pairs(tmp_path, test_set, command):
    other = toys.write_lines(tmp_path / "other.txt", ["=Farmba is not good, it is bad", "Farmde"])
    lines = [
        f'{{"a":  1.50, "text":"{CLEAN[0]}", "b": "\\u00e9"}}',
        json.dumps(chat(f"Now {QUESTIONS[2].upper()} And farmba is not good; it is bad!", QUESTIONS[0])),
        json.dumps({"any": [{"name": QUESTIONS[2]}]}),
        json.dumps(CLEAN[1]),
    ]
    source = toys.write_lines(tmp_path / "in.jsonl", lines)
    arguments = [source, "--against", test_set, "--against", other, "--out", tmp_path / "out.jsonl"]
    summary = json.loads(command("decontaminate", *arguments, "--matches", tmp_path / "pairs.csv", "--json").stdout)

    assert (tmp_path / "out.jsonl").read_text() == f"{lines[0]}\n{lines[3]}\n"
    assert (summary["records"], summary["kept"], summary["removed"]) == (4, 2, 2)
    assert summary["benchmarks"] == [
        {"name": str(test_set), "items": 4, "found": 2, "share": 0.5, "records": 2},
        {"name": str(other), "items": 2, "found": 1, "share": 0.5, "records": 1},
    ]
    with (tmp_path / "pairs.csv").open() as file:
        pairs = [(row["line"], row["benchmark"], row["benchmark_line"], row["shared"]) for row in csv.DictReader(file)]
    assert pairs == [
        ("2", str(test_set), "1", QUESTIONS[0]),
        ("2", str(test_set), "3", QUESTIONS[2]),
        ("2", str(other), "1", "'=Farmba is not good, it is bad"),
        ("3", str(test_set), "3", QUESTIONS[2]),
    ]
    assert "Wrote 2 of 4 records" in command("decontaminate", *arguments).stdout
    assert sorted(path.name for path in tmp_path.glob(".*")) == []


def test_parquet_keeps_its_types_and_features(tmp_path, test_set):
    columns = {
        "body": [QUESTIONS[0], CLEAN[0]],
        "label": [0, 1],
        "at": [datetime(2020, 1, 2)] * 2,
        "raw": [b"\xff"] * 2,
    }
    data = datasets.Dataset.from_dict(columns).cast_column("label", datasets.ClassLabel(names=["bad", "good"]))
    data.to_parquet(tmp_path / "in.parquet")
    decontaminate(tmp_path / "in.parquet", test_set, tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet") == pq.read_table(tmp_path / "in.parquet")[1:]
    assert datasets.Features.from_arrow_schema(pq.read_schema(tmp_path / "out.parquet")) == data.features


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("in.csv", "no,remark\n", '007,"-{}, ""so"""\n'),
        ("in.tsv", "a\tb\n", "1.0\t{}\n"),
        ("in.txt", "", "good\t {}\n"),
    ],
)
def test_a_table_or_a_text_file_keeps_its_lines(tmp_path, test_set, name, header, row):
    (tmp_path / name).write_text(header + "".join(map(row.format, [CLEAN[0], QUESTIONS[0], CLEAN[1]])))
    out = tmp_path / name.replace("in", "out")
    decontaminate(tmp_path / name, test_set, out)
    assert out.read_text() == header + row.format(CLEAN[0]) + row.format(CLEAN[1])


def test_a_blank_row_of_a_table_is_no_record(tmp_path, test_set):
    source = toys.write_lines(tmp_path / "in.csv", ["a,b", "1,2", ",", ""])
    assert decontaminate(source, test_set, tmp_path / "out.jsonl").records == 1


def test_copies_and_near_copies_of_short_items_go_too(tmp_path):
    source = toys.write_lines(tmp_path / "in.txt", ["great film", "It was not a bad film.", "It is a great film."])
    decontaminate(source, ["Great film!", "It was not a good film."], tmp_path / "out.jsonl.gz")
    assert json.loads(gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes())) == {"text": "It is a great film."}


def test_a_damaged_line_is_left_out_and_named(tmp_path, test_set):
    source = toys.write_lines(tmp_path / "in.jsonl", ['{"text": "a\tb \\ud800"}', f'{{"text": "{QUESTIONS[0]}', "[1]"])
    with pytest.warns(SentsiftWarning, match=r"(?s)2 damaged records.*line 2 is not a JSON object"):
        assert decontaminate(source, test_set, tmp_path / "out.jsonl").kept == 1
    with pytest.raises(InputError, match="line 2"):
        decontaminate(source, test_set, tmp_path / "strict.jsonl", strict=True)
    assert not list(tmp_path.glob("*strict*"))


def test_bad_destinations_are_refused(tmp_path, test_set):
    source = toys.write_jsonl(tmp_path / "in.jsonl", chats("sail", 2))
    for out, matches in (source, None), (test_set, None), (tmp_path / "out.jsonl", source):
        with pytest.raises(InputError, match="would be overwritten"):
            decontaminate(source, test_set, out, matches=matches)
    with pytest.raises(InputError, match="cannot hold whole records"):
        decontaminate(source, test_set, tmp_path / "out.csv")


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_nothing_may_be_left(tmp_path, test_set, name):
    assert decontaminate(test_set, test_set, tmp_path / name).kept == 0
    assert (pq.read_table(tmp_path / name) if name.endswith("parquet") else pa.table({})).num_rows == 0
    assert (tmp_path / name).exists()


def test_an_interrupted_run_checks_no_batch_twice(tmp_path, test_set, many_batches, monkeypatch):
    source, clean = many_batches
    checked = []
    check = Checker.check

    def counted_check(checker, records):
        checked.append(len(records))
        if len(checked) == 10:
            raise KeyboardInterrupt
        return check(checker, records)

    monkeypatch.setattr(Checker, "check", counted_check)
    with pytest.raises(KeyboardInterrupt):
        decontaminate(source, test_set, tmp_path / "out.jsonl", workers=1)
    assert not (tmp_path / "out.jsonl").exists()
    before = len(checked)
    summary = decontaminate(source, test_set, tmp_path / "out.jsonl", workers=1)
    assert sum(checked[:9]) + sum(checked[before:]) == 200
    assert (read_jsonl(tmp_path / "out.jsonl"), summary.benchmarks[0].found) == (clean, 3)


def test_a_cluster_gives_the_same(tmp_path, test_set, many_batches):
    source, clean = many_batches
    here = decontaminate(source, test_set, tmp_path / "here.jsonl", matches=tmp_path / "here.csv")
    with closing(Dask(tmp_path)) as cluster:
        cluster.hire(2)
        options = {"matches": tmp_path / "there.csv", "scheduler": cluster.address}
        assert decontaminate(source, test_set, tmp_path / "there.jsonl", **options) == here
    assert read_jsonl(tmp_path / "there.jsonl") == clean
    assert (tmp_path / "there.csv").read_text() == (tmp_path / "here.csv").read_text()
