"""Writing a selection in each format."""

import csv
import json
import re

import datasets
import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest
import toys
from hypothesis import example, given
from hypothesis import strategies as st
from toys import examples

from sentsift import Bank
from sentsift.corpus.text.normalise import SPACES

TASK = examples("cook", "sail")


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_lines(path):
    """Split at every kind of line break, as the least forgiving reader would."""
    return path.read_bytes().decode().splitlines()


def without_formula_guard(cell):
    """Take off the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return re.sub(r"^'('*[=+\-@])", r"\1", cell)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_parquet_opens_as_it_is_in_pandas_duckdb_and_datasets(tmp_path, bank):
    selection = bank.select(TASK, 100)
    path = tmp_path / "out.parquet"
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
    assert toys.texts(selection) == expected
    assert len(bank) == len(distinct)

    for suffix in "parquet", "jsonl", "csv", "txt":
        selection.write(folder / f"out.{suffix}")
    assert pq.read_table(folder / "out.parquet") == selection.table
    assert [json.loads(line) for line in read_lines(folder / "out.jsonl")] == selection.table.to_pylist()
    assert [without_formula_guard(row["text"]) for row in read_csv(folder / "out.csv")] == expected
    assert [line.split() for line in read_lines(folder / "out.txt")] == [text.split() for text in expected]


def test_no_cell_of_a_csv_starts_a_formula(tmp_path, bank_of):
    bank = bank_of([{"text": "=the(film)", "+url": "@x"}], keep_field="+url", name="-cmd")
    bank.select([("a film", "=label")], 1).write(tmp_path / "out.csv")
    row = read_csv(tmp_path / "out.csv")[0]
    assert row["text"] == "'=the(film)"
    assert row["query_label"] == "'=label"
    assert row["source"] == "'-cmd"
    assert row["'+url"] == "'@x"


def test_a_failed_export_leaves_the_old_file(tmp_path, bank, monkeypatch):
    path = toys.write_lines(tmp_path / "out.txt", ["old"])
    selection = bank.select(TASK, 5)

    def texts_that_fail(ids):
        if len(ids):  # the columns are learnt from no rows, before the file is opened
            raise OSError("the bank's disk has gone")
        return []

    monkeypatch.setattr(selection.contents.origin, "texts", texts_that_fail)
    with pytest.raises(OSError, match="disk has gone"):
        selection.write(path)
    assert toys.contents(tmp_path) == {"out.txt": b"old\n"}
