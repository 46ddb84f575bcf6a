import json
import os
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
import toys
from sklearn.linear_model import Ridge
from toys import ROOT, examples, sentences, topic_teacher

import sentsift
from sentsift import InputError, Selection, SentsiftWarning
from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.text.words import Folded
from sentsift.selection.labelled import Labelled
from sentsift.selection.teachers import ngram
from sentsift.selection.teachers.specs import Trainer
from sentsift.training.students.predict import Labeller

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
    """What each model was trained on."""
    seen, fit = [], Trainer.fit
    monkeypatch.setattr(Trainer, "fit", lambda self, spec, data, seed: seen.append(data) or fit(self, spec, data, seed))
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

    def interrupted(self, spec, data, seed):
        if len(fitted) == 2:
            raise KeyboardInterrupt
        return fit(self, spec, data, seed)

    with monkeypatch.context() as patch:
        fit = Trainer.fit
        patch.setattr(Trainer, "fit", interrupted)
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


def test_a_damaged_or_newer_model_is_named(tmp_path, bank):
    sentsift.self_train(bank, TASK, tmp_path, rounds=0, **QUICK)
    weights, card = tmp_path / "linear.safetensors", tmp_path / "sentsift-model.json"
    weights.write_bytes(weights.read_bytes()[:-1] + b"x")
    with pytest.raises(InputError, match="linear.safetensors is missing or damaged"):
        sentsift.load_teacher(tmp_path)
    card.write_text(json.dumps(json.loads(card.read_text()) | {"version": 2}))
    with pytest.raises(InputError, match="newer"):
        sentsift.load_teacher(tmp_path)


def test_the_ngram_model_is_a_ridge_regression_on_its_features():
    chance, texts = np.random.default_rng(0), [text for text, _ in TEST]
    data = Labelled.soft(texts, ["a", "b", "c"], chance.dirichlet([1, 1, 1], len(texts)))
    model = ngram.NgramModel.fit(data)
    features = model.features(texts).toarray()
    assert np.linalg.norm(features, axis=1) == pytest.approx(1, abs=1e-5)
    features = np.column_stack([features, np.full(len(texts), ngram.BIAS_FEATURE)])
    prior = data.targets.mean(axis=0)
    fitted = Ridge(ngram.PENALTY, fit_intercept=False).fit(features, data.targets - prior).predict(features) + prior
    odds = np.exp((3 + np.log(2)) * fitted)
    assert model.probabilities(texts) == pytest.approx(odds / odds.sum(axis=1, keepdims=True), abs=1e-4)


def test_runs_of_letters_stay_inside_words_and_texts():
    hashes, counts = Folded(["Cold, a cold", "", "!", "old"]).letter_runs()
    assert counts.tolist() == [6, 0, 0, 2]  # " col", "cold" and "old " twice; " old" and "old "
    assert hashes[:3].tolist() == hashes[3:6].tolist()
    assert (len(set(hashes)), hashes[7]) == (4, hashes[2])


def test_the_ngram_model_reads_chinese_and_keeps_a_lists_blank_rows_in_place():
    model = sentsift.load_teacher(
        "ngram", [("味道很好", "好"), ("送餐很快", "好"), ("太难吃了", "差"), ("等了太久", "差")]
    )
    assert sentsift.predict(model, ["很好", "", "太难吃"])["label"].to_pylist() == ["好", None, "差"]


def test_predict_takes_a_function_and_scores_labels_in_another_case():
    labeller = Labeller(topic_teacher, "cpu", ["COOK", "SAIL"])
    list(labeller.batches([*TEST[:3], (TEST[-1][0], "farm"), (TEST[0][0], None)], ExampleOptions()))
    summary = labeller.summary()
    assert (summary.labels, summary.scored, summary.accuracy) == ({"COOK": 4, "SAIL": 1}, 4, 0.75)
    assert "(farm)" in summary.warnings[0]
    assert sentsift.predict(topic_teacher, TEST[-1:], teacher_label=["a", "b"])["label"].to_pylist() == ["b"]


def test_the_base_install_trains_without_pytorch_and_names_the_extra(tmp_path, bank_path):
    (tmp_path / "sitecustomize.py").write_text(NO_PYTORCH)
    train, environment = toys.write_jsonl(tmp_path / "train.jsonl", TASK), os.environ | {"PYTHONPATH": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", "import torch"], env=environment, capture_output=True).returncode
    toys.run("self-train", bank_path, train, "--size", 20, "--out", tmp_path / "a", env=environment)
    done = toys.run(
        "self-train", bank_path, train, "--recipe", "few-shot", "--out", tmp_path / "b", env=environment, expect=2
    )
    assert 'pip install ".[train]"' in done.stderr


def test_version_1_models_and_a_version_2_manifest_still_give_their_answers(tmp_path):
    samples = ROOT / "tests/samples"
    for name in "ngram", "head":
        rows = list(map(json.loads, (samples / f"models-v1/{name}.jsonl").read_text().splitlines()))
        found = sentsift.predict(samples / "models-v1" / name, [row["text"] for row in rows], device="cpu")
        tolerance = 0.05 if name == "head" else 1e-5  # 8-bit arithmetic differs between processors
        assert found["probabilities"].to_pylist() == [
            pytest.approx(row["probabilities"], abs=tolerance) for row in rows
        ]
    Selection.replay(samples / "selection-v2/taught.jsonl").write(tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_bytes() == (samples / "selection-v2/taught.jsonl").read_bytes()
