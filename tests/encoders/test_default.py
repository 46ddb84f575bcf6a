"""The encoder that a bank gets by itself, and text that an encoder cannot read. These download MiniLM once."""

import json
import os
import shutil

import numpy as np
import pytest
import toys

import sentsift
from sentsift import Bank, EncoderError, InputError, SentsiftWarning, devices
from sentsift.encoders import options

ENGLISH = ["The soup needs more salt.", "The team won in extra time.", "Shares fell after weak earnings."]
CHINESE = ["送餐速度很快，味道也不错。", "酒店的房间很干净。", "这个手机的电池不耐用。"]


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


def test_chinese_gets_the_multilingual_model_by_itself(tmp_path, monkeypatch):
    """A tiny model that knows these twenty characters stands in for it. benchmarks/encoding.py runs the real one."""
    monkeypatch.setattr(options, "MULTILINGUAL", str(toys.ROOT / "tests/samples/models-v2/multilingual-stand-in"))
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path))
    characters = {"food": "送餐快慢味道好差饭菜", "rooms": "酒店房间干净床大小吵"}
    chance = np.random.default_rng(0)
    rows = [("".join(chance.choice(list(characters[label]), 12)), label) for label in characters for _ in range(120)]
    food_examples = rows[:10]
    room_examples = rows[-10:]

    bank = Bank.from_texts([text for text, _ in rows[10:-10]], tmp_path / "bank")
    assert bank.info().encoder == "multilingual MiniLM table"
    assert bank.info().multilingual is True
    assert set("".join(toys.texts(bank.select(food_examples, 50)))) == set(characters["food"])

    sentsift.self_train(bank, food_examples + room_examples, tmp_path / "student", size=40, mode="per-sentence")
    assert json.loads((tmp_path / "student/teacher/sentsift-model.json").read_text())["multilingual"]
    for folder in "student", "student/teacher":
        predicted = sentsift.predict(tmp_path / folder, list(characters.values()))
        assert predicted["label"].to_pylist() == ["food", "rooms"]

    monkeypatch.setattr(devices, "find_spec", lambda name: None)  # as in the base install
    with pytest.raises(EncoderError, match=r'cannot read 100%.*pip install ".\[train\]", and build the bank again'):
        Bank.from_texts([characters["food"]], tmp_path / "base")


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
