"""Blend finds very many candidates in steps. Here a step is small."""

import pytest
import toys

from sentsift.indexer.search.search import Search
from sentsift.selection.retrieval import rounds

TASK = toys.examples("cook", "sail")

pytestmark = pytest.mark.filterwarnings("ignore:The examples are typical of the whole bank")


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(rounds, "PASSED_IN_A_STEP", 1000)


def test_the_rows_are_nearly_those_of_one_search_whose_lists_are_far_longer(bank, request, monkeypatch):
    entries = []
    best = Search.best
    monkeypatch.setattr(Search, "best", lambda self, counts: entries.append(counts.sum()) or best(self, counts))
    at_once = toys.ids(bank.select(TASK, 4000))
    most_at_once = max(entries)
    entries.clear()

    request.getfixturevalue("small_steps")
    in_steps = bank.select(TASK, 4000)
    assert in_steps.summary.labels == {"cook": 2000, "sail": 2000}
    assert len(set(toys.ids(in_steps)) & set(at_once)) > 0.9 * 4000
    assert max(entries) < most_at_once / 4


@pytest.mark.usefixtures("small_steps")
@pytest.mark.filterwarnings("ignore:Only 3,000 of 3,500 rows")
@pytest.mark.parametrize("size", [1500, 3500])
def test_no_step_takes_a_copy_of_an_earlier_steps_row(bank_of, size):
    rows = toys.sentences("cook", 1500) + toys.sentences("sail", 1500)
    selection = bank_of([*rows, *(f"{row} Good." for row in rows)]).select(TASK, size)
    originals = [text.removesuffix(" Good.") for text in selection.table["text"].to_pylist()]
    assert len(originals) == len(set(originals)) == min(size, 3000)


@pytest.mark.usefixtures("small_steps")
@pytest.mark.filterwarnings("ignore:Only 2,000 of 4,000 rows")
def test_a_bank_may_end_just_where_a_step_does(bank_of):
    selection = bank_of(toys.sentences("cook", 1000) + toys.sentences("sail", 1000)).select(TASK, 4000, dedupe="off")
    assert sorted(toys.ids(selection)) == list(range(2000))


@pytest.mark.usefixtures("small_steps")
def test_a_small_share_of_the_bank_is_found_in_one_step(bank, monkeypatch):
    in_small_steps = bank.select(TASK, 2500).table
    monkeypatch.setattr(rounds, "PASSED_IN_A_STEP", 1_000_000)
    assert bank.select(TASK, 2500).table == in_small_steps
