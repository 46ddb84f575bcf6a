"""Tables whose columns have no names."""

import csv
from functools import partial

import openpyxl
import pytest

from sentsift import Bank, BankError, InputError

BY_NUMBER = {"no_header": True, "text_field": "3", "label_field": "1"}


@pytest.fixture
def numbered_rows(clean):
    return [{"text": row["text"], "label": {"bad": "1", "good": "2"}[row["label"]]} for row in clean]


def test_columns_go_by_number_and_the_first_row_is_read(examples, numbered, inputs, numbered_rows):
    assert examples(inputs / "no-header.csv", **BY_NUMBER) == numbered_rows
    assert numbered(inputs / "no-header.csv", no_header=True, text_field=("2", "3"))[0][0] == (
        1,
        "Dinner 0\nThe noodles arrived hot and the broth was rich.",
    )


@pytest.mark.parametrize("options", [{}, {"text_field": "1"}, {"text_field": "2"}, {"text_field": "3"}])
def test_without_the_option_the_refusal_names_it(examples, inputs, options):
    with pytest.raises(InputError, match="--no-header"):
        examples(inputs / "no-header.csv", **options)


def test_the_header_that_pandas_gives_unnamed_columns_is_one(examples, saved):
    assert examples(saved("a.csv", ",0,1\n0,good,Fine\n"), text_field="1", label_field="0") == [
        {"text": "Fine", "label": "good"}
    ]


@pytest.mark.parametrize(("name", "delimiter"), [("a.tsv", "\t"), ("a.txt", "\t"), ("a.csv", ";"), ("a", ",")])
def test_any_delimiter_is_found(examples, tmp_path, numbered_rows, name, delimiter):
    numbered_rows[0]["text"] = 'Two lines,\nand a "quote"; too'
    with (tmp_path / name).open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([row["label"], "", row["text"]] for row in numbered_rows)
    assert examples(tmp_path / name, **BY_NUMBER) == numbered_rows


def test_a_sheet_may_have_no_header(examples, tmp_path, numbered_rows):
    book = openpyxl.Workbook()
    for row in numbered_rows:
        book.active.append([int(row["label"]), None, row["text"]])
    book.save(tmp_path / "a.xlsx")
    assert examples(tmp_path / "a.xlsx", **BY_NUMBER) == numbered_rows
    with pytest.raises(InputError, match="--no-header"):
        examples(tmp_path / "a.xlsx", text_field="2")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,label\nFine,good\n", {"text_field": "1"}, "has a header .*Leave out --no-header"),
        ("good,Fine\nbad,Poor\n", {}, "--text-field .* from 1 to 2"),
        ("good,Fine\nbad,Poor\n", {"text_field": "0"}, r"found: 1, 2"),
    ],
)
def test_what_does_not_fit_the_option_is_refused(examples, saved, content, options, message):
    with pytest.raises(InputError, match=message):
        examples(saved("a.csv", content), no_header=True, **options)


def test_a_bank_remembers_the_option(tmp_path, inputs, encoder):
    build = partial(Bank.build, inputs / "no-header.csv", tmp_path / "bank", encoder=encoder, text_field="3")
    assert len(build(no_header=True)) == len(build(no_header=True)) == 6
    with pytest.raises(BankError, match="no_header=True"):
        build()


@pytest.mark.parametrize(
    "first", ["text,Send Bob a message", "content,I feel at ease today", "text,Text Bob\ntext,Write"]
)
def test_a_class_that_is_named_like_a_column_makes_no_header(examples, saved, first):
    with pytest.raises(InputError, match="--no-header"):
        examples(saved("a.csv", f"{first}\ncall,Phone my mother\ncall,Ring the bank\n"))


@pytest.mark.parametrize("header", [",text,sentiment", "id,text,Is this a real word of English"])
def test_texts_of_one_word_leave_the_header_a_header(examples, saved, header):
    path = saved("a.csv", f"{header}\n0,great,yes\n1,text,yes\n2,awful,no\n")
    rows = examples(path, label_field=header.rpartition(",")[2])
    assert [row["text"] for row in rows] == ["great", "text", "awful"]
