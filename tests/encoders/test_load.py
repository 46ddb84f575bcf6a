"""Loading each kind of encoder from a folder, the hub or a bank."""

import json
import os
import shutil

import numpy as np
import pytest
import toys
from model2vec import StaticModel

from sentsift import Bank, BankError, EncoderError, load_encoder
from sentsift.encoders.folders import own_config, write_parts
from sentsift.encoders.kinds import KINDS, EncoderKind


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


def test_what_is_no_encoder(tmp_path):
    with pytest.raises(EncoderError, match="scores pairs of texts"):
        load_encoder(toys.save_transformer(tmp_path / "cross", labels=["score"]))
    with pytest.raises(EncoderError, match="is a file.*encoder import"):
        load_encoder(tmp_path / "cross/config.json")


def test_version_2_banks_and_their_encoders_open_whole(tmp_path):
    samples = shutil.copytree(toys.ROOT / "tests/samples/v2", tmp_path / "v2")
    for kind, stored_scores in json.loads((samples / "scores.json").read_text()).items():
        assert Bank.verify(samples / kind) == []
        rows = Bank.open(samples / kind).select(["A good soup."], 3, mode="per-sentence").table.to_pylist()
        assert {row["text"]: row["score"] for row in rows} == pytest.approx(stored_scores, abs=1e-4)
        assert load_encoder(samples / kind / "encoder").kind == kind


def test_a_kind_is_unknown_until_it_has_a_line_in_the_table(tmp_path, monkeypatch):
    write_parts(tmp_path / "encoder", own_config("trial"), {"numbers": np.arange(3)})
    with pytest.raises(EncoderError, match="of a kind that is newer"):
        load_encoder(tmp_path / "encoder")

    toys.write_lines(tmp_path / "trial_encoder.py", ["def load(folder, device):", "    return folder.name, device"])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(KINDS, "trial", EncoderKind("trial_encoder:load"))
    assert load_encoder(tmp_path / "encoder", device="cpu") == ("encoder", "cpu")
