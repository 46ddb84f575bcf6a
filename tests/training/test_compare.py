import numpy as np
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score
from toys import examples, sentences, topic_teacher

import sentsift
from sentsift import InputError, SentsiftWarning
from sentsift.selection.labelled import labels_of
from sentsift.selection.request import Example
from sentsift.training.selftrain.plan import Trial
from sentsift.training.students.metrics import gain, macro_f1
from sentsift.training.students.splits import NO_FOLD, folds, sampled

TEST = [(text, topic) for topic in ("cook", "sail") for text in sentences(topic, 100, "test")]
QUICK = {"teacher": "ngram", "size": 50, "mode": "blend"}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path / "cache"))


def test_it_says_that_retrieval_helped_when_only_retrieval_finds_the_tasks_words(bank_of, tmp_path):
    """The test set's labels hang on single words, which the teacher knows and the examples mostly lack."""
    words = toys.WORDS["cook"][:20]

    def teacher(texts):
        counts = np.array([[sum(w in text.lower() for w in words[n::2]) + 0.01 for n in (0, 1)] for text in texts])
        return counts / counts.sum(axis=1, keepdims=True)

    rows = [(f"{word} {other}", "ab"[n % 2]) for n, word in enumerate(words) for other in toys.WORDS["any"][:20]]
    bank = bank_of([*(f"the {text}" for text, _ in rows), *sentences("farm", 8000)])
    with pytest.warns(SentsiftWarning, match="^random: Labels fell short"):
        found = sentsift.compare(bank, [rows[0], rows[20]], test=rows[40::2], teacher=teacher, size=150, seeds=3)
    arms = {arm.name: arm for arm in found.arms}
    assert list(arms) == ["teacher", "gold only", "random", "blend", "per-sentence", "label-average", "all-average"]
    assert (found.helped, found.ship, arms["teacher"].accuracy.values) == (True, "teacher", [1, 1, 1])
    assert found.verdict[0].startswith("Retrieval helped.")
    assert arms["blend"].over_random.mean == pytest.approx(arms["blend"].accuracy.mean - arms["random"].accuracy.mean)
    assert arms["random"].accuracy.deviation == pytest.approx(np.std(arms["random"].accuracy.values, ddof=1))
    found.plot(tmp_path / "plot.svg")
    assert "label-average" in (tmp_path / "plot.svg").read_text()


def test_it_says_plainly_when_retrieval_did_not_help(bank):
    options = QUICK | {"teacher": lambda texts: topic_teacher(texts)[:, ::-1], "gold": False, "seeds": 1}
    found = sentsift.compare(bank, examples("cook", "sail"), test=TEST, **options)
    assert (found.helped, found.ship) == (False, "gold only")
    assert found.verdict[0].startswith("Retrieval did not help.")
    assert found.verdict[1].startswith("Ship ngram trained on the examples alone")


def test_cross_validation_hides_each_fold_from_the_queries_the_teacher_and_the_search(bank, corpus_texts, monkeypatch):
    train = [(text, text_topic) for text_topic in ("cook", "sail") for text in sentences(text_topic, 6)]
    assert train[0][0] in corpus_texts
    held, select = [], Trial.select

    def watched(self, *arguments):
        selection = select(self, *arguments)
        queries = [example.text for example in selection.request.examples]
        assert queries == self.gold.texts
        assert set(self._held_out) == {text for text, _ in train} - set(queries) == set(selection.request.exclude)
        held.extend(self._held_out)
        return selection

    monkeypatch.setattr(Trial, "select", watched)
    found = sentsift.compare(bank, train, seeds=1, folds=3, **QUICK)
    assert (found.folds, found.test_rows) == (3, 12)
    assert sorted(held) == sorted(2 * [text for text, _ in train])


def test_a_label_with_one_example_stays_in_training(bank):
    with pytest.warns(SentsiftWarning, match="Never scored: 1 example"):
        found = sentsift.compare(bank, [*examples("cook", count=2), *examples("sail", count=1)], seeds=1, **QUICK)
    assert (found.folds, found.test_rows) == (2, 2)
    with pytest.raises(InputError, match="two different examples"):
        sentsift.compare(bank, examples("cook", "sail", count=1), **QUICK)


def test_an_interrupted_comparison_resumes_and_leaves_nothing_behind(bank, tmp_path, monkeypatch):
    def run():
        return sentsift.compare(bank, examples("cook", "sail"), test=TEST, seeds=2, shots=2, **QUICK)

    def counted(self, *arguments):
        calls.append(self.request.seed)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return select(self, *arguments)

    whole, calls, select = run(), [], Trial.select
    monkeypatch.setattr(Trial, "select", counted)
    with pytest.raises(KeyboardInterrupt):
        run()
    assert run() == whole
    assert (calls, whole.examples, toys.contents(tmp_path / "cache")) == ([0, 0, 1, 1, 1], 4, {})


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_macro_f1_is_scikit_learns(pairs):
    truth, predicted = np.array(pairs).T
    assert macro_f1(truth, predicted) == pytest.approx(f1_score(truth, predicted, average="macro", zero_division=0))


@pytest.mark.parametrize(("rows", "wobble"), [(30, 0), (500, 0), (500, 0.03)])
def test_the_interval_covers_a_known_gain(rows, wobble):
    chance, truth, gains = np.random.default_rng(0), np.ones(rows, int), []
    for _ in range(400):
        ease, luck = chance.random((2, 1, rows)), chance.normal(0, wobble, (3, 1))
        gains.append(gain(truth, (ease[0] < 0.7 + luck).astype(int), np.tile(ease[1] < 0.6, (3, 1)).astype(int)))
    assert 0.93 <= np.mean([one.low <= 0.1 <= one.high for one in gains]) <= 0.99


@given(
    st.lists(st.tuples(st.sampled_from("abcdefghAB "), st.sampled_from(["x", "y", "z", None])), min_size=1),
    st.integers(2, 5),
)
def test_every_fold_trains_on_every_label_and_on_no_copy_of_its_rows(rows, count):
    train = [Example(text=text, label=label) for text, label in rows]
    labels = labels_of(train)
    places = folds(train, labels, count, seed=1)
    assert np.array_equal(places == NO_FOLD, folds(train, labels, 2, seed=0) == NO_FOLD)
    for fold in set(places) - {NO_FOLD}:
        kept, held = ([train[n] for n in np.flatnonzero(mask)] for mask in (places != fold, places == fold))
        assert labels_of(kept) == labels
        assert {row.text.lower() for row in kept}.isdisjoint(row.text.lower() for row in held)


def test_near_copies_share_a_fold():
    texts = sentences("cook", 20)
    train = [
        Example(text=text, label="ab"[n % 2]) for n, text in enumerate([*texts, *(f"So {text}" for text in texts)])
    ]
    places = folds(train, ["a", "b"], 5, seed=0)
    assert places[:20].tolist() == places[20:].tolist()
    assert np.bincount(places).tolist() == [8] * 5


def test_the_best_of_several_modes_needs_a_clearer_gain():
    truth, baseline = np.ones(200, int), np.r_[np.zeros(30, int), np.ones(170, int)][None]
    lucky = np.r_[np.ones(30, int), np.zeros(15, int), np.ones(155, int)][None]
    assert gain(truth, lucky, baseline).low > 0 > gain(truth, lucky, baseline, tries=4).low


def test_shots_are_a_seeded_sample_of_each_label():
    train = [Example(**row) for row in [*examples("cook", count=30), *examples("sail", count=2)]]
    assert [row.label for row in sampled(train, 3, 0)] == ["cook"] * 3 + ["sail"] * 2
    assert sampled(train, 3, 0) == sampled(train, 3, 0) != sampled(train, 3, 1)
