"""Text as a terminal shows it."""

import pytest

from sentsift.cli.output import fitted, print_counts, print_table


@pytest.mark.parametrize(
    ("text", "expected"),
    [("abcde", "abcde"), ("abcdef", "abcd…"), ("好吃", "好吃"), ("很好吃", "很好…"), ("a很好吃", "a很…")],
)
def test_a_text_is_cut_to_five_columns_of_which_a_wide_character_takes_two(text, expected):
    assert fitted(text, 5) == expected


def test_a_table_has_its_first_column_on_the_left_and_the_others_on_the_right(capsys):
    print_table(["label", "rows"], [["好", "7"], ["negative", "1,200"]])
    assert capsys.readouterr().out.splitlines() == ["  label      rows", "  好            7", "  negative  1,200"]


def test_a_long_list_of_counts_is_cut_short(capsys):
    print_counts([(1000 - place, f"label {place}") for place in range(32)])
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == ["  1,000  label 0", "    999  label 1"]
    assert lines[30:] == ["  and 2 more (--json lists all)"]
