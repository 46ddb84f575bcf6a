import json
import random

import numpy as np
import pytest
import torch
import toys
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sentsift import Bank, EncoderError, InputError, load_encoder
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import PairOptions
from sentsift.corpus.pairs import read_pairs
from sentsift.encoders.neural import checkpoint
from sentsift.encoders.sase import training as sase


def paraphrases(count, seed):
    """The same endings in another topic's words. Only training can tell that they belong together."""
    chance = random.Random(seed)
    picks = [chance.sample(range(20), 4) for _ in range(count)]
    return [[" ".join(toys.WORDS[topic][at] for at in own) for topic in ("cook", "sail")] for own in picks]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, dev = tmp_path_factory.mktemp("pairs"), paraphrases(60, 1)
    scored = [{"a": a, "b": b, "score": 5} for a, b in dev[:30]]
    scored += [{"a": one[0], "b": other[1], "score": 0} for one, other in zip(dev[30:], dev, strict=False)]
    rows = [{"sentence1": a, "sentence2": b} for a, b in [*paraphrases(640, 0), [dev[0][0].upper(), "a film"]]]
    return toys.write_jsonl(folder / "pairs.jsonl", rows), "--dev", toys.write_jsonl(folder / "dev.jsonl", scored)


@pytest.mark.parametrize("student", ["token", "scratch", "trigram", "transformer"])
def test_each_student_learns_paraphrases_and_makes_a_bank(command, files, encoder, tmp_path, student):
    sentence_model = toys.save_transformer(tmp_path / "start", initializer_range=0.2, hidden_dropout_prob=0)
    options = {
        "token": ["--init", encoder, "--learning-rate", 0.05],
        "scratch": ["--init", encoder, "--scratch"],
        "trigram": ["--student", student],
        "transformer": ["--student", student, "--init", sentence_model, "--learning-rate", 0.005, "--epochs", 12],
    }[student]
    run = command("encoder", "sase", *files, "--out", tmp_path / "out", "--batch-size", 32, "--json", *options)
    run = json.loads(run.stdout)
    best = run["pearson"][str(run["best_step"])]
    assert run["left_out"] >= 1
    assert best == max(run["pearson"].values()) > run["pearson"]["0"] + 0.2

    dev, model = list(map(json.loads, files[2].read_text().splitlines())), load_encoder(tmp_path / "out")
    cosines = np.sum(model.encode([row["a"] for row in dev]) * model.encode([row["b"] for row in dev]), axis=1)
    assert stats.pearsonr(cosines, [row["score"] for row in dev])[0] == pytest.approx(best, abs=0.01)
    bank = Bank.from_texts(toys.sentences("cook", 150), tmp_path / "bank", encoder=tmp_path / "out")
    assert len(bank.select(toys.examples("cook"), 20)) == 20


@given(st.lists(st.integers(0, 5), min_size=4, max_size=12).filter(lambda keys: len(keys) % 2 == 0))
def test_the_loss_is_the_papers_and_a_copy_is_no_negative(keys):
    vectors, half = np.random.default_rng(len(keys)).normal(size=(len(keys), 3)), len(keys) // 2
    unit, losses = vectors / np.linalg.norm(vectors, axis=1, keepdims=True), []
    sides = [{keys[at % half], keys[at % half + half]} for at in range(len(keys))]
    for at, vector in enumerate(unit):
        others = [vector @ other for other, own in zip(unit, sides, strict=True) if not own & sides[at]]
        losses.append(max(0, 0.4 - vector @ unit[at - half] + max(others)) if others else 0)
    assert sase.triplet_loss(torch.tensor(vectors), torch.tensor(keys), 0.4, True).item() == pytest.approx(
        np.mean(losses)
    )


def test_an_interrupted_training_resumes_to_the_same_table(command, files, encoder, tmp_path, monkeypatch):
    arguments = "encoder", "sase", *files, "--init", encoder, "--batch-size", 32, "--negatives", "random", "--out"
    command(*arguments, tmp_path / "whole")
    loss, calls = sase.triplet_loss, []

    def interrupted(*given):
        calls.append(None)
        if len(calls) == 31:
            raise KeyboardInterrupt
        return loss(*given)

    monkeypatch.setattr(sase, "triplet_loss", interrupted)
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    assert "resume" in command(*arguments, tmp_path / "cut", expect=130).stderr
    with pytest.raises(EncoderError, match="has not finished"):
        load_encoder(tmp_path / "cut")
    assert "a run with other text" in command(*arguments, tmp_path / "cut", "--seed", 1, expect=2).stderr
    command(*arguments, tmp_path / "cut", "--device", "cpu")
    assert len(calls) < 70  # a whole run has 57 steps
    assert toys.contents(tmp_path / "cut") == toys.contents(tmp_path / "whole")
    assert "is not empty" in command(*arguments, tmp_path / "cut", expect=2).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Sentence1;Sentence2;Score\r\nA film.;好电影;2,5\r\n"),
        ("a.tsv", "A film.\t好电影\t2.5\n\n"),
        ("a.jsonl", '{"question1": " A film.", "question2": "好电影", "label": 2.5}\n'),
    ],
)
def test_pairs_read_alike_from_any_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    others = ["en", "de"] * (name == "a.csv")  # those of the training pairs
    pairs = read_pairs(find_sources(tmp_path / name), PairOptions(text_field=others), scored=True)
    assert (pairs.left, pairs.right, pairs.scores.tolist()) == (["A film."], ["好电影"], [2.5])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "en,zh\nA film.,电影\n", "found: en, zh.*--text-field, twice"),
        ("a.csv", "a,b,score\nA film.,电影,high\n", "line 2 has no number"),
        ("a.txt", "one\ttwo\t3\nthree\n", "line 2 has not"),
    ],
)
def test_pairs_that_cannot_be_read(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content.encode())
    with pytest.raises(InputError, match=message):
        read_pairs(find_sources(tmp_path / name), PairOptions(), scored=True)


def test_evaluate_gives_scipys_correlations_and_the_banks_bytes(command, files, encoder, bank):
    (found,) = json.loads(command("encoder", "evaluate", encoder, "--sts", files[2], "--json").stdout)["encoders"]
    dev = list(map(json.loads, files[2].read_text().splitlines()))
    cosines = np.sum(
        toys.vectors(encoder, [r["a"] for r in dev]) * toys.vectors(encoder, [r["b"] for r in dev]), axis=1
    )
    scores = [row["score"] for row in dev]
    wanted = stats.pearsonr(cosines, scores)[0], stats.spearmanr(cosines, scores)[0]
    assert (found["pearson"], found["spearman"]) == pytest.approx(wanted, abs=1e-4)
    assert found["memory_bytes_a_row"] == pytest.approx(bank.info().index_bytes / len(bank), rel=0.1)
