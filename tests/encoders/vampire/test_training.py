"""Training VAMPIRE, and selecting with it."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
import toys
from scipy import sparse

from sentsift import Bank, load_encoder
from sentsift.encoders.vampire import autoencoder, training
from sentsift.encoders.vampire.coherence import coherence

SMALL = "--topics", 8, "--batch-size", 64
BUILD_AND_SELECT = """
import json, sys, sentsift

corpus, *examples = sys.argv[1:]
bank = sentsift.Bank.build(corpus, "bank", encoder="out")
sources = bank.select(examples, 2000).table["source"].unique().to_pylist()
print(json.dumps({"sources": sources, "imported_torch": "torch" in sys.modules}))
"""


def test_it_finds_the_topics_and_selects_by_them_without_pytorch(command, bank_path, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "EVALUATION_STEPS", 100)
    monkeypatch.setattr(training, "PATIENCE_STEPS", 400)
    printed = command("encoder", "vampire", bank_path, "--out", tmp_path / "out", *SMALL, "--max-steps", 9000, "--json")
    run = json.loads(printed.stdout)
    assert (run["rows"], run["vocabulary"]) == (24_000, 300)
    assert max(map(int, run["npmi"])) == run["best_step"] + 400 < 9000
    # A toy word starts with the four letters of its topic.
    toy_topics = [{word[:4] for word in words} for words in run["topics"]]
    assert all({topic} in toy_topics for topic in toys.TOPICS)

    arguments = [sys.executable, "-c", BUILD_AND_SELECT, corpus, *toys.sentences("sail", 9, "examples")]
    outcome = json.loads(subprocess.check_output(arguments, cwd=tmp_path))
    assert outcome["sources"] == [str(corpus / "sail.txt")]
    assert not outcome["imported_torch"]

    bank = Bank.open(tmp_path / "bank")
    found = toys.ids(bank.select(toys.examples("code"), 300, mode="all-average"))
    exact = toys.ids(bank.select(toys.examples("code"), 300, mode="all-average", exact=True))
    assert len(set(found) & set(exact)) >= 285


def test_few_words_stop_words_and_chinese_give_no_nan(command, tmp_path):
    corpus = toys.write_lines(tmp_path / "a.txt", ["The and of it.", "Good soup!", "送餐很快", "12", "good film"])
    printed = command("encoder", "vampire", corpus, "--out", tmp_path / "out", *SMALL, "--max-steps", 20).stdout
    assert "3 rows, 6 words" in printed
    encoder = load_encoder(tmp_path / "out")
    vectors = encoder.encode(["of the", "SOUP", "快餐", ""])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([0, 1, 1, 0], abs=1e-6)
    assert np.array_equal(encoder.encode(["SOUP"])[0], vectors[1])
    stops = toys.write_lines(tmp_path / "b.txt", ["the of", "and it"])
    assert "other than stop words" in command("encoder", "vampire", stops, "--out", tmp_path / "no", expect=2).stderr
    assert not (tmp_path / "no").exists()


def test_the_loss_is_the_plain_one_with_batch_normalisation(monkeypatch):
    monkeypatch.setattr(autoencoder, "DROPOUT", 0)
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)
    torch.manual_seed(0)
    model = autoencoder.Autoencoder(np.arange(1.0, 10), 4)
    model.first.data *= 100
    counts = np.random.default_rng(0).integers(2, size=(6, 9)) * (np.arange(9) < 7)
    dense = torch.tensor(counts, dtype=torch.float32)
    hidden = model.second((dense @ model.first + model.first_bias).relu()).relu()
    posterior = torch.distributions.Normal(model.mean(hidden), (model.log_variance(hidden) / 2).exp())
    divergence = torch.distributions.kl_divergence(posterior, torch.distributions.Normal(0, 1)).sum()
    logits = torch.nn.functional.batch_norm(posterior.mean.softmax(1) @ model.decoder.T, None, None, training=True)
    wanted = (0.3 * divergence - (dense * (logits + model.background).log_softmax(1)).sum()) / 6
    assert model(sparse.csr_array(counts), 0.3).item() == pytest.approx(wanted.item(), rel=1e-4)


def test_coherence_by_hand():
    rows = sparse.csc_array(np.array([[1, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 1]]))
    assert coherence(np.array([[0, 1], [0, 2]]), rows) == pytest.approx([np.log(0.5 / (0.75 * 0.5)) / np.log(2), 0])
