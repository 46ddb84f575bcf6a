import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import toys
from toys import examples, ids, sentences, texts

from sentsift import InputError, Request, SentsiftWarning, parallel
from sentsift.arrays import unit
from sentsift.selection.modes import query_maker

MODES = ["blend", "per-sentence", "label-average", "all-average", "random"]
TASK = examples("cook", "sail")


@pytest.fixture(scope="module")
def vectors(encoder, corpus_texts):
    return toys.vectors(encoder, corpus_texts)


@pytest.fixture(scope="module")
def task_vectors(encoder):
    return toys.vectors(encoder, (example["text"] for example in TASK))


def top(scores, count):
    return np.argsort(-scores, axis=-1)[..., :count]


def topics(selection):
    return Counter(Path(source).stem for source in selection.table["source"].to_pylist())


@pytest.mark.parametrize("center", [True, False])
def test_all_average_is_the_cosine_to_the_mean(bank, vectors, task_vectors, center):
    scores = vectors @ unit(task_vectors.mean(axis=0) - center * vectors.mean(axis=0))
    selection = bank.select(TASK, 300, mode="all-average", center=center, exact=True, dedupe="off")
    assert set(ids(selection)) == set(top(scores, 300))
    assert selection.table["score"].to_pylist() == pytest.approx(np.sort(scores)[:-301:-1], abs=2e-6)
    assert selection.table["query_label"].null_count == 300


def test_label_average_is_the_cosine_to_each_labels_mean(bank, vectors, task_vectors):
    rows = bank.select(TASK, 200, mode="label-average", exact=True, dedupe="off").table.to_pylist()
    for label, members in ("cook", task_vectors[:10]), ("sail", task_vectors[10:]):
        expected = top(vectors @ (members.mean(axis=0) - vectors.mean(axis=0)), 100)
        assert {row["id"] for row in rows if row["query_label"] == label} == set(expected)


def test_per_sentence_lets_the_examples_take_turns(bank, vectors, task_vectors):
    expected = set(top(task_vectors @ vectors.T, 7).ravel())
    unlabelled = [example["text"] for example in TASK]
    assert set(ids(bank.select(unlabelled, len(expected), mode="per-sentence", exact=True, dedupe="off"))) == expected


def test_neighbours_are_the_union_and_are_never_refilled(bank, vectors, task_vectors, corpus_texts):
    expected = set(top(task_vectors @ vectors.T, 100).ravel())
    assert len(expected) < 100 * len(TASK)
    gone = min(expected)
    selection = bank.select(TASK, neighbours=100, exact=True, dedupe="off", exclude=[corpus_texts[gone]])
    assert sorted(ids(selection)) == sorted(expected - {gone})
    assert (selection.summary.removed["excluded"], selection.summary.shortfall) == (1, None)
    assert len(bank.select(TASK, neighbours=5, mode="random")) == 100
    with pytest.warns(SentsiftWarning, match="No neighbour passed"):
        bank.select(TASK, neighbours=5, source="cook", skip_source="cook")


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


@pytest.mark.parametrize("mode", MODES[:4])
def test_every_mode_finds_the_tasks_topics(bank, mode):
    assert set(topics(bank.select(TASK, 1000, mode=mode))) == {"cook", "sail"}


def test_random_is_seeded_and_uniform(bank):
    first, again, other = (bank.select(TASK, 2000, mode="random", seed=seed) for seed in (1, 1, 2))
    assert ids(first) == ids(again) != ids(other)
    assert all(430 < topics(first)[topic] < 570 for topic in toys.TOPICS)


def test_blend_prefers_rows_worded_like_the_examples(bank_of):
    """The encoder does not know these words, so only the wording can tell the two halves apart."""
    cook = sentences("cook", 2000)
    bank = bank_of([f"Why {text[:-1]}?" for text in cook[:1000]] + [f"So {text[:-1]}!" for text in cook[1000:]])
    asked = [f"Why {example['text'][:-1]}?" for example in examples("cook", count=15)]
    blend, plain = (np.mean(np.array(ids(bank.select(asked, 200, mode=mode))) < 1000) for mode in MODES[:2])
    assert plain < 0.6
    assert blend > 0.85


@pytest.mark.parametrize("mode", MODES[:3])
@pytest.mark.parametrize(("shares", "expected"), [("examples", [900, 90, 10]), ("equal", [334, 333, 333])])
def test_labels_whose_rows_overlap_each_get_their_share(bank, mode, shares, expected):
    same = sentences("cook", 90, seed="labels")
    task = [(text, label) for label, count in [("a", 90), ("b", 9), ("c", 1)] for text in same[:count]]
    selection = bank.select(task, 1000, mode=mode, shares=shares)
    assert Counter(selection.table["query_label"].to_pylist()) == dict(zip("abc", expected, strict=True))
    assert selection.summary.labels == dict(zip("abc", expected, strict=True))
    assert len(set(ids(selection))) == 1000


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("task", "size"), [(TASK[:1], 50), (TASK[:10], 50), (TASK[:11], 50), (TASK, 1)])
def test_one_example_one_label_a_label_with_one_example_and_one_row(bank, mode, task, size):
    assert len(set(ids(bank.select(task, size, mode=mode)))) == size


@pytest.mark.parametrize("mode", MODES)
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


def test_a_bounded_search_is_filled_from_averages_and_says_so(bank, monkeypatch):
    monkeypatch.setattr(query_maker, "MAX_SENTENCE_PAIRS", 200)
    with pytest.warns(SentsiftWarning, match="came from each label's average"):
        selection = bank.select(TASK, 1000, mode="per-sentence")
    assert (len(set(ids(selection))), selection.summary.labels) == (1000, {"cook": 500, "sail": 500})


@pytest.mark.parametrize("mode", ["blend", "label-average"])
def test_many_alike_labels_are_filled_from_the_whole_task(bank, monkeypatch, mode):
    monkeypatch.setattr(query_maker, "MAX_LABEL_PAIRS", 1)
    with pytest.warns(SentsiftWarning, match="came from the average of all examples"):
        selection = bank.select([(TASK[0]["text"], label) for label in range(40)], 1000, mode=mode)
    assert len(set(ids(selection))) == 1000


def test_many_examples_are_sampled_with_every_label(bank):
    task = examples("cook", count=3000) + examples("farm", count=1)
    assert topics(bank.select(task, 600, mode="per-sentence", shares="equal")) == {"cook": 300, "farm": 300}


@pytest.mark.parametrize("options", [*({"mode": mode} for mode in MODES), {"mode": "per-sentence", "exact": True}])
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
    alone = [bank.select(TASK, 200, mode=mode).table for mode in MODES]
    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(lambda mode: bank.select(TASK, 200, mode=mode).table, MODES * 4)) == alone * 4


def test_every_row_leads_back_to_its_file_and_line(bank):
    for row in bank.select(TASK, 40, mode="random").table.to_pylist():
        assert Path(row["source"]).read_text().split("\n")[row["line"] - 1] == row["text"]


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


@pytest.mark.parametrize("mode", ["all-average", "blend"])
@pytest.mark.parametrize("step", [1, 50])
def test_examples_typical_of_the_bank_get_a_stable_result_and_a_warning(bank, corpus_texts, step, mode):
    typical, options = corpus_texts[::step], {"mode": mode, "exclude_examples": False}
    with pytest.warns(SentsiftWarning, match="typical of the whole bank"):
        selection = bank.select(typical, 100, **options)
    assert np.isfinite(selection.table["score"]).all()
    assert len(selection) == 100
    if mode == "all-average":
        with pytest.warns(SentsiftWarning, match="typical"):
            assert set(texts(bank.select(typical[::-1], 100, **options))) == set(texts(selection))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 5, "mode": "label-average"}, '"label" field.*blend, per-sentence, all-average or random'),
        ({"size": 5, "shares": "equal"}, "needs labels"),
        ({}, "either a size"),
        ({"size": 5, "neighbours": 5}, "either a size"),
        ({"size": 0}, "size: .* greater than or equal to 1"),
        ({"size": True}, "size: must be a number"),
        ({"size": 10**9}, "size: .* 20000000"),
        ({"size": 5, "mode": "best"}, "mode: .*'blend'"),
        ({"size": 5, "sise": 1}, "sise is not an option"),
        ({"size": 5, "min_words": 9, "max_words": 3}, "--min-words is above"),
        ({"size": 5, "source": "cok"}, 'No source of the bank matches "cok".*cook.txt'),
        ({"size": 5, "where": "url=x"}, "--keep-field url"),
        ({"size": 5, "documents": True}, "--split"),
    ],
)
def test_a_mistaken_request_is_explained(bank, options, message):
    with pytest.raises(InputError, match=message):
        bank.select(sentences("cook", 3), **options)


def test_a_request_is_the_same_call(bank):
    numbered = [{"text": example["text"], "label": float(place % 2)} for place, example in enumerate(TASK)]
    selection = bank.select(Request(examples=numbered, size=30))
    assert selection.table == bank.select(numbered, 30).table
    assert list(selection.summary.labels) == ["0", "1"]


def test_too_many_examples_are_refused_before_all_are_read(bank):
    with pytest.raises(InputError, match="more than 1,000,000 examples"):
        bank.select(iter(lambda: "the film", None), 5)
