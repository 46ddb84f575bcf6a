"""The one reader of what is pasted into the dashboard or dropped on it."""

import gzip
import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentsift.service.page.clipboard import rows_of_cells

ROWS = [("a fine film to see", "good"), ("bad, a very long film", "bad"), ("it is a good one", "good")]
LINE_FORMS = {
    "two columns": ("", "{text}\t{label}"),
    "the label first": ("", "{label}\t{text}"),
    "an id column": ("", "{id}\t{text}\t{label}"),
    "usual headers": ("id\ttext\tlabel\n", "{id}\t{text}\t{label}"),
    "other headers": ("Review\tVerdict\n", "{text}\t{label}"),
    "other headers and a constant": ("Who\tVerdict\tReview_ID\tReview\n", "me\t{label}\tr{id}\t{text}"),
    "a survey": ("Row\tWhat did you think of the film?\tYour verdict\n", "{id}\t{text}\t{label}"),
    "under a title": ("Support tickets\n\nTicket\tCustomer message\tQueue\n", "{id}\t{text}\t{label}"),
    "usual headers under a title": ("My films\ntext\tlabel\n", "{text}\t{label}"),
    "Chinese headers": ("评论\t情感\n", "{text}\t{label}"),
    "an index with no name": ("\tsentence\tsentiment\n", "{id}\t{text}\t{label}"),
    "CSV": ("label,text\n", '{label},"{text}"'),
    "CSV with another header": ("review;label\n", "{text};{label}"),
    "JSON Lines": ("", '{{"text": "{text}", "label": "{label}"}}'),
    "JSON Lines with other keys": ("", '{{"n": {id}, "said": "{text}", "verdict": "{label}"}}'),
    "fastText": ("", "__label__{label} {text}"),
}


def read(server, content, **choices):
    return server.http.post("/page/texts", params=choices, content=content).raise_for_status().json()


def pairs(answer):
    assert answer["problem"] is None
    return [(row["text"], row["label"]) for row in answer["examples"]]


def as_lines(header, line):
    return header + "".join(f"{line.format(id=at, text=text, label=label)}\n" for at, (text, label) in enumerate(ROWS))


@pytest.mark.parametrize("form", LINE_FORMS.values(), ids=LINE_FORMS)
def test_a_table_reads_alike_pasted_dropped_and_as_windows_saves_it(server, form):
    text = as_lines(*form)
    assert pairs(read(server, text)) == ROWS
    assert pairs(read(server, text, name="a.txt")) == ROWS
    assert pairs(read(server, text.replace("\n", "\r\n").encode("utf-16"), name="a.txt")) == ROWS
    assert set(read(server, text, is_test=True)["exclude"]) >= {text for text, _ in ROWS}


@pytest.mark.parametrize("header", [True, False])
def test_the_shell_is_told_how_to_read_a_sheet_whose_columns_were_guessed(server, header):
    book = openpyxl.Workbook()
    for cells in [["Verdict", "Review"]] * header + [[label, text] for text, label in ROWS]:
        book.active.append(cells)
    book.save(saved := io.BytesIO())
    answer = read(server, saved.getvalue(), name="a.xlsx")
    by_number = {"text_field": ["2"], "label_field": "1", "no_header": True}
    assert answer["shell_options"] == ({"text_field": ["Review"], "label_field": "Verdict"} if header else by_number)
    assert (pairs(answer), answer["is_guess"]) == (ROWS, True)


@pytest.mark.parametrize("above", ["Support tickets,,\n,,\n", "Exported by,reviewer-1,\nOn,Monday,\n"])
def test_a_header_is_found_below_a_title_or_notes(server, above):
    answer = read(server, as_lines(f"{above}Ticket,Customer message,Queue\n", '{id},"{text}",{label}'), name="a.csv")
    assert (pairs(answer), answer["columns"]) == (ROWS, ["Ticket", "Customer message", "Queue"])


def test_a_test_text_is_barred_even_if_it_was_taken_for_a_header_or_has_slipped_into_another_column(server):
    pasted = "my card came late\tdelivery\n\tmy card was stolen\nI lost it\tlost"
    answer = read(server, pasted, is_test=True, header=True, text="my card came late")
    assert set(answer["exclude"]) == {"my card came late", "my card was stolen", "I lost it"}
    assert answer["warnings"] == ["There is no text in 1 row. Check the columns."]


def test_a_parquet_files_columns_can_be_chosen_and_its_labels_left_out(server):
    pq.write_table(pa.table({"text": ["a b", "c d"], "title": ["e", "f"], "label": [0, 1]}), saved := io.BytesIO())
    assert pairs(read(server, saved.getvalue(), name="a.parquet", text="title")) == [("e", "0"), ("f", "1")]
    unlabelled = read(server, saved.getvalue(), name="a.parquet", label="")
    assert (pairs(unlabelled), unlabelled["shell_options"]) == ([("a b", None), ("c d", None)], None)


@pytest.mark.parametrize(
    ("pasted", "wanted"),
    [
        ("Yes, please\n\nNo, thanks", [("Yes, please", None), ("No, thanks", None)]),
        ('["one", "two"]', [("one", None), ("two", None)]),
        ("很好吃\tpositive\n太难吃了\tnegative", [("很好吃", "positive"), ("太难吃了", "negative")]),
        ("I forgot my user id\nMy card is lost", [("I forgot my user id", None), ("My card is lost", None)]),
        ("Check my ID\tidentity\nI lost it\tcard", [("Check my ID", "identity"), ("I lost it", "card")]),
        ("a film\tgood\nno label here", [("a film", "good"), ("no label here", None)]),
        ('"He said\tgood\nthat it was bad"\tbad', [('"He said', "good"), ('that it was bad"', "bad")]),
    ],
)
def test_what_only_looks_like_a_table_or_a_header_is_kept_as_it_is(server, pasted, wanted):
    assert pairs(read(server, pasted)) == wanted


def test_a_test_set_of_questions_is_barred_turn_by_turn(server):
    item = '{"question": "How many apples has the baker left?", "answer": "The baker has nine apples left."}'
    assert "How many apples has the baker left?" in read(server, item, name="a.jsonl", is_test=True)["exclude"]


def test_what_cannot_be_read_says_why_and_too_much_is_refused(server):
    assert "cut short" in read(server, gzip.compress(b"a\tb\n" * 1000)[:30], name="a.gz")["problem"]
    assert "is empty" in read(server, b"", name="a.txt")["problem"]
    assert "cells, which is the limit" in read(server, "a\t" * 9000 + "\n" + "b\n" * 9000)["problem"]
    bomb = gzip.compress((b"a\t" + b"b" * 1000 + b"\n") * 70_000, 1)
    assert server.http.post("/page/texts?name=a.gz", content=bomb).status_code == 422


CELLS = st.text('ab" 好,\n', min_size=1, max_size=6).map(str.strip).filter(lambda cell: cell[:1] not in ('"', ""))


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4))
def test_any_sheet_comes_back_from_the_clipboard(rows):
    def copied(cell):
        return '"{}"'.format(cell.replace('"', '""')) if "\n" in cell else cell

    assert rows_of_cells("".join("\t".join(map(copied, row)) + "\r\n" for row in rows)) == list(map(list, rows))
