import csv
import itertools
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toys
from toys import sentences, topic_teacher

import sentsift
from sentsift.corpus.options import ExampleOptions
from sentsift.training.students.predict import Predictor

TEST = [(text, topic) for topic in ("cook", "sail") for text in sentences(topic, 40, "test")]


def test_predict_takes_a_function_and_scores_labels_in_another_case():
    predictor = Predictor(topic_teacher, "cpu", ["COOK", "SAIL"])
    list(predictor.batches([*TEST[:3], (TEST[-1][0], "farm"), (TEST[0][0], None)], ExampleOptions()))
    summary = predictor.summary()
    assert (summary.labels, summary.scored, summary.accuracy) == ({"COOK": 4, "SAIL": 1}, 4, 0.75)
    assert "(farm)" in summary.warnings[0]
    assert sentsift.predict(topic_teacher, TEST[-1:], teacher_label=["a", "b"])["label"].to_pylist() == ["b"]


def test_labels_of_another_task_are_not_scored():
    predictor = Predictor(topic_teacher, "cpu", ["cook", "sail"])
    list(predictor.batches([(text, "positive") for text, _ in TEST], ExampleOptions()))
    summary = predictor.summary()
    assert (summary.rows, summary.scored, summary.accuracy) == (80, 0, None)


@pytest.fixture
def records():
    rows = [
        {"id": number, "text": text, "note": " as typed ", "confidence": 0.5} for number, (text, _) in enumerate(TEST)
    ]
    return [row | {"meta": {"tags": ["a", "b"], "page": 7}} for row in rows[38:42]]


@pytest.mark.parametrize("source", ["jsonl", "json", "parquet"])
@pytest.mark.parametrize("out", ["jsonl", "parquet"])
def test_the_other_columns_come_out_as_they_went_in(command, saved_teacher, tmp_path, records, source, out):
    toys.write_jsonl(tmp_path / "in.jsonl", records)
    (tmp_path / "in.json").write_text(json.dumps(records))
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "in.parquet")
    path = tmp_path / f"out.{out}"
    command("predict", saved_teacher, tmp_path / f"in.{source}", "--out", path)
    rows = pq.read_table(path).to_pylist() if out == "parquet" else list(map(json.loads, path.read_text().splitlines()))
    assert [row["label"] for row in rows] == ["cook", "cook", "sail", "sail"]
    for row, record in zip(rows, records, strict=True):
        assert [row[name] for name in ("id", "note", "meta", "input_confidence")] == [
            record[name] for name in ("id", "note", "meta", "confidence")
        ]


def test_a_spreadsheets_cells_stay_text(command, saved_teacher, tmp_path):
    toys.write_lines(tmp_path / "in.csv", ["code,review", f"007,{TEST[0][0]}", "008,", ",", f"=1+1,{TEST[-1][0]}"])
    command("predict", saved_teacher, tmp_path / "in.csv", "--text-field", "review", "--out", tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [(row["code"], row["label"]) for row in rows] == [("007", "cook"), ("008", ""), ("'=1+1", "sail")]


def test_files_with_unlike_columns_lose_nothing(command, saved_teacher, tmp_path):
    (tmp_path / "in").mkdir()
    toys.write_jsonl(tmp_path / "in/a.jsonl", [{"text": TEST[0][0], "id": 1, "size": 2, "meta": {}}])
    toys.write_jsonl(tmp_path / "in/b.jsonl", [{"text": TEST[1][0], "id": "x", "size": 2.5, "late": True}])
    command("predict", saved_teacher, tmp_path / "in", "--out", tmp_path / "out.parquet")
    wanted = {"id": ["1", "x"], "size": [2, 2.5], "meta": ["{}", None], "late": [None, True]}
    wanted["source"] = [str(tmp_path / "in" / name) for name in ("a.jsonl", "b.jsonl")]
    for table in pq.read_table(tmp_path / "out.parquet"), sentsift.predict(saved_teacher, tmp_path / "in"):
        assert table.select(list(wanted)).to_pydict() == wanted


def test_top_lists_the_likeliest_labels_in_order():
    def model(texts):
        return [[0.2, 0.5, 0.3]] * len(texts)

    rows = sentsift.predict(model, ["a text", ""], teacher_label=["a", "b", "c"], top=2).to_pylist()
    assert rows[0]["top"] == [{"label": "b", "probability": 0.5}, {"label": "c", "probability": 0.3}]
    assert rows[1]["top"] is None
    assert "probabilities" not in rows[0]
    assert len(sentsift.predict(model, ["a text"], teacher_label=["a", "b", "c"], top=9)["top"][0]) == 3
    with pytest.raises(sentsift.InputError, match="--top is 0"):
        sentsift.predict(model, ["a text"], teacher_label=["a", "b", "c"], top=0)


def test_a_bank_is_labelled_whole_but_for_its_removed_rows(command, saved_teacher, bank_of, tmp_path):
    texts = [text for text, _ in TEST]
    bank = bank_of(texts)
    bank.remove(ids=[3])
    command("predict", saved_teacher, tmp_path / "bank-0", "--out", tmp_path / "out.parquet")
    table = pq.read_table(tmp_path / "out.parquet")
    assert table == sentsift.predict(saved_teacher, bank)
    wanted = [(number, text, topic) for number, (text, topic) in enumerate(TEST) if number != 3]
    assert [(row["id"], row["text"], row["label"]) for row in table.to_pylist()] == wanted


def test_rows_come_out_before_all_are_read(saved_teacher):
    endless = itertools.cycle([TEST[0][0]])
    first = next(Predictor(saved_teacher, "cpu", ()).batches(endless, ExampleOptions()))
    assert first["label"][0].as_py() == "cook"


@pytest.mark.parametrize("out", ["jsonl", "csv"])
def test_columns_that_text_cannot_hold_as_they_are_do_not_end_the_run(command, saved_teacher, tmp_path, out):
    (tmp_path / "in").mkdir()
    formula = pa.array(["=1+1"], pa.large_string())
    columns = {"text": [TEST[0][0]], "hash": [b"\xff\x00"], "size": [float("nan")], "formula": formula}
    pq.write_table(pa.table(columns), tmp_path / "in/a.parquet")
    toys.write_jsonl(tmp_path / "in/b.jsonl", [{"text": TEST[1][0], "user": "\ud83d!"}])
    command("predict", saved_teacher, tmp_path / "in", "--out", tmp_path / f"out.{out}")
    lines = (tmp_path / f"out.{out}").read_text().splitlines()
    first, second = csv.DictReader(lines) if out == "csv" else map(json.loads, lines)
    assert (first["hash"], second["user"]) == ("_wA=", "?!")
    assert first["formula"] == ("'=1+1" if out == "csv" else "=1+1")
    assert "NaN" not in lines[0]


def test_a_column_that_is_taken_for_the_labels_stays_too(saved_teacher, tmp_path):
    path = toys.write_jsonl(tmp_path / "in.jsonl", [{"text": TEST[0][0], "target": 2.0}])
    (row,) = sentsift.predict(saved_teacher, path).to_pylist()
    assert (row["input_label"], repr(row["target"])) == ("2", "2.0")


def test_two_columns_of_one_name_are_pointed_out(saved_teacher, tmp_path):
    toys.write_lines(tmp_path / "in.csv", ["text,note,note", f"{TEST[0][0]},a,b"])
    with pytest.warns(sentsift.SentsiftWarning, match='2 columns named "note", and only one is kept'):
        sentsift.predict(saved_teacher, tmp_path / "in.csv")


def test_a_model_may_be_saved_under_the_name_of_a_kind(saved_teacher, tmp_path, monkeypatch):
    shutil.copytree(saved_teacher, tmp_path / "static")
    monkeypatch.chdir(tmp_path)
    assert sentsift.predict("static", TEST[-1:])["label"].to_pylist() == ["sail"]


def test_a_file_with_no_text_at_all_is_refused(saved_teacher, tmp_path):
    toys.write_lines(tmp_path / "in.csv", ["id,text", "1,", "2,"])
    with pytest.raises(sentsift.InputError, match="holds no texts"):
        sentsift.predict(saved_teacher, tmp_path / "in.csv")
