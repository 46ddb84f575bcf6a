"""What each mode finds, against answers worked out with NumPy."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import toys
from toys import examples, ids, sentences, texts

from sentsift import SentsiftWarning
from sentsift.arrays import unit
from sentsift.selection.modes import query_maker
from sentsift.selection.modes.table import SEARCHING_MODES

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
    query = task_vectors.mean(axis=0)
    if center:
        query -= vectors.mean(axis=0)
    scores = vectors @ unit(query)
    selection = bank.select(TASK, 300, mode="all-average", center=center, exact=True, dedupe="off")
    assert set(ids(selection)) == set(top(scores, 300))
    assert selection.table["score"].to_pylist() == pytest.approx(scores[top(scores, 300)], abs=2e-6)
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


@pytest.mark.parametrize("mode", SEARCHING_MODES)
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

    def share_of_questions(mode):
        return np.mean([text.endswith("?") for text in texts(bank.select(asked, 200, mode=mode))])

    assert share_of_questions("per-sentence") < 0.6
    assert share_of_questions("blend") > 0.85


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


@pytest.mark.parametrize("mode", ["all-average", "blend"])
@pytest.mark.parametrize("step", [1, 50])
def test_examples_typical_of_the_bank_get_a_stable_result_and_a_warning(bank, corpus_texts, step, mode):
    typical = corpus_texts[::step]
    options = {"mode": mode, "exclude_examples": False}
    with pytest.warns(SentsiftWarning, match="typical of the whole bank"):
        selection = bank.select(typical, 100, **options)
    assert np.isfinite(selection.table["score"]).all()
    assert len(selection) == 100
    if mode == "all-average":
        with pytest.warns(SentsiftWarning, match="typical"):
            assert set(texts(bank.select(typical[::-1], 100, **options))) == set(texts(selection))
