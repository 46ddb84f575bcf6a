"""Batches on their way out and back, and what may happen to answers on the way to the disk."""

import csv
import json
import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from xml.etree import ElementTree

import openpyxl
import pytest
import toys

from sentsift import InputError, Labelling, SentsiftError, SentsiftWarning

LABELS = ["Lost card, or <stolen>", "+1", "007", "外卖"]
ODD_TEXTS = ["=cookba(1) + cookde", '@sailba \x0b sailde _x000D_ "a",b;c\nsailfi', "-farmba 外卖"]


@pytest.fixture
def project(bank_of, tmp_path):
    bank = bank_of(ODD_TEXTS + toys.sentences("cook", 300))
    examples = [(toys.sentences(topic, 1, "x")[0], label) for topic, label in zip(toys.TOPICS, LABELS, strict=True)]
    return Labelling.start(bank, examples, tmp_path / "project")


def stored(tmp_path, columns="id, label"):
    with closing(sqlite3.connect(tmp_path / "project/project.sqlite")) as connection:
        return connection.execute(f"SELECT {columns} FROM answers ORDER BY number").fetchall()


def test_a_workbook_keeps_text_as_text_and_comes_back(bank_of, tmp_path):
    project = Labelling.start(bank_of(ODD_TEXTS), [("Cookba", label) for label in LABELS], tmp_path / "project")
    batch = project.next(3, out=tmp_path / "batch.xlsx")
    book = openpyxl.load_workbook(tmp_path / "batch.xlsx")
    assert {cell.data_type for cell in [*book["batch"]["B"], *book["choices"]["A"]]} == {"s"}
    assert ODD_TEXTS[0] in [cell.value for cell in book["batch"]["B"]]
    (rule,) = book["batch"].data_validations.dataValidation
    assert (rule.formula1, str(rule.sqref)) == ("choices!$A$1:$A$5", "D2:D4")

    book["batch"]["D2"], book["batch"]["D3"] = 7, "外卖"
    book.save(tmp_path / "batch.xlsx")
    with pytest.raises(InputError, match="answers that the project lacks"):
        project.next(3, out=tmp_path / "batch.xlsx")
    assert project.add(tmp_path / "batch.xlsx").skipped == 1
    assert stored(tmp_path) == [(batch[0]["id"], "007"), (batch[1]["id"], "外卖")]


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8-sig"), (";", "utf-8"), ("\t", "utf-16")])
def test_a_csv_file_comes_back_as_a_spreadsheet_saves_it(project, tmp_path, delimiter, encoding):
    project.next(6, out=tmp_path / "batch.csv")
    with (tmp_path / "batch.csv").open(encoding="utf-8", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["text"])
    typed = [" lost CARD, or <stolen>", "1", "'+1", "7", "OTHER", ""]
    with (tmp_path / "back.csv").open("w", encoding=encoding, newline="") as file:
        saved = [[label, row["text"], f"{row['id']}.0", "?"] for row, label in zip(rows, typed, strict=True)]
        csv.writer(file, delimiter=delimiter).writerows([["Label", "text", "ID", "note"], *saved, [""] * 4])

    assert project.add(tmp_path / "back.csv").added == 5
    assert stored(tmp_path) == list(
        zip([int(row["id"]) for row in rows], [LABELS[0], "+1", "+1", "007", "other"], strict=False)
    )
    before = (tmp_path / "project/project.sqlite").read_bytes()
    assert project.add(tmp_path / "back.csv").unchanged == 5
    assert (tmp_path / "project/project.sqlite").read_bytes() == before
    assert [row["id"] for row in project.next(again=True)] == [int(rows[-1]["id"])]


def test_label_studio_s_exports_come_back_though_it_numbers_tasks_anew(project, tmp_path):
    batch = project.next(4, out=tmp_path / "batch.json")
    choices = ElementTree.parse(tmp_path / "batch.xml").iter("Choice")
    assert sorted(choice.get("value") for choice in choices) == sorted([*LABELS, "other"])

    def annotation(label, **fields):
        result = {"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": [label]}}
        return {"completed_by": 3, "result": [result], **fields}

    tasks = [task | {"id": 900 + at} for at, task in enumerate(json.loads((tmp_path / "batch.json").read_bytes()))]
    tasks[0]["annotations"] = [annotation("外卖"), annotation("007", was_cancelled=True)]
    tasks[1]["annotations"] = [annotation("+1"), annotation("007")]
    (tmp_path / "full.json").write_text(json.dumps(tasks))
    with pytest.raises(InputError, match=r'is both "\+1" and "007"'):
        project.add(tmp_path / "full.json")
    tasks[1]["annotations"][1]["ground_truth"] = True
    (tmp_path / "full.json").write_text(json.dumps(tasks))
    assert project.add(tmp_path / "full.json").skipped == 2

    (tmp_path / "min.json").write_text(
        json.dumps([tasks[2]["data"] | {"id": 902, "label": "other", "annotator": "a@b.org"}])
    )
    project.add(tmp_path / "min.json")
    assert stored(tmp_path, "id, label, who") == [
        (batch[0]["id"], "外卖", "Label Studio's user 3"),
        (batch[1]["id"], "007", "Label Studio's user 3"),
        (batch[2]["id"], "other", "a@b.org"),
    ]


def test_faults_are_named_and_nothing_is_half_added(project, tmp_path):
    first, second, third = (row["id"] for row in project.next(3))
    project.add({first: "007"}, by="ann")
    with pytest.raises(InputError) as refusal:
        project.add({first: "other", second: "Lost crd, or <stolen>", third: "+1", 99_999: "+1"}, by="bo")
    for part in 'ann said "007"', 'Is it "Lost card, or <stolen>"?', "never asked about 1 row (99999)":
        assert part in str(refusal.value)
    with pytest.raises(InputError, match='has the id "1.2E'):
        project.add([{"id": "1.2E+02", "label": "+1"}])
    with pytest.raises(InputError, match="columns id and label"):
        project.add([{"id": third, "answer": "+1"}])
    assert stored(tmp_path) == [(first, "007")]

    assert project.add({first: "other"}, by="bo", overrule=True).changed == 1
    with pytest.warns(SentsiftWarning, match="had been overruled"):  # The first file, added again, does not undo that.
        assert project.add({str(first): "007"}, by="ann").outdated == 1
    assert project.found(answered=True)["label"].to_pylist() == ["other"]


def write_csv(path, rows, encoding="utf-8"):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def test_slips_of_sorting_are_refused(project, tmp_path):
    header = ["id", "text", "label"]
    rows = [[row["id"], row["text"], "other"] for row in project.next(4)]
    slipped = [[other[0], *row[1:]] for row, other in zip(rows, reversed(rows), strict=True)]
    faults = {
        "rows above its header": [*rows[:2], header, *rows[2:]],
        "other rows' texts": [header, *slipped],
        "no text is the one": [header, *([row[0], "A text of another bank", "other"] for row in rows)],
        "several columns": [[*header, "Label"], *([*row, ""] for row in rows)],
    }
    for message, lines in faults.items():
        with pytest.raises(InputError, match=message):
            project.add(write_csv(tmp_path / "back.csv", lines))
    rows[0][1] = "A text that someone has mended"
    assert project.add(write_csv(tmp_path / "back.csv", [header, *rows])).added == 4


def test_a_file_is_overwritten_only_once_its_answers_are_stored(project, tmp_path):
    project.ask(lambda texts: ["other"] * len(texts), 1)
    (row,) = project.next(review=True)
    path = tmp_path / "batch.csv"
    for lines in (
        [["id", "label"], [99_999, "other"]],
        [["id", "answer"], [1, "café"]],
        [["id", "label"], [row["id"], "other"]],
    ):
        content = write_csv(path, lines, "windows-1252").read_bytes()
        with pytest.raises(InputError, match="would be overwritten"):
            project.next(1, out=path)
        assert path.read_bytes() == content
    assert project.add(path).confirmed == 1
    project.next(1, out=path)
    assert "suggestion" in path.read_text(encoding="utf-8")


def test_answers_in_the_wrong_column_or_sheet_are_not_overwritten(project, tmp_path):
    path = tmp_path / "batch.xlsx"
    project.next(3, out=path)

    def type_over_a_suggestion(book):
        cell = book["batch"]["C2"]
        cell.value = "007" if cell.value == "other" else "other"

    for slip in type_over_a_suggestion, lambda book: book.copy_worksheet(book["batch"]):
        project.next(3, out=path)  # An untouched batch may be.
        slip(book := openpyxl.load_workbook(path))
        book.save(path)
        with pytest.raises(InputError, match="would be overwritten"):
            project.next(3, out=path)
        path.unlink()


def test_a_slip_is_seen_among_rows_that_all_start_alike(bank_of, tmp_path):
    prompt = toys.PLAIN_WORDS * 3
    texts = [f"{prompt} {text}" for text in toys.sentences("cook", 50)]
    project = Labelling.start(bank_of(texts), toys.sentences("cook", 2, "x"), tmp_path / "project")
    batch = project.next(4)
    slipped = [[other["id"], row["text"], "other"] for row, other in zip(batch, reversed(batch), strict=True)]
    with pytest.raises(InputError, match="other rows' texts"):
        project.add(write_csv(tmp_path / "back.csv", [["id", "text", "label"], *slipped]))


def test_only_filled_rows_count_towards_a_files_limit(project, tmp_path, monkeypatch):
    monkeypatch.setattr("sentsift.labelling.exchange.returns.MAX_FILE_ROWS", 2)
    rows = [[row["id"], "other"] for row in project.next(3)]
    with pytest.raises(InputError, match="more than 2 rows"):
        project.add(write_csv(tmp_path / "back.csv", [["id", "label"], *rows]))
    assert project.add(write_csv(tmp_path / "back.csv", [["id", "label"], *rows[:2], *[["", ""]] * 9])).added == 2


def test_suggestions_are_no_answers(project, tmp_path):
    project.next(3, out=tmp_path / "batch.jsonl")
    with pytest.warns(SentsiftWarning, match="No row has an answer"):
        assert project.add(tmp_path / "batch.jsonl").skipped == 3


def test_people_at_once_get_different_rows_and_lose_no_answer(project, tmp_path):
    def work(name):
        own = Labelling.open(tmp_path / "project")
        ids = [row["id"] for row in own.next(5)]
        assert sum(own.add({row: "other"}, by=name).added for row in ids) == 5
        return ids

    with ThreadPoolExecutor(4) as pool:
        ids = [row for own in pool.map(work, "abcd") for row in own]
    assert sorted(row for row, _ in stored(tmp_path)) == sorted(set(ids)) == sorted(ids)


def test_a_full_disk_adds_nothing_and_loses_nothing(project, tmp_path):
    resource = pytest.importorskip("resource")
    first, *others = (row["id"] for row in project.next(200))
    project.add({first: "other"})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "project/project.sqlite").stat().st_size, limits[1]))
    try:
        with pytest.raises(SentsiftError, match="free space"):
            project.add(dict.fromkeys(others, "other"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert stored(tmp_path) == [(first, "other")]
    assert project.add(dict.fromkeys(others, "other")).added == 199


ADDING_IN_PAIRS = """
import sys, sentsift
project = sentsift.Labelling.open(sys.argv[1])
ids = [row["id"] for row in project.next(200, again=True)]
for pair in zip(ids[::2], ids[1::2]):
    project.add(dict.fromkeys(pair, "other"))
    print(*pair, flush=True)
"""


def test_a_kill_loses_no_acknowledged_answer(project, tmp_path):
    project.next(200)
    chance = random.Random(0)
    acknowledged = set()
    for _ in range(2):
        with subprocess.Popen(
            [sys.executable, "-c", ADDING_IN_PAIRS, tmp_path / "project"], stdout=subprocess.PIPE
        ) as adder:
            printed = adder.stdout.readline()
            time.sleep(chance.uniform(0, 0.02))
            adder.kill()
            acknowledged.update(map(int, (printed + adder.stdout.read()).split()))
        ids = set(project.found(answered=True)["id"].to_pylist())
        assert ids >= acknowledged != set()
        assert len(ids) % 2 == 0
