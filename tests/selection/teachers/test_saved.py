import json
import shutil

import pytest
from toys import ROOT

import sentsift
from sentsift import InputError, Selection


@pytest.fixture
def model(tmp_path, saved_teacher):
    return shutil.copytree(saved_teacher, tmp_path / "model")


def test_damaged_weights_are_named(model):
    weights = model / "linear.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"x")
    with pytest.raises(InputError, match="linear.safetensors is missing or damaged"):
        sentsift.load_teacher(model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 5}, "newer than this sentsift reads"),
        ({"kind": "unheard-of"}, "sentsift-model.json is damaged"),
        ({"labels": None}, "sentsift-model.json is damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_named(model, change, message):
    record = model / "sentsift-model.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    with pytest.raises(InputError, match=message):
        sentsift.load_teacher(model)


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
