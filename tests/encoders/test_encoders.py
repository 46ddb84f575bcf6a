"""These download MiniLM (23 MB) once."""

import os
import shutil

import numpy as np
import pytest
import toys
from model2vec import StaticModel
from scipy import sparse

from sentsift import Bank, BankError, EncoderError, InputError, SentsiftWarning, devices
from sentsift.arrays import unit
from sentsift.cli.demo import paragraphs
from sentsift.encoders.distil import tables as distil
from sentsift.encoders.distil.ridge import ridge
from sentsift.encoders.neural.minilm import MiniLM

ENGLISH = ["The soup needs more salt.", "The team won in extra time.", "Shares fell after weak earnings."]
CHINESE = ["送餐速度很快，味道也不错。", "酒店的房间很干净。", "这个手机的电池不耐用。"]


@pytest.fixture(scope="module")
def teacher():
    return MiniLM()


@pytest.fixture(scope="module")
def general(teacher):
    return distil.general_table(teacher)


def test_the_default_table_knows_meaning_without_shared_words(general):
    others = ["Add pepper to this stew", "A late goal decided that match", "Stocks dropped on poor profits"]
    assert (general.encode(others) @ general.encode(ENGLISH).T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_vector_does_not_depend_on_its_batch(general):
    beside = general.encode(["A very long sentence indeed. " * 300, ENGLISH[0], ""])
    assert np.array_equal(general.encode(ENGLISH[:1])[0], beside[1])
    assert np.linalg.norm(beside, axis=1) == pytest.approx([1, 1, 0], abs=1e-5)


def test_fitting_brings_unseen_text_closer_to_the_teacher(teacher, general):
    texts = np.random.default_rng(0).permutation(sorted({text for text in paragraphs() if len(text) < 80})).tolist()
    sample, unseen = texts[:2000], texts[2000:2300]
    truth = teacher.encode(unseen)
    truth = unit(truth - truth.mean(axis=0))

    def agreement(table):
        vectors, pairs = table.encode(unseen), np.triu_indices(len(unseen), 1)
        return np.corrcoef((vectors @ vectors.T)[pairs], (truth @ truth.T)[pairs])[0, 1]

    assert agreement(distil.fitted_table(teacher, sample)) > agreement(general) + 0.05


def test_the_ridge_solver_agrees_with_the_closed_form():
    chance = np.random.default_rng(0)
    design, targets = chance.normal(size=(60, 12)), np.c_[chance.normal(size=(60, 3)), np.zeros(60)]
    expected = np.linalg.solve(design.T @ design + distil.RIDGE_PENALTY * np.eye(12), design.T @ targets)
    assert ridge(sparse.csr_array(design), targets, distil.RIDGE_PENALTY, distil.RIDGE_STEPS) == pytest.approx(
        expected, abs=1e-8
    )


def test_chinese_with_the_english_encoder_names_the_right_one(bank_of, monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda name: None)  # as in the base install
    with pytest.raises(EncoderError, match=r"Chinese.*pip install"):
        bank_of(CHINESE, encoder=None)
    with pytest.warns(SentsiftWarning, match="cannot read 25% of the rows"):
        bank = bank_of([*ENGLISH, CHINESE[0]], encoder=None)
    with pytest.raises(InputError, match="No example can be used.*--encoder"):
        bank.select(CHINESE, 1)


def test_any_encoder_that_cannot_read_the_text_is_refused(bank_of, byte_encoder):
    with pytest.raises(EncoderError, match="cannot read 100%"):
        bank_of(CHINESE)
    assert toys.texts(bank_of(CHINESE, encoder=byte_encoder).select(["房间很干净"], 1, center=False)) == CHINESE[1:2]


def test_a_moved_bank_answers_with_no_network_and_an_empty_cache(tmp_path):
    corpus = toys.write_lines(tmp_path / "corpus.txt", ENGLISH)
    Bank.build(corpus, tmp_path / "bank")
    corpus.unlink()
    moved = shutil.move(tmp_path / "bank", tmp_path / "elsewhere 银行")
    examples = toys.write_lines(tmp_path / "examples.txt", ["Add pepper to this stew"])
    empty = dict.fromkeys(["HF_HOME", "SENTSIFT_CACHE"], str(tmp_path / "empty"))
    offline = os.environ | empty | {"HF_HUB_OFFLINE": "1"}
    toys.run("select", moved, examples, "--size", 1, "--out", tmp_path / "out.txt", env=offline)
    assert (tmp_path / "out.txt").read_text() == ENGLISH[0] + "\n"
    toys.run("index", examples, "--out", tmp_path / "second", "--encoder", moved, env=offline)
    assert Bank.open(tmp_path / "second").info().fingerprint == Bank.open(moved).info().fingerprint
    assert "--encoder" in toys.run("index", examples, "--out", tmp_path / "third", env=offline, expect=2).stderr


def test_a_hub_name_is_looked_up_in_the_hubs_cache(tmp_path, encoder):
    model = tmp_path / "hub/models--someone--table"
    shutil.copytree(encoder, model / "snapshots" / ("a" * 40))
    (model / "refs").mkdir()
    (model / "refs/main").write_text("a" * 40)
    corpus = toys.write_lines(tmp_path / "corpus.txt", toys.sentences("cook", 5))
    offline = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    toys.run("index", corpus, "--out", tmp_path / "bank", "--encoder", "someone/table", env=offline)
    assert Bank.open(tmp_path / "bank").info().encoder == "someone/table"
    failed = toys.run("index", corpus, "--out", tmp_path / "b", "--encoder", "someone/none", env=offline, expect=2)
    assert "someone/none cannot be loaded" in failed.stderr


@pytest.mark.parametrize("options", [{"quantize_to": "int8"}, {"quantize_to": "float16"}, {"dimensionality": 50}])
def test_any_model2vec_folder_gives_model2vecs_own_cosines(tmp_path, bank_of, encoder, options):
    StaticModel.from_pretrained(encoder, **options).save_pretrained(tmp_path / "variant")
    example = toys.sentences("sail", 1)
    bank = bank_of(toys.sentences("cook", 300), encoder=tmp_path / "variant")
    selection = bank.select(example, 5, mode="per-sentence")
    for folder in tmp_path / "variant", tmp_path / "bank-0/encoder":
        expected = np.sort(toys.vectors(folder, toys.sentences("cook", 300)) @ toys.vectors(folder, example)[0])
        assert selection.table["score"].to_pylist() == pytest.approx(expected[:-6:-1], abs=2e-3)


def test_a_changed_encoder_is_refused_with_both_fingerprints(tmp_path, bank_of):
    built = bank_of(toys.sentences("cook", 5)).info().fingerprint
    toys.save_word_encoder(tmp_path / "bank-0/encoder", max_length=7)
    with pytest.raises(BankError, match=f"its fingerprint is [0-9a-f]{{32}}, and the bank was built with {built}"):
        Bank.open(tmp_path / "bank-0").select(toys.examples("cook"), 1)
