"""--min-score, --keep uncertain and --keep-label."""

import pytest
import toys
from toys import examples

from sentsift import InputError, SentsiftWarning

TASK = examples("cook", "sail")
PLAIN = {"mode": "all-average", "exact": True}


def test_a_least_score_cuts_the_ranking_there(bank, tmp_path):
    rows = bank.select(examples("cook"), 300, **PLAIN).table.to_pylist()
    selection = bank.select(examples("cook"), min_score=rows[99]["score"], **PLAIN)
    assert toys.ids(selection) == [row["id"] for row in rows if row["score"] >= rows[99]["score"]]
    assert len(bank.select(examples("cook"), 20, min_score=rows[99]["score"], **PLAIN)) == 20
    assert bank.replay(selection.write(tmp_path / "rows.csv")).table.equals(selection.table)
    assert 0 < len(bank.select(TASK, 5000, min_score=0.5, teacher=toys.topic_teacher)) < 5000
    with pytest.warns(SentsiftWarning, match="No row reaches --min-score"):
        assert len(bank.select(TASK, 20, min_score=2)) == 0


def test_the_uncertain_rows_are_the_least_confident_of_the_pool(bank):
    pool = bank.select(TASK, 80, teacher=toys.topic_teacher, keep="all").table.to_pylist()
    kept = bank.select(TASK, 20, teacher=toys.topic_teacher, keep="uncertain").table.to_pylist()
    for label in "cook", "sail":
        in_pool, own = (sorted(row["confidence"] for row in rows if row["label"] == label) for rows in (pool, kept))
        assert own == in_pool[:10]


@pytest.mark.parametrize(
    "options", [{}, {"mode": "per-sentence"}, {"teacher": toys.topic_teacher}, {"teacher": toys.topic_teacher, **PLAIN}]
)
def test_one_label_is_kept(bank, options):
    texts = toys.texts(bank.select(TASK, 30, keep_label="sail", **options))
    assert len(texts) == 30
    assert all("sail" in text.lower() for text in texts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep_label": "farm"}, "Name one of: cook, sail"),
        ({"keep_label": "cook", **PLAIN}, "needs --teacher"),
        ({"min_score": 0.5, "mode": "random"}, "cannot go with random rows"),
    ],
)
def test_what_cannot_be_kept_is_refused(bank, options, message):
    with pytest.raises(InputError, match=message):
        bank.select(TASK, 10, **options)
