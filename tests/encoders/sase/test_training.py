"""Training an encoder on paraphrases."""

import json

import numpy as np
import pytest
import torch
import toys
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sentsift import Bank, EncoderError, load_encoder
from sentsift.encoders.neural import checkpoint
from sentsift.encoders.sase import start, training


@pytest.fixture
def sase(command, pairs_file, dev_file):
    """Run `encoder sase` on the toy pairs."""

    def run(*arguments, **options):
        return command("encoder", "sase", pairs_file, "--dev", dev_file, "--batch-size", 32, *arguments, **options)

    return run


@pytest.mark.parametrize("student", ["token", "scratch", "trigram", "transformer"])
def test_each_student_learns_paraphrases_and_makes_a_bank(sase, dev_pairs, encoder, tmp_path, monkeypatch, student):
    monkeypatch.setattr(start, "TABLE_ROWS", 1 << 12)  # the toy words have few trigrams, and a small table is quicker
    transformer = toys.save_transformer(tmp_path / "start", initializer_range=0.2, hidden_dropout_prob=0)
    flags = {
        "token": ["--init", encoder, "--learning-rate", 0.05],
        "scratch": ["--init", encoder, "--scratch"],
        "trigram": ["--student", student],
        "transformer": ["--student", student, "--init", transformer, "--learning-rate", 0.005, "--epochs", 12],
    }
    run = json.loads(sase("--out", tmp_path / "out", "--json", *flags[student]).stdout)
    best = run["pearson"][str(run["best_step"])]
    assert run["left_out"] >= 1
    assert best == max(run["pearson"].values()) > run["pearson"]["0"] + 0.2

    model = load_encoder(tmp_path / "out")
    left = model.encode([row["a"] for row in dev_pairs])
    right = model.encode([row["b"] for row in dev_pairs])
    scores = [row["score"] for row in dev_pairs]
    assert stats.pearsonr(np.sum(left * right, axis=1), scores)[0] == pytest.approx(best, abs=0.01)
    bank = Bank.from_texts(toys.sentences("cook", 150), tmp_path / "bank", encoder=tmp_path / "out")
    assert len(bank.select(toys.examples("cook"), 20)) == 20


@given(st.lists(st.integers(0, 5), min_size=4, max_size=12).filter(lambda keys: len(keys) % 2 == 0))
def test_the_loss_is_the_papers_and_a_copy_is_no_negative(keys):
    vectors = np.random.default_rng(len(keys)).normal(size=(len(keys), 3))
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = units @ units.T
    rows = range(len(keys))
    partners = [(row + len(keys) // 2) % len(keys) for row in rows]
    keys_of_pair = [{keys[row], keys[partners[row]]} for row in rows]
    losses = np.zeros(len(keys))
    for row in rows:
        negatives = [other for other in rows if keys_of_pair[other].isdisjoint(keys_of_pair[row])]
        if negatives:
            losses[row] = max(0, 0.4 - cosines[row, partners[row]] + cosines[row, negatives].max())
    loss = training.triplet_loss(torch.tensor(vectors), torch.tensor(keys), margin=0.4, hard=True)
    assert loss.item() == pytest.approx(losses.mean())


def test_an_interrupted_training_resumes_to_the_same_table(sase, encoder, tmp_path, monkeypatch):
    arguments = "--init", encoder, "--negatives", "random", "--out"
    sase(*arguments, tmp_path / "whole")
    loss = training.triplet_loss
    calls = []

    def interrupted(*values):
        calls.append(None)
        if len(calls) == 31:
            raise KeyboardInterrupt
        return loss(*values)

    monkeypatch.setattr(training, "triplet_loss", interrupted)
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    assert "resume" in sase(*arguments, tmp_path / "cut", expect=130).stderr
    with pytest.raises(EncoderError, match="has not finished"):
        load_encoder(tmp_path / "cut")
    assert "a run with other text" in sase(*arguments, tmp_path / "cut", "--seed", 1, expect=2).stderr
    sase(*arguments, tmp_path / "cut", "--device", "cpu")
    assert len(calls) < 70  # a whole run has 57 steps
    assert toys.contents(tmp_path / "cut") == toys.contents(tmp_path / "whole")
    assert "is not empty" in sase(*arguments, tmp_path / "cut", expect=2).stderr
