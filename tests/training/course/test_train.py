import json
import re
import subprocess
import sys

import numpy as np
import pytest
import toys
from scipy.stats import binomtest
from toys import examples, sentences, topic_teacher

import sentsift
from sentsift import InputError, SentsiftWarning
from sentsift.selection.teachers import averaging
from sentsift.selection.teachers.ngram import NgramSpec
from sentsift.training.course.course import Course
from sentsift.training.options import TrainOptions
from sentsift.training.selftrain.experiment import Experiment

TASK = examples("cook", "sail", count=12)
TEST = [{"text": text, "label": topic} for topic in ("cook", "sail") for text in sentences(topic, 20, "test")]
# Texts of the two topics at once lie near the boundary, where a difference between two runtimes would show.
ODD_TEXTS = [
    *(f"{cook} {sail}" for cook, sail in zip(sentences("cook", 40), sentences("sail", 40), strict=True)),
    "cookba " * 700,
    "Cookba ☃ ☃ sailde ☃",
    "☃ Sailba",
    "☃",
]

pytestmark = pytest.mark.usefixtures("tiny_models")


def run_card(folder, block, texts, forbidden):
    """Run a block of the model card's code in a new process, in which some packages cannot be imported."""
    code = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(encoding="utf-8"), re.DOTALL)[block]
    assert len(code.strip().splitlines()) <= 10
    code = code.replace('["A text to label.", "Another one."]', ascii(texts))
    code = f"import sys; sys.modules.update(dict.fromkeys({forbidden}))\n{code}\nprint(logits.tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=folder, encoding="utf-8")
    return np.array(json.loads(printed.splitlines()[-1]))


def check_runs_alone(folder):
    logits = run_card(folder, 0, ODD_TEXTS, ["sentsift", "torch", "transformers", "onnx"])
    theirs = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    assert json.loads((folder / "labels.json").read_text()) == ["cook", "sail"]
    assert sentsift.load_teacher(folder).probabilities(ODD_TEXTS) == pytest.approx(theirs, abs=1e-4)
    return theirs


def test_with_no_choices_it_resumes_and_ships_a_model_that_runs_without_sentsift(
    command, bank_path, tmp_path, monkeypatch
):
    from transformers import pipeline

    folder = tmp_path / "model"
    train = toys.write_jsonl(tmp_path / "train.jsonl", TASK)
    test = toys.write_jsonl(tmp_path / "test.jsonl", [*TEST, TASK[0]])
    arguments = ["train", bank_path, train, "--test", test, "--size", 200, "--out", folder]

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Course, "_taught_further", interrupt)
        stopped = command(*arguments, expect=130)
    assert "The rest should take about" in stopped.stderr
    assert "Run the same command to resume" in stopped.stderr
    assert "has not finished" in command("predict", folder, test, expect=2).stderr
    first_round = toys.contents(folder / "round-1")
    assert first_round

    fresh_students = []
    untrained = averaging._untrained
    monkeypatch.setattr(averaging, "_untrained", lambda *given: fresh_students.append(given[1]) or untrained(*given))
    done = command(*arguments)
    assert 5 not in fresh_students  # The student keeps five layers, and MiniLM all.
    assert "It learnt from 24 examples, and from 200 rows of the bank." in done.stdout
    assert "Not scored: 1 test row that the examples also have" in done.stderr
    assert re.search(r"On 40 test rows +Accuracy +95% interval +Size +Rows a second", done.stdout)
    assert not (folder / "round-1").exists()

    probabilities = check_runs_alone(folder)
    plain = pipeline("text-classification", model=str(folder), truncation=True)(ODD_TEXTS)
    assert [row["score"] for row in plain] == pytest.approx(probabilities.max(axis=1), abs=1e-4)
    assert str(toys.ROOT).encode() not in (folder / "model.onnx").read_bytes()

    report = json.loads(command(*arguments, "--json").stdout)
    rows = sentsift.predict(folder, TEST).to_pylist()
    right = sum(row["label"] == row["input_label"] for row in rows)
    shipped = report["scores"][-1]
    assert shipped["accuracy"] == right / 40 > 0.9
    assert (shipped["low"], shipped["high"]) == pytest.approx(binomtest(right, 40).proportion_ci(method="wilson"))
    assert shipped["size_bytes"] == (folder / "model.onnx").stat().st_size

    (folder / "model.onnx").write_bytes(b"cut short")
    assert "model.onnx is missing or damaged" in command("predict", folder, test, expect=2).stderr


def test_the_base_install_ships_too_and_says_what_it_lacks(bank, tmp_path, monkeypatch):
    monkeypatch.setattr("sentsift.devices.find_spec", lambda name: None)
    report = sentsift.train(bank, TASK, tmp_path / "model", size=60)
    assert (report.student, report.rows, report.check.examples) == ("head", 60, 8)
    assert "[train]" in report.notes[0]
    assert report.scores[-1].accuracy == report.check.student_right / 8
    probabilities = check_runs_alone(tmp_path / "model")
    assert probabilities[[-4, -2]].argmax(axis=1).tolist() == [0, 1]


def test_a_table_of_tokens_learns_from_more_rows_of_a_service(server, tmp_path):
    with sentsift.Client(server.url) as client:
        report = sentsift.train(client, TASK, tmp_path / "model", test=TEST, student="static", teacher="ngram", size=50)
    assert (report.student, report.rows) == ("static", 150)
    assert report.scores[-1].accuracy > 0.9
    check_runs_alone(tmp_path / "model")


def test_a_saved_model_hands_itself_down_to_a_network_that_runs_without_sentsift(
    bank, saved_teacher, tmp_path, monkeypatch
):
    monkeypatch.setattr("sentsift.selection.teachers.static.spec.FEWEST_ROWS_FOR_NETWORK", 100)
    monkeypatch.setattr(Course, "_two_rounds", None)
    folder = tmp_path / "model"
    report = sentsift.train(bank, TASK, folder, test=TEST, student="static", teacher=saved_teacher, size=200)
    assert (report.rows, report.check, report.scores[-1].accuracy) == (600, None, 1)
    assert json.loads((folder / "sentsift-model.json").read_text())["version"] == 4
    check_runs_alone(folder)


def test_it_falls_back_where_the_banks_rows_do_harm(bank, tmp_path):
    def wrong(texts):
        return topic_teacher(texts)[:, ::-1]

    report = sentsift.train(bank, TASK, tmp_path / "model", test=TEST, teacher=wrong, student="head", size=200)
    assert (report.fell_back, report.rows) == (True, 0)
    assert [score.accuracy for score in report.scores] == [1, 0, 1]
    card = (tmp_path / "model/README.md").read_text()
    assert "The teacher's rows did not help" in card
    assert "rows were labelled by a model" not in card


def test_it_falls_back_where_the_bank_has_no_row(bank, tmp_path):
    with pytest.warns(SentsiftWarning, match="used up"):
        report = sentsift.train(bank, TASK, tmp_path / "model", teacher="ngram", student="head", min_words=99)
    assert (report.fell_back, report.rows) == (True, 0)


def test_no_model_of_the_first_round_sees_the_held_out_examples_and_a_function_sees_no_row_twice(
    bank, tmp_path, monkeypatch
):
    trained_on = []
    fit = sentsift.selection.teachers.linear.Linear.logistic
    monkeypatch.setattr(
        "sentsift.selection.teachers.linear.Linear.logistic",
        lambda *given: trained_on.append(set(given[1].texts)) or fit(*given),
    )
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path / "cache"))
    asked = []
    sentsift.train(
        bank,
        TASK,
        tmp_path / "model",
        teacher=lambda texts: asked.extend(texts) or topic_teacher(texts),
        student="head",
        size=40,
    )
    own = {row["text"] for row in TASK}
    held_out = own.intersection(asked)
    assert len(held_out) == 8
    assert [texts & held_out == set() for texts in trained_on[:3]] == [True, True, False]
    assert own <= trained_on[2]
    assert len(asked) == len(set(asked))


def test_names_alone_make_a_model(bank, tmp_path):
    names = {"Cook": " ".join(toys.WORDS["cook"][:9]), "Sail": " ".join(toys.WORDS["sail"][:9])}
    report = sentsift.train(bank, None, tmp_path / "model", test=TEST, label_names=names, student="head", size=100)
    assert (report.examples, report.label_names, report.check, report.labels) == (0, 2, None, ["Cook", "Sail"])
    assert report.scores[-1].accuracy > 0.9


def test_a_label_stays_text_in_the_card(bank, tmp_path):
    hostile = {"cook": "```\n<script>", "sail": "好"}
    sentsift.train(
        bank,
        [(row["text"], hostile[row["label"]]) for row in TASK],
        tmp_path / "model",
        teacher="ngram",
        student="head",
        size=20,
    )
    block = re.search(r"```json\n(.*?)```", (tmp_path / "model/README.md").read_text(encoding="utf-8"), re.DOTALL)
    assert json.loads(block[1]) == list(hostile.values())


def test_compare_runs_a_course_for_each_arm_and_names_the_command(command, bank_path, tmp_path):
    train = toys.write_jsonl(tmp_path / "train.jsonl", TASK)
    test = toys.write_jsonl(tmp_path / "test.jsonl", TEST)
    printed = command(
        "compare", bank_path, train, "--test", test, "--recipe", "train", "--size", 40, "--seeds", 1
    ).stdout
    assert "Train: compact, taught by committee" in printed
    assert re.findall(r"^  (teacher|gold only|random|blend) +(\d+)", printed, re.MULTILINE) == [
        ("teacher", "0"),
        ("gold only", "0"),
        ("random", "40"),
        ("blend", "40"),
    ]
    assert "sentsift train" in printed.splitlines()[-1]


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (None, {}, "nothing to learn from.*--label-names"),
        (TASK, {"student": "ngram"}, "cannot be written as ONNX.*static"),
        (TASK, {"rounds": 2}, "settles --rounds by itself"),
        (TASK, {"test": TASK}, "Every test row is also an example"),
        (TASK, {"teacher": "llm:toy"}, "--llm-url"),
        (None, {"label_names": ["one"]}, "two labels or more"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(bank, tmp_path, given, options, message):
    with pytest.raises(InputError, match=message):
        sentsift.train(bank, given, tmp_path / "model", **options)
    assert not (tmp_path / "model").exists()


def test_unlabelled_examples_may_come_with_names(bank, tmp_path):
    names = {topic: " ".join(toys.WORDS[topic][:9]) for topic in ("cook", "sail")}
    texts = [row["text"] for row in TASK]
    with pytest.warns(SentsiftWarning, match="No label on 24 examples"):
        report = sentsift.train(bank, texts, tmp_path / "model", label_names=names, student="head", size=20)
    assert (report.examples, report.label_names, report.rows) == (0, 2, 20)


def test_a_teacher_that_may_have_seen_the_held_out_examples_is_pointed_out(bank, saved_teacher, tmp_path):
    report = sentsift.train(bank, TASK, tmp_path / "model", teacher=saved_teacher, student="head", size=20)
    assert "their scores are too high" in report.notes[0]


def test_a_teacher_that_studies_its_pool_works_on_a_service(server, sentence_model, tmp_path):
    with sentsift.Client(server.url) as client:
        report = sentsift.self_train(
            client, TASK, tmp_path / "model", teacher=f"head:{sentence_model}", size=60, pool=2
        )
    assert report.selections[0].labels == {"cook": 30, "sail": 30}


def test_after_ctrl_c_no_teacher_is_trained_and_no_row_labelled_twice(bank, tmp_path, monkeypatch, empty_cache):
    options = {"teacher": "ngram", "student": "head", "size": 60}
    teacher_class = type(sentsift.load_teacher("ngram", TASK))
    probabilities = teacher_class.probabilities
    asked = []
    monkeypatch.setattr(teacher_class, "probabilities", lambda *given: asked.extend(given[1]) or probabilities(*given))

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Course, "_taught_further", interrupt)
        with pytest.raises(KeyboardInterrupt):
            sentsift.train(bank, TASK, tmp_path / "model", **options)
    own = {row["text"] for row in TASK}
    assert len(set(asked) - own) >= 60

    asked.clear()
    monkeypatch.setattr(NgramSpec, "build", None)
    assert sentsift.train(bank, TASK, tmp_path / "model", **options).rows == 60
    assert set(asked) <= own  # The check and the closing table use those.
    assert not list((tmp_path / "model").glob("round-*"))


def test_a_table_of_the_base_install_is_not_taken_for_one_with_pytorch(bank, monkeypatch):
    """The key names both the run's folder and the labels that it has cached."""

    def key():
        return Experiment(TrainOptions, bank, TASK, None, {"teacher": "ngram", "student": "static"}).key

    with_pytorch = key()
    assert key() == with_pytorch
    monkeypatch.setattr("sentsift.devices.find_spec", lambda name: None)
    assert key() != with_pytorch


def test_labels_of_little_use_are_pointed_out(bank, tmp_path):
    def shy(texts):
        return ["cook" if "cook" in text.lower() and len(text) % 2 else None for text in texts]

    with pytest.warns(SentsiftWarning) as caught:
        report = sentsift.train(bank, TASK[11:13], tmp_path / "model", teacher=shy, student="head", size=100)
    assert [str(warning.message) for warning in caught] == report.warnings
    assert f"no label to {100 - report.rows} of 100 rows" in report.warnings[-2]
    assert "labelled none of the bank's rows sail" in report.warnings[-1]


def test_a_label_name_that_may_be_mistyped_is_pointed_out():
    with pytest.warns(SentsiftWarning, match="add sial, which no example has, and lack sail"):
        assert sentsift.load_teacher("ngram", TASK, label_names=["cook", "sial"]).labels == ["cook", "sail", "sial"]
