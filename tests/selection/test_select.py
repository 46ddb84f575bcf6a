"""What holds for a selection in every mode."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import toys
from toys import examples, ids, sentences

from sentsift import SentsiftWarning, parallel
from sentsift.selection.modes.table import BASELINE_MODE, SEARCHING_MODES

EVERY_MODE = [*SEARCHING_MODES, BASELINE_MODE]
TASK = examples("cook", "sail")


def test_with_examples_puts_the_task_first_but_not_what_is_excluded(bank):
    rows = bank.select(TASK, 10, with_examples=True, exclude=[TASK[0]["text"]]).table.to_pylist()
    assert rows[0] == {
        "id": None,
        "text": TASK[1]["text"],
        "score": None,
        "query_label": "cook",
        "source": "examples",
        "line": 2,
    }
    assert [row["id"] is None for row in rows] == [True] * 19 + [False] * 10


@pytest.mark.parametrize("mode", ["blend", "per-sentence", "label-average"])
@pytest.mark.parametrize(("shares", "expected"), [("examples", [900, 90, 10]), ("equal", [334, 333, 333])])
def test_labels_whose_rows_overlap_each_get_their_share(bank, mode, shares, expected):
    same = sentences("cook", 90, seed="labels")
    task = [(text, label) for label, count in [("a", 90), ("b", 9), ("c", 1)] for text in same[:count]]
    selection = bank.select(task, 1000, mode=mode, shares=shares)
    assert Counter(selection.table["query_label"].to_pylist()) == dict(zip("abc", expected, strict=True))
    assert selection.summary.labels == dict(zip("abc", expected, strict=True))
    assert len(set(ids(selection))) == 1000


@pytest.mark.parametrize("mode", EVERY_MODE)
@pytest.mark.parametrize(("task", "size"), [(TASK[:1], 50), (TASK[:10], 50), (TASK[:11], 50), (TASK, 1)])
def test_one_example_one_label_a_label_with_one_example_and_one_row(bank, mode, task, size):
    assert len(set(ids(bank.select(task, size, mode=mode)))) == size


@pytest.mark.parametrize("mode", EVERY_MODE)
def test_a_shortfall_has_its_cause(bank_of, mode):
    bank = bank_of(sentences("cook", 100))
    with pytest.warns(SentsiftWarning, match="Only 100 of 500 rows: the bank is used up. It has 100 rows"):
        assert sorted(ids(bank.select(TASK, 500, mode=mode))) == list(range(100))
    with pytest.warns(SentsiftWarning, match="Only 97 of 500 .* removed 3 copies or near-copies of excluded"):
        bank.select(TASK, 500, mode=mode, exclude=sentences("cook", 3))


def test_200_000_rows_in_one_request(bank_of):
    bank = bank_of([text for topic in toys.TOPICS for text in sentences(topic, 55_000)])
    for mode in "blend", "all-average":
        assert len(set(ids(bank.select(TASK, 200_000, mode=mode)))) == 200_000


@pytest.mark.parametrize("options", [*({"mode": mode} for mode in EVERY_MODE), {"mode": "per-sentence", "exact": True}])
def test_shards_and_threads_do_not_change_a_selection_with_many_ties(bank_of, monkeypatch, options):
    # The encoder does not know numbers, so each text has 700 twins of the same vector.
    rows = [
        f"{text} {number} {number}" for text in sentences("cook", 5) + sentences("sail", 5) for number in range(700)
    ]
    random.Random(0).shuffle(rows)
    one = bank_of(rows).select(TASK, 150, **options)
    monkeypatch.setattr(parallel, "cores", lambda: 5)
    seven = bank_of(rows, shard_rows=1000).select(TASK, 150, **options)
    assert len(one) == 150
    assert one.table == seven.table


def test_threads_may_share_a_bank(bank):
    alone = [bank.select(TASK, 200, mode=mode).table for mode in EVERY_MODE]
    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(lambda mode: bank.select(TASK, 200, mode=mode).table, EVERY_MODE * 4)) == alone * 4


def test_every_row_leads_back_to_its_file_and_line(bank):
    for row in bank.select(TASK, 40, mode="random").table.to_pylist():
        assert Path(row["source"]).read_text().split("\n")[row["line"] - 1] == row["text"]
