"""Examples that cannot be used as they are given."""

import pytest
from toys import examples

from sentsift import InputError, SentsiftWarning

TASK = examples("cook", "sail")


def test_unusable_examples_are_left_out_and_counted(bank):
    junk = [{"text": text, "label": "junk"} for text in ("", "  ", "zzz qqq", "送餐很快, 味道好.")]
    with pytest.warns(SentsiftWarning, match="Left out 4 examples"):
        selection = bank.select(TASK + junk, 50)
    assert selection.table == bank.select(TASK, 50).table
    assert (selection.summary.examples, selection.summary.examples_left_out) == (20, 4)
    with pytest.raises(InputError, match="No example can be used"):
        bank.select(junk, 50)


def test_labels_that_differ_by_a_slip_are_pointed_out(bank):
    with pytest.warns(SentsiftWarning, match='different labels: "Cook." and "cook"'):
        assert list(bank.select([*TASK, ("cookba", "Cook.")], 50).summary.labels) == ["Cook.", "cook", "sail"]


def test_a_missing_label_is_reported_and_is_no_class(bank):
    with pytest.warns(SentsiftWarning, match="No label on 2 examples"):
        selection = bank.select([*TASK, ("cookba", float("nan")), ("cookbe", None)], 50, shares="equal")
    assert selection.summary.labels == {"cook": 25, "sail": 25}


def test_too_many_examples_are_refused_before_all_are_read(bank):
    with pytest.raises(InputError, match="more than 1,000,000 examples"):
        bank.select(iter(lambda: "the film", None), 5)
