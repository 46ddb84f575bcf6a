"""The report on a selection."""

import json
import re
from collections import Counter

import numpy as np
import pytest
import toys
from toys import examples

from sentsift import Client, InputError

EXAMPLES = examples("cook", "sail", count=20)


@pytest.fixture(scope="module")
def selection(bank):
    return bank.select(EXAMPLES, 600, min_words=9)


@pytest.fixture(scope="module")
def report(bank, selection):
    return bank.report(selection)


def test_every_figure_stands_beside_as_many_random_rows(bank, encoder, selection, report):
    sides = {"selection": selection, "random": bank.select(EXAMPLES, 600, min_words=9, mode="random")}
    for side, rows in sides.items():
        sources = Counter(rows.table["source"].to_pylist())
        assert {one.name: round(600 * getattr(one, side)) for one in report.sources if getattr(one, side)} == sources
        lengths = [len(text.split()) for text in toys.texts(rows)]
        wanted = np.histogram(lengths, report.lengths.edges)[0] / 600
        assert getattr(report.lengths, side) == pytest.approx(wanted, abs=1e-5)
        assert sum(getattr(report.scores, side)) == pytest.approx(1, abs=1e-3)
        vectors = toys.vectors(encoder, toys.texts(rows))
        cosines = (vectors @ vectors.T)[np.triu_indices(600, 1)]
        assert getattr(report.figures["mean_cosine"], side) == pytest.approx(cosines.mean(), abs=1e-3)
        removed = {one.name: getattr(one, side) for one in report.removed}
        assert removed["too short or too long"] == rows.summary.removed["length"] > 0
    assert report.figures["perplexity"].selection < report.figures["perplexity"].random
    assert {word.name[:4] for word in report.commoner_words} <= {"cook", "sail"}
    assert {word.name[:3] for word in report.rarer_words} - {"any"} == {"cod", "far"}
    assert report.warnings == []


def test_samples_come_from_the_top_middle_and_tail_of_each_label(selection, report):
    assert [(group.label, group.rows) for group in report.samples] == [("cook", 300), ("sail", 300)]
    for group in report.samples:
        label_ids = [row["id"] for row in selection.table.to_pylist() if row["query_label"] == group.label]
        shown = [[sample.id for sample in part] for part in (group.top, group.middle, group.tail)]
        assert shown == [label_ids[:3], label_ids[148:151], label_ids[-3:]]


@pytest.mark.parametrize("marked", ["{}", "<< >> [[ {} ]]"])
def test_relevance_falls_off_where_the_topic_is_used_up(bank, marked):
    task = [marked.format(text) for text in toys.sentences("cook", 200, "examples")]
    within = bank.report(bank.select(task, 1000, mode="all-average"))
    beyond = bank.report(bank.select(task, 12_000, mode="all-average"))
    assert 4500 < within.relevance.falls_off_at < 7500  # the bank has 6,000
    assert (within.warnings, beyond.rows_read) == ([], 10_000)
    assert "too little that is like this task" in beyond.warnings[0]
    assert "too little" in bank.report(bank.select(task, 100, skip_source="cook")).warnings[0]


def test_the_fit_is_never_measured_on_text_that_was_seen(bank, selection):
    seen = [EXAMPLES[0]["text"], toys.texts(selection)[0].upper()]
    unseen = toys.sentences("cook", 5, "test")
    mixed = bank.report(selection, test=seen + unseen)
    clean = bank.report(selection, test=unseen)
    assert mixed.figures == clean.figures
    assert "The fit is to 5 test texts, leaving out 2 that are examples or rows." in mixed.findings
    with pytest.raises(InputError, match="Every test text is also"):
        bank.report(selection, test=seen)


def test_one_example_and_one_row_give_a_report_without_nan(bank):
    report = bank.report(bank.select(EXAMPLES[:1], 1))
    assert (report.relevance, "perplexity" in report.figures) == (None, False)
    json.dumps(report.model_dump(), allow_nan=False)


def test_the_shell_and_the_service_give_the_librarys_report(server, selection, report, tmp_path, command):
    rows = tmp_path / "rows.csv"
    selection.write(rows)
    printed = command("report", rows, "--out", tmp_path / "report.json").stdout
    for part in "600 rows by blend", "Random", "sail (300)", report.samples[0].top[0].text[:50]:
        assert part in printed
    assert json.loads((tmp_path / "report.json").read_text()) == report.model_dump(mode="json")
    assert "End its name in" in command("report", rows, "--out", tmp_path / "a.pdf", expect=2).stderr
    with Client(server.url) as client:
        assert client.report(client.select(EXAMPLES, 600, min_words=9)) == report
    asked = server.http.post("/v1/report", json={"examples": EXAMPLES, "size": 600, "min_words": 9})
    assert asked.json() == report.model_dump(mode="json")


def test_explain_names_the_example_that_found_each_row(server, encoder):
    body = {"examples": EXAMPLES, "size": 200, "mode": "per-sentence"}
    answer = server.http.post("/v1/select?explain=true", json=body).json()
    rows = toys.vectors(encoder, [row["text"] for row in answer["rows"]])
    finders = toys.vectors(encoder, [EXAMPLES[finder["example"]]["text"] for finder in answer["finders"]])
    assert (rows * finders).sum(axis=1) == pytest.approx([row["score"] for row in answer["rows"]], abs=1e-4)
    assert {finder["by"] for finder in answer["finders"]} == {"example"}


def test_ten_good_examples_are_never_said_to_be_no_better_than_random(bank):
    for seed in range(5):
        report = bank.report(bank.select(toys.sentences("cook", 10, f"few{seed}"), 100))
        assert report.figures["perplexity"].verdict in ("better", "unclear")
        assert not any("no better" in warning for warning in report.warnings)
        assert any("9 held-back examples" in finding for finding in report.findings)


def test_a_task_of_which_the_searched_rows_have_nothing_is_said_to_be_no_better(bank):
    report = bank.report(bank.select(toys.sentences("cook", 10, "few"), 100, skip_source="cook"))
    assert any("no better than random" in warning for warning in report.warnings)


def test_one_test_text_is_too_few_to_tell(bank, selection):
    report = bank.report(selection, test=toys.sentences("cook", 1, "test"))
    assert report.figures["perplexity"].verdict == "unclear"
    assert any("too few test texts to tell" in finding for finding in report.findings)


def test_relevance_falls_off_within_a_range_that_more_examples_narrow(bank):
    ranges = []
    for count in 5, 200:
        report = bank.report(bank.select(toys.sentences("cook", count, "examples"), 100, mode="all-average"))
        low, high = report.relevance.falls_off_between
        assert low <= 6000 <= high  # the bank's rows of that topic
        assert re.match(r"Relevance falls off after [\d,]+ to [\d,]+ sentences", report.findings[0])
        ranges.append(high - low)
    assert ranges[1] < ranges[0] / 2
