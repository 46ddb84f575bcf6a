"""Which of a teacher's candidates stay."""

import re
from collections import Counter

import numpy as np
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st
from toys import examples, sentences, topic_teacher

from sentsift import SentsiftWarning
from sentsift.selection.keep.table import KEEP_RULES
from sentsift.selection.quotas import fill

TASK = [*examples("cook", count=15), *examples("sail", count=5)]


def column(selection, name):
    return selection.table[name].to_pylist()


@pytest.mark.parametrize("keep", list(KEEP_RULES))
def test_every_rule_keeps_exactly_the_size_with_the_best_score_first(bank, keep):
    selection = bank.select(TASK, 40, teacher=topic_teacher, keep=keep)
    assert len(set(toys.ids(selection))) == len(selection) == 40
    assert column(selection, "score") == sorted(column(selection, "score"), reverse=True)


@pytest.mark.parametrize(("shares", "quotas"), [("examples", (150, 50)), ("equal", (100, 100))])
def test_each_label_keeps_its_share_of_the_pools_most_confident_rows(bank, shares, quotas):
    selection = bank.select(TASK, 200, teacher=topic_teacher, pool=3, shares=shares)
    pool = bank.select(TASK, 600, shares=shares).table.to_pylist()
    answers = topic_teacher([row["text"] for row in pool])
    expected = set()
    for label, quota in enumerate(quotas):
        labelled_so = np.flatnonzero(answers.argmax(axis=1) == label)
        ranked = sorted(labelled_so, key=lambda place: -answers[place, label])
        expected |= {pool[place]["id"] for place in ranked[:quota]}
    assert set(toys.ids(selection)) == expected
    assert selection.summary.labels == {"cook": quotas[0], "sail": quotas[1]}
    assert selection.summary.pool == 600
    for row, (cook, sail) in zip(selection.table.to_pylist(), topic_teacher(toys.texts(selection)), strict=True):
        assert row["probabilities"] == pytest.approx({"cook": cook, "sail": sail}, abs=1e-6)
        assert (row["label"], row["confidence"]) == max(row["probabilities"].items(), key=lambda pair: pair[1])


@pytest.mark.parametrize("options", [{"size": 300, "keep": "all"}, {"neighbours": 5}])
def test_keeping_all_labels_the_rows_that_no_teacher_would_give(bank, options):
    plain = bank.select(TASK, **{name: value for name, value in options.items() if name != "keep"}).table
    assert bank.select(TASK, teacher=topic_teacher, **options).table.select(plain.schema.names) == plain


def test_a_high_confidence_goes_deeper_for_exactly_n_and_labels_no_row_twice(bank):
    asked = []

    def teacher(texts):
        asked.extend(texts)
        return topic_teacher(texts)

    selection = bank.select(TASK, 400, teacher=teacher, mode="random", pool=1, min_confidence=0.97)
    assert Counter(column(selection, "label")) == {"cook": 300, "sail": 100}
    assert min(column(selection, "confidence")) >= 0.97
    assert len(set(asked)) == len(asked) == selection.summary.pool
    assert selection.summary.removed["unconfident"] == (topic_teacher(asked).max(axis=1) < 0.97).sum()


def test_a_confidence_out_of_reach_ends_early_and_says_so(bank, monkeypatch):
    monkeypatch.setattr("sentsift.selection.keep.balancing.HOPELESS_CANDIDATES", 500)
    with pytest.warns(SentsiftWarning) as caught:
        selection = bank.select(TASK, 10, teacher=topic_teacher, min_confidence=0.999)
    assert re.match("Only 0 of 10 rows.*--min-confidence.*among 500", str(caught[-1].message))
    assert len(selection.table) == 0
    assert selection.table.schema.names[-1] == "probabilities"


@pytest.mark.parametrize("keep", ["confident", "all"])
def test_a_label_that_the_teacher_never_gives_is_reported_and_the_size_holds(bank, keep):
    with pytest.warns(SentsiftWarning, match='"sail" by 25 rows'):
        selection = bank.select(TASK, 100, teacher=lambda texts: [[0.9, 0.1]] * len(texts), keep=keep)
    assert selection.summary.labels == {"cook": 100, "sail": 0}
    assert selection.summary.short_labels == {"sail": 25}
    assert selection.summary.shortfall is None


def test_a_small_bank_is_used_up(bank_of):
    with pytest.warns(SentsiftWarning) as caught:
        selection = bank_of(sentences("cook", 30)).select(TASK, 100, teacher=topic_teacher)
    assert len(selection) == 30
    assert "the bank is used up" in str(caught[-1].message)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5))), st.lists(st.integers(0, 6), min_size=3, max_size=3))
def test_filling_gives_each_label_its_best_and_the_total(rows, quotas):
    groups, merit = np.array(rows, np.int64).reshape(-1, 2).T
    kept = fill(groups, merit.astype(float), np.array(quotas))
    assert len(set(kept)) == len(kept) == min(len(rows), sum(quotas))
    for label, quota in enumerate(quotas):
        best_first = sorted(np.flatnonzero(groups == label), key=lambda row: -merit[row])
        assert set(best_first[:quota]) <= set(kept)
