import csv
import json
import re
import shutil

import datasets
import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest
import toys
from hypothesis import example, given
from hypothesis import strategies as st
from toys import examples, sentences

from sentsift import Bank, BankError, InputError, Selection
from sentsift.corpus.text.normalise import SPACES

TASK = examples("cook", "sail")


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_parquet_opens_as_it_is_in_pandas_duckdb_and_datasets(tmp_path, bank):
    selection, path = bank.select(TASK, 100), tmp_path / "out.parquet"
    selection.write(path)
    rows = selection.table.to_pylist()
    assert list(rows[0]) == ["id", "text", "score", "query_label", "source", "line"]
    assert pd.read_parquet(path).to_dict("records") == rows
    assert duckdb.read_parquet(str(path)).fetchall() == [tuple(row.values()) for row in rows]
    assert datasets.Dataset.from_parquet(str(path), cache_dir=str(tmp_path / "cache")).to_list() == rows
    assert pq.read_metadata(path).row_group(0).column(1).compression == "ZSTD"


@given(st.lists(st.text(min_size=1), min_size=1, max_size=8))
@example(["=1+1", "+x", "-x", "@x", "'=x", "'x", "-1", "a\nb\r\nc\u2028d\x85e", 'q"q,', "a\0b", "\\"])
def test_any_text_comes_back_from_the_bank_and_each_format(tmp_path_factory, byte_encoder, texts):
    folder = tmp_path_factory.mktemp("round-trip")
    bank = Bank.from_texts(["first", *texts], folder / "bank", encoder=byte_encoder)
    distinct = {}
    for text in filter(None, (text.strip(SPACES) for text in ["first", *texts])):
        distinct.setdefault(re.sub(f"[{SPACES}]+", " ", text), text)
    selection = bank.select(["x"], len(bank), mode="random", dedupe="off", exclude_examples=False, center=False)
    expected = [list(distinct.values())[row] for row in toys.ids(selection)]
    assert (toys.texts(selection), len(bank)) == (expected, len(distinct))

    for suffix in "parquet", "jsonl", "csv", "txt":
        selection.write(folder / f"out.{suffix}")
    assert pq.read_table(folder / "out.parquet") == selection.table
    assert (
        list(map(json.loads, (folder / "out.jsonl").read_bytes().decode().splitlines())) == selection.table.to_pylist()
    )
    assert [re.sub(r"^'('*[=+\-@])", r"\1", row["text"]) for row in read_csv(folder / "out.csv")] == expected
    lines = (folder / "out.txt").read_bytes().decode().splitlines()
    assert [line.split() for line in lines] == [text.split() for text in expected]


def test_no_cell_of_a_csv_starts_a_formula(tmp_path, bank_of):
    bank = bank_of([{"text": "=the(film)", "+url": "@x"}], keep_field="+url", name="-cmd")
    bank.select([("a film", "=label")], 1).write(tmp_path / "out.csv")
    row = read_csv(tmp_path / "out.csv")[0]
    assert [row[name] for name in ("text", "query_label", "source", "'+url")] == [
        "'=the(film)",
        "'=label",
        "'-cmd",
        "'@x",
    ]


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "csv", "txt"])
def test_replay_writes_the_same_file_after_an_append_and_a_move(tmp_path, encoder, suffix):
    bank = Bank.from_texts(sentences("cook", 300), tmp_path / "project/bank", encoder=encoder)
    bank.select(TASK, 50, with_examples=True).write(tmp_path / f"project/out.{suffix}")
    more = [{"text": text, "url": "x"} for text in sentences("sail", 300)]
    Bank.from_texts(more, tmp_path / "project/bank", append=True, keep_field="url")
    moved = shutil.move(tmp_path / "project", tmp_path / "moved")
    Selection.replay(moved / f"out.{suffix}.manifest.json").write(tmp_path / f"again.{suffix}")
    assert (tmp_path / f"again.{suffix}").read_bytes() == (moved / f"out.{suffix}").read_bytes()


def test_replay_knows_its_bank(tmp_path, bank_of):
    selection = bank_of(sentences("cook", 100)).select(TASK, 20)
    manifest = selection.write(tmp_path / "out.csv")
    (tmp_path / "bank-0").rename(tmp_path / "moved")
    with pytest.raises(BankError, match="no longer at .*--bank"):
        Selection.replay(manifest)
    assert Selection.replay(tmp_path / "out.csv", tmp_path / "moved").table == selection.table
    for rows in 3, 100:
        other = bank_of(sentences("sail", rows))
        with pytest.raises(BankError, match="is not the bank"):
            Selection.replay(manifest, other._store.folder, skip_removed=True)


@pytest.mark.parametrize(
    ("change", "message"), [({"version": 4}, "newer"), ({"ids": [1]}, "damaged"), ({"format": "x"}, "not a selection")]
)
def test_a_manifest_that_cannot_be_used(tmp_path, bank, change, message):
    manifest = bank.select(TASK, 5).write(tmp_path / "out.txt")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Selection.replay(manifest)


def test_a_failed_export_leaves_the_old_file(tmp_path, bank, monkeypatch):
    path = toys.write_lines(tmp_path / "out.txt", ["old"])
    selection = bank.select(TASK, 5)
    monkeypatch.setattr(selection.contents.origin, "texts", lambda ids: 1 / 0 if len(ids) else [])
    with pytest.raises(ZeroDivisionError):
        selection.write(path)
    assert toys.contents(tmp_path) == {"out.txt": b"old\n"}
