"""Models and training reports, as the release that brought each format wrote them, open with nothing lost."""

import json
import shutil
import typing

import pytest
from toys import ROOT

import sentsift
from sentsift.encoders import options

SAMPLES = ROOT / "tests/samples"


def part_like(value, stored):
    """The part of a JSON value that has the stored one's keys, since a later release may add others."""
    if isinstance(stored, dict):
        return {key: part_like(value[key], stored[key]) for key in stored}
    if isinstance(stored, list):
        return [part_like(*pair) for pair in zip(value, stored, strict=True)]
    return value


def open_report(path, made_by):
    """Read a report into the class that the function returns, and check that every stored field was taken."""
    report = typing.get_type_hints(made_by)["return"].model_validate_json(path.read_bytes())
    stored = json.loads(path.read_bytes())
    assert part_like(report.model_dump(mode="json"), stored) == stored
    return report


def test_a_multilingual_head_gives_the_probabilities_that_it_gave(monkeypatch):
    """It was fitted with a tiny model in place of the multilingual MiniLM, which has 470 MB."""
    monkeypatch.setattr(options, "MULTILINGUAL", str(SAMPLES / "models-v2/multilingual-stand-in"))
    lines = (SAMPLES / "models-v2/head.jsonl").read_text(encoding="utf-8").splitlines()
    stored = [json.loads(line) for line in lines]
    found = sentsift.predict(SAMPLES / "models-v2/head", [row["text"] for row in stored], device="cpu").to_pylist()
    assert [row["label"] for row in found] == ["food", "rooms", "food"]
    for row, stored_row in zip(found, stored, strict=True):
        assert row["probabilities"] == pytest.approx(stored_row["probabilities"], abs=1e-4)


def test_a_training_report_opens_whole():
    report = open_report(SAMPLES / "reports-v1/training.json", sentsift.self_train)
    assert report.selections[0].labels == {"food": 20, "rooms": 20}
    assert [score.name for score in report.scores] == ["teacher", "student"]


def test_a_pretraining_report_opens_whole_and_is_drawn(tmp_path):
    report = open_report(SAMPLES / "reports-v1/pretraining.json", sentsift.pretrain)
    assert [stage.name for stage in report.stages] == ["dapt", "tapt"]
    assert list(report.stages[0].losses) == [1, 2, 3, 4]
    report.plot(tmp_path / "loss.svg")
    assert "<svg" in (tmp_path / "loss.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(("version", "kind"), [(3, "onnx"), (3, "static"), (4, "static")])
def test_a_shipped_model_gives_the_probabilities_that_it_gave(version, kind, tmp_path):
    """They are packed, since a table's rows for pairs take a megabyte, even when nearly all are zero."""
    folder = SAMPLES / f"models-v{version}"
    shutil.unpack_archive(folder / "models.tar.xz", tmp_path, filter="data")
    stored = list(map(json.loads, (folder / f"{kind}.jsonl").read_text(encoding="utf-8").splitlines()))
    found = sentsift.predict(tmp_path / kind, [row["text"] for row in stored], device="cpu").to_pylist()
    assert [row["label"] for row in found[:2]] == ["cook", "sail"]
    for row, stored_row in zip(found, stored, strict=True):
        assert row["probabilities"] == pytest.approx(stored_row["probabilities"], abs=1e-4)


def test_a_shipped_models_report_opens_whole():
    report = open_report(SAMPLES / "reports-v1/shipped-model.json", sentsift.train)
    assert (report.student, report.check.examples) == ("static", 7)
