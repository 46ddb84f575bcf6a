"""A ClassLabel is read as its names. Models, functions and files that use its numbers still match."""

import datasets
import numpy as np
import pytest
import toys

import sentsift
from sentsift.corpus.labels import spellings_like

NAMES = ["sail", "cook"]
"""Not in alphabetical order, so that a mix-up shows."""


def numbered(rows):
    return [{"text": row["text"], "label": NAMES.index(row["label"])} for row in rows]


def with_class_label(rows):
    return datasets.Dataset.from_list(numbered(rows)).cast_column("label", datasets.ClassLabel(names=NAMES))


TRAIN = toys.examples("cook", "sail")
TEST = [{"text": text, "label": topic} for topic in NAMES for text in toys.sentences(topic, 5, seed="test")]


def by_columns(texts):
    return np.array(toys.topic_teacher(texts, NAMES))


TEACHERS = {
    "columns": by_columns,
    "numbers": lambda texts: by_columns(texts).argmax(axis=1),
    "names": lambda texts: [NAMES[number] for number in by_columns(texts).argmax(axis=1)],
    "dicts": lambda texts: [{"LABEL_1": cook, "LABEL_0": sail} for sail, cook in by_columns(texts)],
}


@pytest.fixture(scope="module")
def numbered_model():
    return sentsift.load_teacher("ngram", numbered(TRAIN))


@pytest.mark.parametrize("kind", [*TEACHERS, "model", "renamed"])
def test_a_teacher_that_uses_the_numbers_labels_with_the_names(bank, numbered_model, kind):
    options = {"teacher_label": ["0", "1"]} if kind == "renamed" else {}
    table = bank.select(with_class_label(TRAIN), 20, teacher=TEACHERS.get(kind, numbered_model), **options).table
    assert set(table["label"].to_pylist()) == set(NAMES)
    assert all(row["source"].endswith(f"{row['label']}.txt") for row in table.to_pylist())


@pytest.mark.parametrize(("train", "test"), [(with_class_label, numbered), (numbered, with_class_label)])
def test_a_test_set_may_use_the_other_form(bank, tmp_path, numbered_model, train, test):
    options = {"teacher": numbered_model, "size": 40, "test": test(TEST)}
    report = sentsift.self_train(bank, train(TRAIN), tmp_path / "model", **options)
    assert [score.accuracy for score in report.scores] == [1, 1]


def test_predict_scores_a_numbered_model_on_the_names(bank, tmp_path, command):
    sentsift.self_train(bank, numbered(TRAIN), tmp_path / "model", teacher="ngram", rounds=0)
    with_class_label(TEST).to_parquet(tmp_path / "test.parquet")
    result = command("predict", tmp_path / "model", tmp_path / "test.parquet", "--out", tmp_path / "a.csv", "--json")
    assert '"accuracy": 1.0' in result.stdout


@pytest.mark.parametrize(("labels", "expected"), [("012", "123"), ("123", "123"), ("23", "23")])
def test_names_that_are_numerals_are_not_mixed_with_the_numbers(labels, expected):
    assert spellings_like(labels, list("123"), list("123")) == dict(zip(labels, expected, strict=True))
