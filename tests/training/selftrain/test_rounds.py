import os
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
import toys
from toys import examples, sentences, topic_teacher

import sentsift
from sentsift import InputError, Selection, SentsiftWarning
from sentsift.selection.teachers.ngram import NgramModel

TASK = examples("cook", "sail", count=4)
TEST = [(text, topic) for topic in ("cook", "sail") for text in sentences(topic, 40, "test")]
QUICK = {"teacher": "ngram", "size": 200}
NO_PYTORCH = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in ("torch", "transformers") else find(name, *rest)
"""


@pytest.fixture
def fitted(monkeypatch):
    """What each n-gram model was trained on."""
    seen = []
    fit = NgramModel.fit

    def recorded(data):
        seen.append(data)
        return fit(data)

    monkeypatch.setattr(NgramModel, "fit", recorded)
    return seen


def test_the_saved_student_and_teacher_give_the_reported_scores(tmp_path, bank):
    report = sentsift.self_train(bank, TASK, tmp_path, test=TEST, size=200)
    assert (report.teacher, report.student, report.test_rows) == ("head", "ngram", 80)
    for score, folder in zip(report.scores, [tmp_path / "teacher", tmp_path], strict=True):
        rows = sentsift.predict(folder, TEST).to_pylist()
        assert score.accuracy == np.mean([row["label"] == row["input_label"] for row in rows]) > 0.9
    assert len(Selection.replay(tmp_path / "round-1.parquet")) == 200


@pytest.mark.parametrize(
    ("options", "soft", "gold"),
    [
        ({"recipe": "distillation", "gold": False}, True, 0),
        ({"recipe": "few-shot"}, False, 8),
        ({"recipe": "self-training"}, True, 8),
        ({"recipe": "self-training", "labels": "hard"}, False, 8),
    ],
)
def test_a_recipe_trains_on_what_it_says(tmp_path, bank, fitted, options, soft, gold):
    sentsift.self_train(bank, TASK, tmp_path, teacher=topic_teacher, student="ngram", size=120, **options)
    (data,) = fitted
    assert data.texts[:120] == pq.read_table(tmp_path / "round-1.parquet")["text"].to_pylist()
    answers = topic_teacher(data.texts[:120])
    assert data.targets[:120] == pytest.approx(answers if soft else answers.round(), abs=1e-6)
    assert data.texts[120:] == [row["text"] for row in TASK[:gold]]
    assert data.repeats[120:].sum() == (40 if gold else 0)


def test_each_round_is_labelled_by_the_student_before(tmp_path, bank):
    report = sentsift.self_train(bank, TASK, tmp_path, test=TEST, rounds=2, **QUICK)
    assert [score.name for score in report.scores] == ["teacher", "round 1", "student"]
    second = pq.read_table(tmp_path / "round-2.parquet")
    assert (
        second["probabilities"] == sentsift.predict(tmp_path / "round-1", second["text"].to_pylist())["probabilities"]
    )


def test_test_text_is_never_trained_on_and_its_labels_change_no_model(tmp_path, bank, fitted):
    nearest = toys.texts(bank.select(TASK, 200))[:60]
    test = [(text.upper(), "cook") for text in [*nearest, TASK[0]["text"]]]
    for name, rows in ("a", test), ("b", [(text, "sail") for text, _ in test]):
        with pytest.warns(SentsiftWarning, match="1 training row that the test set also has"):
            sentsift.self_train(bank, TASK, tmp_path / name, test=rows, **QUICK)
    assert {text.upper() for data in fitted for text in data.texts}.isdisjoint(text for text, _ in test)
    assert (tmp_path / "a/linear.safetensors").read_bytes() == (tmp_path / "b/linear.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": TASK}, "Every training row is also a test row"),
        ({"test": [(row["text"] + " indeed", row["label"]) for row in TASK]}, "Every training row is also a test row"),
        ({"test": ["A text."]}, "test set has no labels"),
        ({"test": [("A text.", 0)]}, r"labels \(0\) are not the training set's \(cook, sail\)"),
        ({"source": "nothing"}, "No source of the bank"),
        ({"teacher_label": ["a", "b"]}, "Leave out --teacher-label"),
        ({"keep": "all", "pool": 3}, "--keep all drops no row"),
        ({"sise": 3}, "sise is not an option"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_trained_or_written(tmp_path, bank, fitted, options, message):
    with pytest.raises(InputError, match=message):
        sentsift.self_train(bank, TASK, tmp_path / "out", **QUICK, **options)
    assert (fitted, list(tmp_path.iterdir())) == ([], [])


def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, bank, fitted, monkeypatch):
    def train(name):
        return sentsift.self_train(bank, TASK, tmp_path / name, test=TEST, rounds=2, **QUICK)

    def interrupted(data):
        if len(fitted) == 2:
            raise KeyboardInterrupt
        return fit(data)

    with monkeypatch.context() as patch:
        fit = NgramModel.fit
        patch.setattr(NgramModel, "fit", interrupted)
        with pytest.raises(KeyboardInterrupt):
            train("cut")
    with pytest.raises(InputError, match="has not finished"):
        sentsift.predict(tmp_path / "cut", ["A text."])
    with pytest.raises(sentsift.EncoderError, match="does not exist"):
        sentsift.self_train(bank, TASK, tmp_path / "cut", teacher=tmp_path / "mistyped")
    report = train("cut")
    assert len(fitted) == 3
    assert report == train("whole")
    assert toys.contents(tmp_path / "cut") == toys.contents(tmp_path / "whole")


def test_no_file_of_the_users_and_no_finished_model_is_overwritten(tmp_path, bank):
    report = sentsift.self_train(bank, TASK, tmp_path / "model", **QUICK)
    before = toys.contents(tmp_path)
    with pytest.warns(SentsiftWarning, match="nothing was trained"):
        assert sentsift.self_train(bank, TASK, tmp_path / "model", **QUICK) == report
    with pytest.raises(InputError, match="would be overwritten"):
        sentsift.self_train(bank, TASK, tmp_path / "model", teacher=tmp_path / "model/teacher")
    with pytest.raises(InputError, match="cannot be trained anew in each fold"):
        sentsift.compare(bank, TASK, teacher=tmp_path / "model/teacher")
    with pytest.raises(InputError, match="model of another run"):
        sentsift.self_train(bank, TASK, tmp_path / "model", seed=1, **QUICK)
    with pytest.raises(InputError, match="holds other files"):
        sentsift.self_train(bank, TASK, tmp_path, **QUICK)
    assert toys.contents(tmp_path) == before


def test_the_base_install_trains_without_pytorch_and_names_the_extra(tmp_path, bank_path):
    (tmp_path / "sitecustomize.py").write_text(NO_PYTORCH)
    train = toys.write_jsonl(tmp_path / "train.jsonl", TASK)
    search_path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep)
    environment = os.environ | {"PYTHONPATH": search_path}
    assert subprocess.run([sys.executable, "-c", "import torch"], env=environment, capture_output=True).returncode
    toys.run("self-train", bank_path, train, "--size", 20, "--out", tmp_path / "a", env=environment)
    done = toys.run(
        "self-train", bank_path, train, "--recipe", "few-shot", "--out", tmp_path / "b", env=environment, expect=2
    )
    assert 'pip install ".[train]"' in done.stderr
