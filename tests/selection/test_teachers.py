"""Selecting with a teacher: the kinds of teacher and of answer, and what becomes of their labels."""

import csv
import json
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import toys
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from toys import examples, sentences, topic_teacher

from sentsift import InputError, Request, Selection, SentsiftWarning
from sentsift.selection.teachers.head import minilm_on
from sentsift.selection.teachers.linear import Linear
from sentsift.selection.training_data import TrainingData

TASK = [*examples("cook", count=15), *examples("sail", count=5)]


def column(selection, name):
    return selection.table[name].to_pylist()


class NamedTeacher:
    """Tells the topics apart, and calls them by its own labels."""

    def __init__(self, labels, topics):
        self.labels = labels
        self.topics = topics

    def probabilities(self, texts):
        return topic_teacher(texts, self.topics)


@pytest.mark.parametrize(
    "teacher",
    [
        NamedTeacher(["sail", "cook"], ["sail", "cook"]),
        NamedTeacher(["SAIL", "Cook"], ["sail", "cook"]).probabilities,
        lambda texts: [{"sail": sail, "cook": cook} for cook, sail in topic_teacher(texts)],
        lambda texts: dict(zip(["sail", "cook"], topic_teacher(texts).T[::-1], strict=True)),
        lambda texts: pd.DataFrame(topic_teacher(texts), columns=["cook", "sail"])[["sail", "cook"]],
        lambda texts: pd.DataFrame(topic_teacher(texts)),
        lambda texts: topic_teacher(texts).tolist(),
    ],
)
def test_labels_are_matched_by_name_in_any_kind_of_answer(bank, teacher):
    assert bank.select(TASK, 40, teacher=teacher).table == bank.select(TASK, 40, teacher=topic_teacher).table


def test_numbers_are_in_scikit_learns_order(bank):
    task = [(row["text"], {"cook": 2, "sail": 10}[row["label"]]) for row in TASK]
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression()).fit(*zip(*task, strict=True))
    for teacher in pipeline, pipeline.predict_proba, lambda texts: pipeline.predict_proba(texts):
        selection = bank.select(task, 40, teacher=teacher)
        assert column(selection, "label") == list(map(str, pipeline.predict(toys.texts(selection))))


def test_other_label_names_are_refused_with_both_lists_or_renamed(bank):
    teacher = NamedTeacher(["LABEL_0", "LABEL_1", "LABEL_2"], ["sail", "cook", "farm"])
    with pytest.raises(InputError, match=r"\(LABEL_0, LABEL_1, LABEL_2\).*\(cook, sail\).*--teacher-label"):
        bank.select(TASK, 10, teacher=teacher)
    with pytest.raises(InputError, match="given 2 times.*3 labels"):
        bank.select(TASK, 10, teacher=teacher, teacher_label=["sail", "cook"])
    selection = bank.select(TASK, 10, teacher=teacher, teacher_label=["sail", "cook", "cook"])
    sail = teacher.probabilities(toys.texts(selection))[:, 0]
    assert [row["cook"] for row in column(selection, "probabilities")] == pytest.approx(1 - sail, abs=1e-6)


def test_renaming_overrules_the_names_in_an_answer(bank):
    selection = bank.select(
        TASK,
        20,
        teacher=lambda texts: [{"C": c, "S": s} for c, s in topic_teacher(texts)],
        teacher_label=["cook", "sail"],
    )
    assert selection.table == bank.select(TASK, 20, teacher=topic_teacher).table


def test_examples_with_no_labels_take_the_teachers_in_equal_shares(bank):
    texts = [row["text"] for row in examples("cook", "sail")]
    selection = bank.select(texts, 50, teacher=NamedTeacher(["x", "y"], ["cook", "sail"]), with_examples=True)
    assert Counter(column(selection, "label")) == {None: 20, "x": 25, "y": 25}
    with pytest.raises(InputError, match="Nothing says what the teacher's labels are"):
        bank.select(texts, 50, teacher=topic_teacher)
    with pytest.raises(InputError, match="two labels or more.*--label-field"):
        bank.select(texts, 50, teacher="head")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda n: [[2.0, -1.0]] * n, "softmax"),
        (lambda n: [[np.nan, 1]] * n, "NaN"),
        (lambda n: [[0.2, 0.2]] * n, "add up"),
        (lambda n: [0.5] * n, "a column for each label: cook, sail"),
        (lambda n: [[0.5, 0.5]] * (n - 1), "shape"),
        (lambda n: ["bake"] * n, "answered bake.*cook, sail"),
        (lambda n: [{"label": "cook", "score": 0.9}] * n, "not a table of numbers"),
    ],
)
def test_an_answer_that_is_not_probabilities_is_refused(bank, answer, message):
    with pytest.raises(InputError, match=message):
        bank.select(TASK, 10, teacher=lambda texts: answer(len(texts)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_confidence": 0.5}, "need --teacher"),
        ({"teacher": topic_teacher, "keep": "all", "min_confidence": 0.5}, "--keep all drops no row"),
        ({"teacher": topic_teacher, "min_confidence": 90}, "less than or equal to 1"),
        ({"teacher": 3}, "no teacher"),
    ],
)
def test_options_that_cannot_hold(bank, options, message):
    with pytest.raises(InputError, match=message):
        bank.select(TASK, 10, **options)


def test_every_format_and_replay_give_the_labels_without_the_teacher(tmp_path, bank):
    selection = bank.select(Request(examples=TASK, size=30, with_examples=True), teacher=topic_teacher)
    rows = selection.table.to_pylist()
    assert [rows[0][name] for name in ("label", "confidence", "probabilities")] == ["cook", 1, {"cook": 1, "sail": 0}]
    for suffix in "parquet", "jsonl", "csv":
        Selection.replay(selection.write(tmp_path / f"a.{suffix}")).write(tmp_path / f"b.{suffix}")
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == rows
    assert list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())) == rows
    cells = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert [json.loads(row["probabilities"]) for row in cells] == column(selection, "probabilities")
    with pytest.warns(SentsiftWarning, match="only the texts"):
        selection.write(tmp_path / "a.txt")


def test_a_replay_that_skips_removed_rows_keeps_each_label_with_its_row(tmp_path, bank_of):
    bank = bank_of([*sentences("cook", 100), *sentences("sail", 100)])
    selection = bank.select(TASK, 20, teacher=topic_teacher)
    manifest = selection.write(tmp_path / "out.csv")
    rows = selection.table.to_pylist()
    removed_row = rows.pop(3)
    bank.remove(ids=[removed_row["id"]])
    with pytest.warns(SentsiftWarning, match="1 row"):
        again = Selection.replay(manifest, skip_removed=True)
    assert again.table.to_pylist() == rows
    assert again.summary.labels == Counter(row["label"] for row in rows)


def test_head_tells_real_topics_apart_and_needs_pytorch_for_chinese(bank_of, byte_encoder, monkeypatch):
    food = ["The soup was cold.", "Bake the bread for an hour.", "We ate pasta with basil."]
    sport = ["He scored in the last minute.", "The referee stopped the match.", "She won the tennis final."]
    rows = {"Fry the onions in butter.": "food", "The goalkeeper saved a penalty.": "sport"}
    bank = bank_of(list(rows), encoder=byte_encoder)
    task = [(text, "food") for text in food] + [(text, "sport") for text in sport]
    selection = bank.select(task, 2, teacher="head")
    assert dict(zip(toys.texts(selection), column(selection, "label"), strict=True)) == rows
    monkeypatch.setattr("sentsift.devices.find_spec", lambda name: None)  # as in the base install
    minilm_on.cache_clear()
    with pytest.raises(InputError, match="For Chinese.*pip install.*name ngram"):
        bank.select([("送餐很快", "好"), ("太难吃了", "差")], 2, teacher="head")


def test_the_head_is_scikit_learns_logistic_regression():
    chance = np.random.default_rng(0)
    features = chance.normal(size=(90, 5)).astype(np.float32)
    places = chance.integers(3, size=90)
    data = TrainingData.hard([""] * 90, ["a", "b", "c"], places)
    data.repeats[:10] = 4
    # Halving the weights doubles the penalty, for which scikit-learn's releases have different arguments.
    theirs = LogisticRegression(tol=1e-8).fit(features, places, data.repeats / 2).predict_proba(features)
    assert Linear.logistic(features, data, 2).probabilities(features) == pytest.approx(theirs, abs=1e-3)


def plain_teacher(texts):
    return ["cook" if cook > sail else "sail" for cook, sail in topic_teacher(texts)]


@pytest.mark.parametrize("shape", [list, tuple, iter, np.array, pd.Series, lambda labels: [x.upper() for x in labels]])
def test_a_function_may_answer_with_plain_labels(bank, shape):
    selection = bank.select(TASK, 20, teacher=lambda texts: shape(plain_teacher(texts)), keep="all")
    assert column(selection, "label") == plain_teacher(toys.texts(selection))
    assert set(column(selection, "confidence")) == {1}


@pytest.mark.parametrize("answers", [plain_teacher, lambda texts: topic_teacher(texts).tolist()])
@pytest.mark.parametrize("keep", ["all", "confident"])
def test_a_row_on_which_a_function_abstains_is_replaced(bank, answers, keep):
    def teacher(texts):
        return [None if len(text) % 2 else answer for text, answer in zip(texts, answers(texts), strict=True)]

    selection = bank.select(TASK, 40, teacher=teacher, keep=keep)
    assert [len(text) % 2 for text in toys.texts(selection)] == [0] * 40
    assert selection.summary.removed["abstained"] > 0


def test_a_function_that_always_abstains_gives_no_rows_and_says_so(bank):
    with pytest.warns(SentsiftWarning) as caught:
        assert len(bank.select(TASK, 10, teacher=lambda texts: [None] * len(texts), keep="all")) == 0
    assert "gave no label to the other candidates" in str(caught[-1].message)


@pytest.mark.parametrize("fault", ["raises", "bake", "nan"])
def test_one_bad_row_does_not_end_the_run(bank, fault):
    nearest = toys.texts(bank.select(TASK, 21))

    def teacher(texts):
        answers = topic_teacher(texts).tolist() if fault == "nan" else plain_teacher(texts)
        if nearest[0] in texts:
            if fault == "raises":
                raise ValueError("too long")
            answers[texts.index(nearest[0])] = [np.nan, 1] if fault == "nan" else fault
        return answers

    with pytest.warns(SentsiftWarning, match="failed on 1 row"):
        selection = bank.select(TASK, 20, teacher=teacher, keep="all")
    assert toys.texts(selection) == nearest[1:]


def test_a_function_that_always_raises_ends_the_run_soon_with_its_own_error(bank):
    calls = []

    def teacher(texts):
        calls.append(texts)
        raise ZeroDivisionError("a bug")

    with pytest.raises(ZeroDivisionError, match="a bug"):
        bank.select(TASK, 500, teacher=teacher)
    assert len(calls) < 60
