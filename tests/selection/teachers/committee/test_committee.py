from pathlib import Path

import numpy as np
import pytest
import toys
from scipy.special import softmax
from toys import examples, sentences

import sentsift
from sentsift.selection.folds import folds_of
from sentsift.selection.label_names import LabelNames
from sentsift.selection.teachers import averaging
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.committee.committee import Committee
from sentsift.selection.teachers.committee.members import HeadMember
from sentsift.selection.teachers.committee.weights import fit_weights
from sentsift.selection.teachers.specs import parse_teacher
from sentsift.selection.training_data import TrainingData

TASK = examples("cook", "sail")
NEW = [*sentences("cook", 20, "new"), *sentences("sail", 20, "new")]
NEW_LABELS = [0] * 20 + [1] * 20


def test_the_weights_find_the_member_that_knows_and_undo_its_overconfidence():
    chance = np.random.default_rng(0)
    honest = chance.normal(size=(3000, 3)) * 2
    targets = chance.multinomial(1, softmax(honest, axis=1))
    noise = chance.normal(size=(2, 3000, 3))
    weights = fit_weights(np.array([noise[0], 4 * honest, noise[1]]), targets, np.array([1.0, 0, 0]))
    assert weights == pytest.approx([0, 0.25, 0], abs=0.04)
    assert weights[2] == 0


class Points:
    """Each text is the coordinates of a point."""

    size_bytes = 0

    def of(self, texts):
        return np.array([text.split() for text in texts], np.float32)


def test_neighbours_mend_the_mistakes_that_a_few_examples_leave():
    chance = np.random.default_rng(0)

    def around_their_centres(places):
        points = np.eye(10)[places] + 0.22 * chance.normal(size=(len(places), 10))
        return [" ".join(map(str, point)) for point in points]

    places = np.arange(20) % 10
    known = around_their_centres(places)
    data = TrainingData.hard(known, list("abcdefghij"), places)
    truth = np.arange(2000) % 10
    pool = around_their_centres(truth)
    committee = Committee.weighed("", data, folds_of(known, places, 3, 0), [HeadMember.fit("", Points(), data)])
    studied = committee.for_pool(pool, 10)

    assert studied.shares["neighbours"] > 0
    before, after = (np.mean(teacher.probabilities(pool).argmax(axis=1) == truth) for teacher in (committee, studied))
    assert after > before
    assert studied.probabilities(pool[:3]) == pytest.approx(studied.probabilities(pool)[:3], abs=1e-5)
    assert studied.for_pool(pool[::-1], 10) is studied


def test_a_rerun_of_the_committee_trains_nothing(tiny_models, empty_cache, monkeypatch):
    probabilities = sentsift.load_teacher("committee", TASK).probabilities(NEW)
    assert probabilities.argmax(axis=1).tolist() == NEW_LABELS
    monkeypatch.delattr(averaging, "fine_tune_averaging")
    monkeypatch.setattr("sentsift.selection.teachers.vectors.SentenceVectors._encode", None)
    assert (sentsift.load_teacher("committee", TASK).probabilities(NEW) == probabilities).all()


def test_the_members_suit_the_language_and_the_install(tiny_models, monkeypatch):
    def members(task):
        return [member.name for member in sentsift.load_teacher("committee", task).members]

    strongest, openings, _, *others = members(TASK)
    assert (openings, others) == (f"{strongest} on openings", ["n-grams", "fine-tuned MiniLM"])
    monkeypatch.setattr("sentsift.devices.find_spec", lambda name: None)  # as in the base install
    assert members(TASK)[1:] == ["n-grams"]
    chinese = [("送餐很快", "好"), ("味道很好", "好"), ("太难吃了", "差"), ("送得太慢", "差")]
    assert members(chinese) == ["n-grams"]


def test_english_names_for_a_multilingual_bank_get_a_multilingual_judge(tiny_models, encoder, monkeypatch):
    monkeypatch.setattr("sentsift.encoders.options.MULTILINGUAL_BASE", encoder)
    context = TeacherContext(examples=LabelNames({"good": "", "bad": ""}).as_examples(), multilingual=True)
    assert list(parse_teacher("committee").make(context).shares) == [Path(encoder).name]


@pytest.mark.parametrize("model", ["sentence_model", "encoder"])
def test_a_head_on_any_encoder_labels_a_selection(bank, model, request):
    selection = bank.select(TASK, 60, teacher=f"head:{request.getfixturevalue(model)}")
    wanted = np.array(["cook", "sail"])[toys.topic_teacher(toys.texts(selection)).argmax(axis=1)]
    assert selection.table["label"].to_pylist() == wanted.tolist()


def test_a_head_refuses_a_script_that_its_model_cannot_read(sentence_model):
    with pytest.raises(sentsift.InputError, match="does not know the script.*multilingual"):
        sentsift.load_teacher(f"head:{sentence_model}", [("送餐很快", "好"), ("太难吃了", "差")])
