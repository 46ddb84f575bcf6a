import numpy as np
import pytest
import toys
from toys import examples, sentences, topic_teacher

import sentsift
from sentsift import InputError, SentsiftWarning
from sentsift.selection.modes.table import SEARCHING_MODES
from sentsift.training.selftrain.trial import Trial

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
    assert list(arms) == ["teacher", "gold only", "random", *SEARCHING_MODES]
    assert {"blend", "per-sentence", "label-average", "all-average"} <= set(arms)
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
    held = []
    select = Trial.select

    def watched(self, *arguments, **keywords):
        selection = select(self, *arguments, **keywords)
        queries = [example.text for example in selection.request.examples]
        assert queries == self.gold.texts
        assert set(self.held_out_texts) == {text for text, _ in train} - set(queries) == set(selection.request.exclude)
        held.extend(self.held_out_texts)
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

    def counted(self, *arguments, **keywords):
        calls.append(self.request.seed)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return select(self, *arguments, **keywords)

    whole = run()
    calls = []
    select = Trial.select
    monkeypatch.setattr(Trial, "select", counted)
    with pytest.raises(KeyboardInterrupt):
        run()
    assert run() == whole
    assert calls == [0, 0, 1, 1, 1]
    assert whole.examples == 4
    assert toys.contents(tmp_path / "cache") == {}
