import json
from pathlib import Path

import pytest
import toys
from toys import examples

import sentsift
from sentsift import InputError
from sentsift.encoders.options import MINILM, MULTILINGUAL
from sentsift.selection.teachers import specs
from sentsift.selection.teachers.base import TeacherContext, TeacherSpec
from sentsift.selection.teachers.specs import parse_student, parse_teacher

TASK = examples("cook", "sail")
SCORE = "score:models/bert|{text} It was {label}.|good|bad"


@pytest.mark.parametrize(
    ("name", "made_per_request", "needs_pytorch", "folder"),
    [
        ("head", True, False, None),
        ("ngram", True, False, None),
        ("fine-tune", True, True, None),
        ("fine-tune:models/bert", True, True, Path("models/bert")),
        (SCORE, False, True, Path("models/bert")),
        ("models/mine", False, False, Path("models/mine")),
        ("score", False, False, Path("score")),
        ("ngram:2", False, False, Path("ngram:2")),
        (Path("head"), False, False, Path("head")),
    ],
)
def test_a_spec_says_what_its_teacher_needs(name, made_per_request, needs_pytorch, folder):
    spec = parse_teacher(name)
    assert spec.name == str(name)
    assert spec.made_per_request == made_per_request
    assert spec.needs_pytorch == needs_pytorch
    assert spec.folder == folder


@pytest.mark.parametrize(
    ("name", "multilingual", "spelt_out"),
    [
        ("ngram", True, "ngram"),
        ("fine-tune", False, f"fine-tune:{MINILM}"),
        ("fine-tune", True, f"fine-tune:{MULTILINGUAL}"),
        ("models/bert", True, "fine-tune:models/bert"),
    ],
)
def test_a_student_has_one_spelling(name, multilingual, spelt_out):
    assert parse_student(name).resolved(multilingual).name == spelt_out


def test_a_teacher_that_is_not_trained_is_no_student():
    with pytest.raises(InputError, match="can only be a teacher"):
        parse_student(SCORE)


def test_a_stamp_changes_with_the_models_files(tmp_path):
    spec = parse_teacher(f"fine-tune:{tmp_path}")
    before = spec.stamp()
    assert spec.stamp() == before
    (tmp_path / "config.json").write_text("{}")
    assert spec.stamp() != before


class MentionsTeacher:
    def __init__(self, labels):
        self.labels = labels

    def probabilities(self, texts):
        return toys.topic_teacher(texts, self.labels)


class MentionsSpec(TeacherSpec):
    """The least that a new kind can be."""

    needs_labels = True

    def build(self, context):
        return MentionsTeacher(context.labels)


@pytest.fixture
def new_kind(monkeypatch, tmp_path):
    monkeypatch.setattr(specs, "TEACHERS", {**dict(specs.TEACHERS.items()), "mentions": MentionsSpec})
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path / "cache"))


@pytest.mark.usefixtures("new_kind")
def test_a_new_kind_selects_in_python_and_in_the_shell(bank, bank_path, command, tmp_path):
    expected = bank.select(TASK, 20, teacher=toys.topic_teacher).table
    assert bank.select(TASK, 20, teacher="mentions").table == expected

    train = toys.write_jsonl(tmp_path / "train.jsonl", TASK)
    out = tmp_path / "out.jsonl"
    command("select", bank_path, train, "--size", 20, "--teacher", "mentions", "--out", out)
    assert [json.loads(line) for line in out.read_text().splitlines()] == expected.to_pylist()


@pytest.mark.usefixtures("new_kind")
def test_a_new_kind_teaches_a_student_although_it_cannot_be_saved(bank, tmp_path):
    report = sentsift.self_train(bank, TASK, tmp_path / "model", teacher="mentions", size=50)
    assert report.selections[0].teacher == "mentions"
    assert not (tmp_path / "model/teacher").exists()
    comparison = sentsift.compare(bank, TASK, teacher="mentions", size=50, mode="blend", seeds=1, folds=2)
    assert comparison.arms[0].accuracy.mean == 1


def test_a_kind_that_needs_pytorch_is_refused_without_it(monkeypatch):
    monkeypatch.setattr(MentionsSpec, "needs_pytorch", True)
    monkeypatch.setattr("sentsift.devices.find_spec", lambda name: None)
    with pytest.raises(InputError, match="The teacher mentions needs PyTorch.*pip install"):
        MentionsSpec("mentions").make(TeacherContext())


def test_a_mistyped_kind_is_told_the_kinds():
    with pytest.raises(sentsift.EncoderError, match="The kinds of teacher are: head, committee, llm, ngram, fine-tune"):
        sentsift.load_teacher("n-gram:2", TASK)  # the colon makes it no name of the hub, so nothing is fetched
