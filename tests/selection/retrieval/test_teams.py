"""Blend with so many labels that alike ones search together."""

from collections import Counter

import numpy as np
import pytest
import toys

from sentsift.indexer.search.search import Search
from sentsift.selection.modes.blend import Blend
from sentsift.selection.retrieval import rounds, staging

LABELS_PER_TOPIC = 70
TASK = [
    {"text": example["text"], "label": f"{example['label']} {place % LABELS_PER_TOPIC}"}
    for place, example in enumerate(toys.examples("cook", "sail", count=2 * LABELS_PER_TOPIC))
]


@pytest.fixture(params=["in the whole bank", "in a region"])
def anywhere(request, monkeypatch):
    if request.param == "in a region":
        monkeypatch.setattr(staging, "FEWEST_CANDIDATES", 1000)
        monkeypatch.setattr(staging, "ROWS_PER_CANDIDATE", 1)


@pytest.mark.usefixtures("anywhere")
def test_each_label_gets_its_share_of_its_own_topic(bank):
    rows = bank.select(TASK, 4200).table.to_pylist()
    assert len({row["id"] for row in rows}) == 4200
    assert Counter(row["query_label"] for row in rows) == {example["label"]: 30 for example in TASK}
    assert np.mean([row["query_label"].split()[0] in row["source"] for row in rows]) > 0.99


def test_the_rows_suit_their_labels_about_as_well_as_if_each_had_searched_alone(bank, encoder, monkeypatch):
    def fit_and_score():
        table = bank.select(TASK, 1400).table
        examples = toys.vectors(encoder, (example["text"] for example in TASK))
        is_own = np.array(table["query_label"])[:, None] == [example["label"] for example in TASK]
        cosines = toys.vectors(encoder, table["text"].to_pylist()) @ examples.T
        return cosines[is_own].mean() - cosines.mean(), np.mean(table["score"])

    fit, score = fit_and_score()
    monkeypatch.setattr(rounds, "MANY_LABELS", 1000)
    fit_alone, _ = fit_and_score()
    assert fit > 0.9 * fit_alone
    # A score is for the query that found the row, and in teams those are averages.
    monkeypatch.setattr(Blend, "queries", lambda blend, _: blend.guides())
    _, score_alone = fit_and_score()
    assert score == pytest.approx(score_alone, abs=0.01)


@pytest.mark.usefixtures("anywhere")
def test_a_label_unlike_all_the_others_gets_as_much_of_its_topic_as_without_teams(bank, monkeypatch):
    def share_on_topic():
        rows = bank.select([*TASK, *toys.examples("farm", count=30)], 620).table.to_pylist()
        return np.mean(["farm" in row["source"] for row in rows if row["query_label"] == "farm"])

    in_teams = share_on_topic()
    monkeypatch.setattr(rounds, "MANY_LABELS", 1000)
    assert in_teams >= share_on_topic() > 0.3


def test_labels_that_are_all_the_same_do_not_multiply_the_work(bank, monkeypatch):
    scored = []
    best = Search.best
    monkeypatch.setattr(Search, "best", lambda self, counts: scored.append(counts.sum()) or best(self, counts))
    selection = bank.select([(TASK[0]["text"], label) for label in range(500)], 1000)
    assert set(selection.summary.labels.values()) == {2}
    assert sum(scored) < 500 * 2000 / 20  # Alone, the last label would have to pass all 2,000 candidates.


@pytest.mark.filterwarnings("ignore:Only 6,000 of 7,000 rows")
def test_a_scope_that_runs_out_is_shared_out_whole(bank):
    selection = bank.select(TASK, 7000, source="cook", dedupe="off")
    assert len(set(toys.ids(selection))) == 6000
    assert sum(selection.summary.labels.values()) == 6000


def test_a_label_with_no_share_gets_no_row(bank):
    selection = bank.select(TASK, 500, keep_label=["cook 1", "sail 2"])
    assert Counter(selection.table["query_label"].to_pylist()) == {"cook 1": 250, "sail 2": 250}
