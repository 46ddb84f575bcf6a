"""A file, however it was saved, reads like the clean one, or is refused by name."""

import bz2
import csv
import gzip
import io
import json
import lzma
from functools import partial

import datasets
import fsspec
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import zstandard

from sentsift import InputError
from sentsift.corpus.options import ExclusionOptions
from sentsift.selection.inputs import read_exclusions

ROWS = [
    {"text": 'A café, "so-called"; fine', "label": "1"},
    {"text": "Two\nlines", "label": "NA"},
    {"text": "Third row", "label": "007"},
]

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": partial(lzma.compress, preset=0),
    "zst": zstandard.compress,
}


def as_csv(rows=ROWS, names=("text", "label"), **dialect):
    buffer = io.StringIO()
    writer = csv.writer(buffer, **dialect)
    writer.writerow(names)
    writer.writerows(row.values() for row in rows)
    return buffer.getvalue()


def as_jsonl(rows=ROWS):
    return "".join(json.dumps(row) + "\n" for row in rows)


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def as_xlsx(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return written(book.save)


def as_arrow_stream(file):
    with pa.ipc.new_stream(file, TABLE.schema) as writer:
        writer.write_table(TABLE)


TABLE = pa.Table.from_pylist(ROWS)

FILES = {
    "plain.csv": as_csv(),
    "semicolons.csv": as_csv(delimiter=";"),
    "quoted.csv": as_csv(quoting=csv.QUOTE_ALL),
    "titled.csv": "My examples, 2024\n\n" + as_csv(),
    "declared.csv": "sep=;\r\n" + as_csv(delimiter=";"),
    "named.csv": as_csv(names=(" Sentence", "LABEL ")),
    "padded.csv": as_csv() + ",\n\n   \n",
    "joined.csv": as_csv(ROWS[:1]) + as_csv(ROWS[1:]),
    "excel.csv": as_csv().encode("utf-8-sig"),
    "unicode.tsv": as_csv(delimiter="\t").encode("utf-16"),
    "unicode-text.txt": as_csv(delimiter="\t").encode("utf-16"),
    "title-like-a-name.csv": "Document\n" + as_csv(),
    "plain.jsonl": as_jsonl(),
    "spaced.jsonl": "\ufeff" + as_jsonl().replace("}\n", "}\r\n\r\n"),
    "lines.json": as_jsonl(),
    "no-suffix": as_jsonl(),
    "array.json": json.dumps(ROWS, indent=2),
    "array.jsonl": json.dumps(ROWS),
    "wrapped.json": json.dumps({"data": ROWS}),
    "UPPER.PARQUET": written(lambda file: pq.write_table(TABLE, file)),
    "parquet.gz": gzip.compress(written(lambda file: pq.write_table(TABLE, file))),
    "file.arrow": written(lambda file: pyarrow.feather.write_feather(TABLE, file)),
    "stream.arrow": written(as_arrow_stream),
    "book.xlsx": as_xlsx([["Notes"]], [["Title"], [], ["Text", "Label"], *(list(r.values()) for r in ROWS), [None]]),
    **{f"packed.csv.{suffix}": compress(as_csv().encode()) for suffix, compress in COMPRESSORS.items()},
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_examples(examples, saved, name):
    assert examples(saved(name, FILES[name])) == ROWS


@pytest.mark.parametrize(
    "data",
    [
        ROWS,
        [tuple(row.values()) for row in ROWS],
        TABLE,
        TABLE.to_pydict(),
        pd.DataFrame(ROWS, index=[5, 3, 9]).astype({"label": "category"}),
        datasets.Dataset.from_list(ROWS[::-1]).select([2, 1, 0]),
    ],
    ids=type,
)
def test_python_objects_give_the_same_examples(examples, data):
    assert examples(data) == ROWS


@pytest.mark.parametrize("make", [list, iter, pd.Series, pa.array])
def test_plain_texts_in_python(make):
    assert read_exclusions(make(["one", None, "two"]), ExclusionOptions()) == ["one", "two"]


def test_a_list_of_file_names_is_not_mistaken_for_texts(saved):
    path = saved("test.txt", "one\n")
    assert read_exclusions([path], ExclusionOptions()) == ["one"]
    for names in [str(path), "missing.jsonl"], {"test*.csv.gz"}, [str(path.parent)]:
        with pytest.raises(InputError, match="list of file names"):
            read_exclusions(names, ExclusionOptions())


def test_an_object_store(examples):
    store = fsspec.filesystem("memory")
    store.pipe({"/b/1.jsonl.gz": gzip.compress(as_jsonl().encode()), "/b/2.parquet": FILES["UPPER.PARQUET"]})
    assert examples("memory://b") == examples("memory://b/*") == ROWS * 2
    with pytest.raises(InputError, match="memory://c/.* matches no file"):
        examples("memory://c/*")
    store.rm("/b", recursive=True)


@pytest.mark.parametrize(
    ("name", "bad"),
    [
        ("a.txt", b"bad \xff byte"),
        ("a.jsonl", b'{"text": "cut sh'),
        ("a.jsonl", b'{"text": "bad \xff byte"}'),
        ("a.jsonl", b'{"text": "half \\udc00 a pair"}'),
        ("a.jsonl", b'{"text": "one"}{"text": "two"}'),
        ("a.jsonl", b"null"),
        ("a.jsonl", b'{"sentence": "another key"}'),
        ("a.jsonl", b'{"text": ["a", "list"]}'),
        ("a.jsonl", b"[" * 100_000),
        ("a.csv", b"bad \xff byte,x"),
        ("a.csv", b"too,many,cells"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_one_damaged_record_is_counted_and_placed(numbered, examples, saved, name, bad):
    template = {"a.txt": "row %d", "a.jsonl": '{"text": "row %d"}', "a.csv": "row %d,x"}[name]
    rows = [(template % line).encode() for line in range(1, 3001)]
    rows[0] = b"text,other" if name == "a.csv" else b""
    rows[1233] = bad
    path = saved(name, b"\n".join(rows))
    found, reading = numbered(path)
    assert found == [(line, f"row {line}") for line in range(2, 3001) if line != 1234]
    assert reading.dropped["damaged"] == 1
    assert reading.damage[0].startswith(f"{name}, line 1234 ")
    with pytest.raises(InputError, match=f"{name}, line 1234 "):
        examples(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "review,stars\nfine,5\n", r'a.csv has no column "text" \(found: review, stars\). Pass --text-field'),
        ("a.jsonl", '{"review": "x", "stars": 1}', r"found: review, stars"),
        ("a.xlsx", as_xlsx([["Title"], ["review", "stars"]]), r"found: review, stars"),
        ("a.csv", "text,text\na,b\n", 'has 2 columns named "text"'),
        ("a.csv", "review,type\nCold,service\nNice,content\nLate,delivery\n", "found: review, type"),
        ("a.json", pd.DataFrame(ROWS).to_json(), 'orient="records"'),
        ("a.json", json.dumps(TABLE.to_pydict(), indent=1), 'orient="records"'),
        ("a.txt", "", "a.txt is empty"),
        ("a.csv", "text,label\n", "a.csv holds no examples"),
        ("a.jsonl", "just words\n", "is not JSON Lines"),
        ("a.json", '[{"text": "a"},', "is not valid JSON"),
        ("a.parquet", FILES["UPPER.PARQUET"][:-20], "cut short or corrupt"),
        ("a.xlsx", "text\n", "not a sound xlsx"),
        ("a.txt", b"%PDF-1.7 and so on", "is not text"),
        ("a.zip", FILES["book.xlsx"], "is an archive"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_what_cannot_be_read_is_named(examples, saved, name, content, message):
    with pytest.raises(InputError, match=message):
        examples(saved(name, content))


def test_a_pattern_that_matches_nothing(examples, tmp_path):
    with pytest.raises(InputError, match=r"\*\.txt matches no file"):
        examples(f"{tmp_path}/*.txt")


def test_columns_by_name_joined_and_nested(examples, saved):
    path = saved("a.jsonl", as_jsonl([{"subject": "Hi", "body": "There", "meta": {"kind": 2}}, {"body": "Alone"}]))
    found = examples(path, text_field=["subject", "body"], label_field="meta.kind")
    assert found == [{"text": "Hi\nThere", "label": "2"}, {"text": "Alone", "label": None}]


def test_labels_agree_across_formats(examples, saved):
    labels = [1, "1", 1.0, "NA", "None", "007", 2.5, None]
    expected = ["1", "1", "1", "NA", "None", "007", "2.5", None]
    rows = [{"text": "x", "label": label} for label in labels]
    book = as_xlsx([["text", "label"], *(list(row.values()) for row in rows)])
    for data in saved("a.jsonl", as_jsonl(rows)), saved("a.csv", as_csv(rows)), saved("a.xlsx", book), rows:
        assert [row["label"] for row in examples(data)] == expected
    frame = pd.DataFrame({"text": "x", "label": [1, None, 2]})
    parquet = saved("a.parquet", frame.to_parquet())
    plain = saved("b.csv", frame.to_csv())
    mixed_types = frame.assign(label=["1", None, 2])
    for data in frame, parquet, plain, mixed_types:
        assert [row["label"] for row in examples(data)] == ["1", None, "2"]
