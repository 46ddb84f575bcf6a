"""Tables distilled from a transformer. These download MiniLM (23 MB) once."""

import numpy as np
import pytest
import toys
from scipy import sparse
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, models, pre_tokenizers

from sentsift.arrays import unit
from sentsift.cli.demo_text import paragraphs
from sentsift.encoders.distil import pruning
from sentsift.encoders.distil.ridge import ridge
from sentsift.encoders.distil.tables import RIDGE_PENALTY, RIDGE_STEPS, fitted_table, general_table
from sentsift.encoders.neural.minilm import MiniLM

ENGLISH = ["The soup needs more salt.", "The team won in extra time.", "Shares fell after weak earnings."]


@pytest.fixture(scope="module")
def minilm():
    return MiniLM()


@pytest.fixture(scope="module")
def general(minilm):
    return general_table(minilm)


def test_the_default_table_knows_meaning_without_shared_words(general):
    others = ["Add pepper to this stew", "A late goal decided that match", "Stocks dropped on poor profits"]
    assert (general.encode(others) @ general.encode(ENGLISH).T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_vector_does_not_depend_on_its_batch(general):
    beside = general.encode(["A very long sentence indeed. " * 300, ENGLISH[0], ""])
    assert np.array_equal(general.encode(ENGLISH[:1])[0], beside[1])
    assert np.linalg.norm(beside, axis=1) == pytest.approx([1, 1, 0], abs=1e-5)


def test_fitting_brings_unseen_text_closer_to_the_source_model(minilm, general):
    texts = np.random.default_rng(0).permutation(sorted({text for text in paragraphs() if len(text) < 80})).tolist()
    sample = texts[:2000]
    unseen = texts[2000:2300]
    truth = minilm.encode(unseen)
    truth = unit(truth - truth.mean(axis=0))

    def agreement(table):
        vectors = table.encode(unseen)
        pairs = np.triu_indices(len(unseen), 1)
        return np.corrcoef((vectors @ vectors.T)[pairs], (truth @ truth.T)[pairs])[0, 1]

    assert agreement(fitted_table(minilm, sample)) > agreement(general) + 0.05
    assert agreement(fitted_table(minilm, sample[:1000], quick=True)) > agreement(general) + 0.05


def test_a_table_distilled_on_a_corpus_is_nearer_its_model(command, sentence_model, corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path))
    command("encoder", "distil", sentence_model, "--out", tmp_path / "general")
    command("encoder", "distil", sentence_model, corpus / "cook.txt", "--rows", 1500, "--out", tmp_path / "fitted")
    unseen = toys.sentences("cook", 100, "unseen")
    truth = SentenceTransformer(sentence_model, device="cpu").encode(unseen, prompt="bad ", normalize_embeddings=True)
    truth -= truth.mean(axis=0)

    def agreement(name):
        vectors = toys.vectors(tmp_path / name, unseen)
        return np.corrcoef((vectors @ vectors.T).ravel(), (truth @ truth.T).ravel())[0, 1]

    assert agreement("fitted") > max(agreement("general"), 0.8)


def test_the_ridge_solver_agrees_with_the_closed_form():
    chance = np.random.default_rng(0)
    design = chance.normal(size=(60, 12))
    targets = np.column_stack([chance.normal(size=(60, 3)), np.zeros(60)])
    expected = np.linalg.solve(design.T @ design + RIDGE_PENALTY * np.eye(12), design.T @ targets)
    assert ridge(sparse.csr_array(design), targets, RIDGE_PENALTY, RIDGE_STEPS) == pytest.approx(expected, abs=1e-8)


def test_a_large_vocabulary_is_cut_to_latin_and_the_samples_scripts(monkeypatch):
    pieces = ["<s>", "<unk>", "▁", ".", "12", "▁the", "▁rare", "好", "电影", "房间", "难吃", "差", "酒店", "▁да", "д"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=1))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    assert pruning.prune_vocabulary(tokenizer, ["酒店"])[0] is tokenizer

    monkeypatch.setattr(pruning, "LARGE_VOCABULARY", 10)
    monkeypatch.setattr(pruning, "COMMON_PIECES", 3)  # the first two of Latin are <s> and <unk>
    pruned, old_ids = pruning.prune_vocabulary(tokenizer, ["酒店"])
    kept = [pruned.id_to_token(token) for token in range(pruned.get_vocab_size())]
    assert kept == ["<s>", "<unk>", "▁", ".", "12", "▁the", "好", "电影", "房间", "差", "酒店"]
    assert kept == [pieces[token] for token in old_ids]
