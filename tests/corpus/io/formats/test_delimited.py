"""The quoting of CSV and TSV."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st


def test_stray_quotes_swallow_no_rows(numbered, saved):
    texts = ['" Opens and never closes', "plain", '"Quoted" at the start', 'ends 5"', '"last']
    path = saved("a.tsv", "text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts))
    assert numbered(path)[0] == list(enumerate(texts, 2))


def test_one_column_keeps_its_commas(examples, saved):
    assert examples(saved("a.csv", 'text\nwell, yes\n"no, never"\n')) == [{"text": "well, yes"}, {"text": "no, never"}]


@given(st.lists(st.text('ab,";\n\t é', min_size=1).filter(str.strip), min_size=1), st.sampled_from(",;\t"))
def test_csv_cells_and_their_lines_survive_any_block_size(numbered, tmp_path_factory, texts, delimiter):
    path = Path(tmp_path_factory.getbasetemp(), "cells.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(["n", "text"])
        writer.writerows([0, f"{text}."] for text in texts)
    starts = [2 + sum(text.count("\n") + 1 for text in texts[:place]) for place in range(len(texts))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sentsift.corpus.io.encoding.BLOCK_BYTES", 16)
        assert numbered(path)[0] == [(start, f"{text}.") for start, text in zip(starts, texts, strict=True)]


def test_a_line_with_a_stray_quote_keeps_its_rightly_quoted_cells(examples, saved):
    path = saved("a.csv", 'text,label\n"Big" news, "a, b" \n')
    assert examples(path) == [{"text": '"Big" news', "label": "a, b"}]


def test_a_quoted_cell_may_be_longer_than_pythons_own_limit(numbered, saved):
    text = "a line\n" * 140_000 + "end"
    path = saved("a.csv", f'text,label\n"{text}",x\nnext,x\n')
    assert numbered(path)[0] == [(2, text), (140_003, "next")]


def test_a_quote_that_stays_open_past_the_limit_is_text(numbered, saved, monkeypatch):
    monkeypatch.setattr("sentsift.corpus.io.encoding.BLOCK_BYTES", 16)
    monkeypatch.setattr("sentsift.corpus.io.formats.csv_records.MAX_RECORD_BYTES", 40)
    texts = ['"opens', *["plain"] * 20, 'ends 5"']
    path = saved("a.csv", "text,label\n" + "".join(f"{text},x\n" for text in texts))
    assert numbered(path)[0] == list(enumerate(texts, 2))


def test_two_stray_quotes_that_obey_the_rules_swallow_no_rows(examples, inputs, clean):
    first = {"text": '"Fresh it was not.', "label": "bad"}
    last = {"text": 'The pizza was a mere 6"', "label": "bad"}
    assert examples(inputs / "stray-quotes.tsv") == [first, *clean, last]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("between", [0, 1, 30])
def test_stray_quotes_are_found_with_any_delimiter_and_at_any_distance(examples, saved, delimiter, between):
    texts = ["Fine", "Poor", '"Fresh it was not', *(f"Row {number}" for number in range(between)), 'A mere 6"', "End"]
    rows = [{"text": text, "label": ["good", "bad"][place % 2]} for place, text in enumerate(texts)]
    content = "".join(
        f"{row['text']}{delimiter}{row['label']}\n" for row in [{"text": "text", "label": "label"}, *rows]
    )
    assert examples(saved("a.csv", content)) == rows


@pytest.mark.parametrize("text", ["Dear Bob,\nsee you,\nthanks", "One, two\nthree, four\nfive", "a,b\nc,d\ne"])
def test_a_quoted_cell_with_a_comma_on_each_line_is_one_cell(examples, saved, text):
    assert examples(saved("a.csv", f'text,label\n"{text}",good\n')) == [{"text": text, "label": "good"}]


cells = st.text('ab1,";|\n\t é中', min_size=1).map(lambda text: f"x{text}.")


@given(st.lists(st.tuples(cells, st.sampled_from(["good", "bad", "so, so"])), min_size=1), st.sampled_from(",;\t|"))
def test_tables_round_trip(examples, tmp_path_factory, rows, delimiter):
    path = Path(tmp_path_factory.getbasetemp(), "round.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("text", "label"), *rows])
    assert examples(path) == [{"text": text, "label": label} for text, label in rows]


@pytest.mark.parametrize(
    "rows",
    [
        [("text", "label"), ("I paid $1,000\nand it broke", "bad"), ("Fine", "bad")],
        [("label", "text"), ("bill", "It is wrong\nThanks, Bob"), ("bill", "So is mine\nThanks, Ann"), ("bill", "Hm")],
        [("label", "text"), ("1", "Crowds gather\n2,000 people came")],
    ],
)
def test_prose_with_a_comma_is_not_taken_for_rows(examples, tmp_path, rows):
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    assert examples(tmp_path / "a.csv") == [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


@pytest.mark.parametrize("pattern", ["{number},{text}", "{label},{text}"])
def test_row_numbers_or_mostly_known_labels_show_that_quotes_are_stray(examples, saved, pattern):
    texts = ['"Great film', "So so", "It was", 'He is 6 feet 2"', "Fine", "Awful"]
    rows = [pattern.format(number=place, label="abcaab"[place], text=text) for place, text in enumerate(texts)]
    assert [row["text"] for row in examples(saved("a.csv", "\n".join(["first,text", *rows, ""])))] == texts
