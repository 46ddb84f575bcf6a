"""Training that release 4007fb4 began is taken up by the same call, and not refused as another run's."""

import json
import os
import shutil

import pytest
import toys

import sentsift

SAMPLES = toys.ROOT / "tests/samples"
EXAMPLES = [("a good film", "film"), ("a bad film", "film"), ("one two", "number"), ("nine ten", "number")]
TEXTS = [f"the {word} film is good" for word in toys.PLAIN_WORDS.split()[:20]]
PRETRAINING_KEY = "9fda7ed0193158ab1ab0ad20674ceb08"
"""What 4007fb4 wrote in run.json for the call of `pretrain` below."""


@pytest.mark.filterwarnings("ignore::sentsift.SentsiftWarning")  # the sample bank has only a few rows
def test_a_self_training_that_was_stopped_before_its_report_is_finished(tmp_path):
    out = shutil.copytree(SAMPLES / "runs-v1/self-training", tmp_path / "model")
    saved_at = (out / "linear.safetensors").stat().st_mtime_ns
    report = sentsift.self_train(SAMPLES / "v1/bank", EXAMPLES, out, teacher="ngram", student="ngram", rounds=0)
    assert report.examples == 4
    assert (out / "linear.safetensors").stat().st_mtime_ns == saved_at


def test_a_pretraining_is_known_by_the_key_that_it_had(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = shutil.copytree(SAMPLES / "runs-v1/masked-model", tmp_path / "model")
    for path in model.iterdir():
        os.utime(path, (0, 0))  # the key covers the times of the model's files
    sentsift.pretrain(
        TEXTS, "model", "out", max_steps=5, learning_rate=0.01, eval=["a bad film is not good"], device="cpu"
    )
    assert json.loads((tmp_path / "out/run.json").read_text())["key"] == PRETRAINING_KEY
