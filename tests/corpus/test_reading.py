"""A file, however it was saved, reads like the clean one, or is refused by name."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tracemalloc
from pathlib import Path

import datasets
import fsspec
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from sentsift import InputError
from sentsift.corpus.io import encoding as lines
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import ExampleOptions
from sentsift.selection.inputs import read_examples, read_texts

ROWS = [
    {"text": 'A café, "so-called"; fine', "label": "1"},
    {"text": "Two\nlines", "label": "NA"},
    {"text": "Third row", "label": "007"},
]
LINES = "first café\n\nthird\n"
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstandard.compress}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def examples(given, **options):
    return read_examples(given, ExampleOptions(**options))


def numbered(path, **options):
    """The (line, text) of every record that is not blank, and the reading's account."""
    reading = Reading(path.name, ExampleOptions(**options), strict=False)
    rows = [row for batch in read(find_sources(path)[0], reading) for row in batch.to_pylist()]
    return [(row["line"], row["text"].removesuffix("\n")) for row in rows if row["text"].strip()], reading


def as_csv(rows=ROWS, names=("text", "label"), **dialect):
    csv.writer(buffer := io.StringIO(), **dialect).writerows([names, *(row.values() for row in rows)])
    return buffer.getvalue()


def as_jsonl(rows=ROWS):
    return "".join(json.dumps(row) + "\n" for row in rows)


def written(write):
    write(buffer := io.BytesIO())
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
def test_every_format_gives_the_same_examples(saved, name):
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
def test_python_objects_give_the_same_examples(data):
    assert examples(data) == ROWS


@pytest.mark.parametrize("make", [list, iter, pd.Series, pa.array])
def test_plain_texts_in_python(make):
    assert read_texts(make(["one", None, "two"]), ExampleOptions()) == ["one", "two"]


def test_a_list_of_file_names_is_not_mistaken_for_texts(saved):
    path = saved("test.txt", "one\n")
    assert read_texts([path], ExampleOptions()) == ["one"]
    for names in [str(path), "missing.jsonl"], {"test*.csv.gz"}, [str(path.parent)]:
        with pytest.raises(InputError, match="list of file names"):
            read_texts(names, ExampleOptions())


def test_an_object_store():
    store = fsspec.filesystem("memory")
    store.pipe({"/b/1.jsonl.gz": gzip.compress(as_jsonl().encode()), "/b/2.parquet": FILES["UPPER.PARQUET"]})
    assert examples("memory://b") == examples("memory://b/*") == ROWS * 2
    with pytest.raises(InputError, match="memory://c/.* matches no file"):
        examples("memory://c/*")
    store.rm("/b", recursive=True)


@pytest.mark.parametrize("block", [5, 7, 1 << 20])
@pytest.mark.parametrize(
    "content",
    [
        LINES.encode(),
        LINES.rstrip().encode(),
        LINES.replace("\n", "\r\n").encode(),
        LINES.replace("\n", "\r").encode(),
        LINES.encode("utf-8-sig"),
        LINES.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + LINES.encode("utf-16-be"),
        LINES.encode("utf-32"),
        *(compress(LINES[:8].encode()) + compress(LINES[8:].encode()) for compress in COMPRESSORS.values()),
    ],
    ids=lambda content: content[:14].hex()[:8] + f"-{len(content)}",
)
def test_lines_are_numbered_as_in_an_editor(saved, monkeypatch, content, block):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    assert numbered(saved("a.txt", content))[0] == [(1, "first café"), (3, "third")]


def test_only_line_ends_end_a_line(saved):
    odd = "a\u2028b\x85c\x0cd\x00e\x0bf"
    assert numbered(saved("a.txt", f"{odd}\nnext\n"))[0] == [(1, odd), (2, "next")]


@pytest.mark.parametrize("suffix", ["txt", "csv", "jsonl"])
@pytest.mark.parametrize(
    ("encoding", "text"), [("windows-1252", "Café – 5 €"), ("gb18030", "送餐很快"), ("utf-16-le", "plain words")]
)
def test_another_encoding_is_named_and_never_garbled(saved, encoding, text, suffix):
    line = json.dumps({"text": text}, ensure_ascii=False) if suffix == "jsonl" else text
    path = saved(f"a.{suffix}", (("text\n" if suffix == "csv" else "") + f"{line}\n" * 3).encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        numbered(path)
    assert examples(path, encoding=encoding) == [{"text": text}] * 3


def test_a_unicode_file_among_others_is_not_garbled(saved):
    assert examples(saved("a.txt", "Café\n"), encoding="windows-1252") == [{"text": "Café"}]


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
def test_one_damaged_record_is_counted_and_placed(saved, name, bad):
    template = {"a.txt": "row %d", "a.jsonl": '{"text": "row %d"}', "a.csv": "row %d,x"}[name]
    rows = [(template % line).encode() for line in range(1, 3001)]
    rows[0], rows[1233] = (b"text,other" if name == "a.csv" else b""), bad
    path = saved(name, b"\n".join(rows))
    found, reading = numbered(path)
    assert found == [(line, f"row {line}") for line in range(2, 3001) if line != 1234]
    assert reading.dropped["damaged"] == 1
    assert reading.damage[0].startswith(f"{name}, line 1234 ")
    with pytest.raises(InputError, match=f"{name}, line 1234 "):
        examples(path)


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_truncated_file_is_refused(saved, suffix):
    whole = COMPRESSORS[suffix]("".join(f"line {n * n}\n" for n in range(100_000)).encode())
    with pytest.raises(InputError, match=f"a.txt.{suffix} .*cut short"):
        numbered(saved(f"a.txt.{suffix}", whole[: len(whole) * 3 // 4]))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_damage_at_the_start_of_a_later_stream_is_not_taken_for_the_end(saved, suffix):
    stream = COMPRESSORS[suffix](LINES.encode())
    with pytest.raises(InputError, match="corrupt"):
        numbered(saved(f"a.txt.{suffix}", stream + b"!" + stream[1:] + stream))


def test_padding_between_xz_streams(saved):
    assert len(numbered(saved("a.txt.xz", (lzma.compress(LINES.encode()) + bytes(4)) * 2))[0]) == 4


def test_a_huge_line_is_refused_or_skipped_in_bounded_memory(saved):
    path = saved("a.txt.gz", gzip.compress(b"before\n" + b"x" * 150_000_000 + b"\nafter\n", 1))
    with pytest.raises(InputError, match=r"line 2 is longer than the limit of 16 MiB"):
        numbered(path)
    reading = Reading("a", ExampleOptions(), skip_oversized=True)
    tracemalloc.start()
    table = pa.concat_tables(read(find_sources(path)[0], reading))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.to_pydict() == {"text": ["before\n", "after\n"], "line": [1, 3]}
    assert reading.dropped["oversized"] == 1
    assert peak < 75_000_000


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
def test_what_cannot_be_read_is_named(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        examples(saved(name, content))


def test_a_pattern_that_matches_nothing(tmp_path):
    with pytest.raises(InputError, match=r"\*\.txt matches no file"):
        examples(f"{tmp_path}/*.txt")


def test_columns_by_name_joined_and_nested(saved):
    path = saved("a.jsonl", as_jsonl([{"subject": "Hi", "body": "There", "meta": {"kind": 2}}, {"body": "Alone"}]))
    found = examples(path, text_field=["subject", "body"], label_field="meta.kind")
    assert found == [{"text": "Hi\nThere", "label": "2"}, {"text": "Alone", "label": None}]


def test_labels_agree_across_formats(saved):
    labels, expected = [1, "1", 1.0, "NA", "None", "007", 2.5, None], ["1", "1", "1", "NA", "None", "007", "2.5", None]
    rows = [{"text": "x", "label": label} for label in labels]
    book = as_xlsx([["text", "label"], *(list(row.values()) for row in rows)])
    for data in saved("a.jsonl", as_jsonl(rows)), saved("a.csv", as_csv(rows)), saved("a.xlsx", book), rows:
        assert [row["label"] for row in examples(data)] == expected
    frame = pd.DataFrame({"text": "x", "label": [1, None, 2]})
    parquet, plain = saved("a.parquet", frame.to_parquet()), saved("b.csv", frame.to_csv())
    for data in (
        frame,
        parquet,
        plain,
        pd.DataFrame(rows).iloc[[0, 7, 0]].replace({1: "1"}).assign(label=["1", None, 2]),
    ):
        assert [row["label"] for row in examples(data)] == ["1", None, "2"]


@pytest.mark.parametrize(
    "kind", [pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.string())]
)
def test_parquet_strings_of_any_kind_with_nulls(tmp_path, kind):
    pq.write_table(pa.table({"text": pa.array(["a", None, "b"], kind)}), tmp_path / "a.parquet")
    assert numbered(tmp_path / "a.parquet")[0] == [(1, "a"), (3, "b")]


@pytest.mark.parametrize("repeated", [False, True])
def test_one_huge_row_group_is_read_in_bounded_memory(tmp_path, repeated):
    texts = pa.array(["x" * 20_000] * 4000 if repeated else [f"{n:0200}" for n in range(400_000)])
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", row_group_size=len(texts), compression="none")
    before, source = pa.total_allocated_bytes(), find_sources(tmp_path / "a.parquet")[0]
    seen = [(len(batch), pa.total_allocated_bytes() - before) for batch in read(source, Reading("a", ExampleOptions()))]
    assert sum(rows for rows, _ in seen) == len(texts)
    assert max(held for _, held in seen) < texts.nbytes / 3


def test_stray_quotes_swallow_no_rows(saved):
    texts = ['" Opens and never closes', "plain", '"Quoted" at the start', 'ends 5"', '"last']
    path = saved("a.tsv", "text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts))
    assert numbered(path)[0] == list(enumerate(texts, 2))


def test_one_column_keeps_its_commas(saved):
    assert examples(saved("a.csv", 'text\nwell, yes\n"no, never"\n')) == [{"text": "well, yes"}, {"text": "no, never"}]


@given(st.lists(st.text('ab,";\n\t é', min_size=1).filter(str.strip), min_size=1), st.sampled_from(",;\t"))
def test_csv_cells_and_their_lines_survive_any_block_size(tmp_path_factory, texts, delimiter):
    path = Path(tmp_path_factory.getbasetemp(), "cells.csv")
    path.write_bytes(
        as_csv([{"n": 0, "text": f"{text}."} for text in texts], ("n", "text"), delimiter=delimiter).encode()
    )
    starts = [2 + sum(text.count("\n") + 1 for text in texts[:place]) for place in range(len(texts))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK_BYTES", 16)
        assert numbered(path)[0] == [(start, f"{text}.") for start, text in zip(starts, texts, strict=True)]
