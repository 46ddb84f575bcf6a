"""A sentence-transformers model as a bank's encoder."""

import numpy as np
import pytest
import torch
import toys
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, StaticEmbedding
from tokenizers import Tokenizer

from sentsift import Bank, EncoderError, SentsiftWarning, load_encoder
from sentsift.encoders.neural.sentence_model import SentenceModel
from sentsift.indexer.build import shard_builder
from sentsift.selection.teachers.vectors import SentenceVectors

TEXTS = [text for topic in toys.TOPICS for text in toys.sentences(topic, 150)]
QUERY = toys.sentences("sail", 1, "query")


def library_vectors(model, texts, prompt):
    return SentenceTransformer(model, device="cpu").encode(texts, prompt=prompt, normalize_embeddings=True)


def test_the_wrapper_gives_the_librarys_vectors_under_each_prompt(sentence_model, device):
    encoder = load_encoder(sentence_model, device=device)
    texts = [*TEXTS[::9], "the film " * 9000]
    assert encoder.encode(texts, query=True) == pytest.approx(library_vectors(sentence_model, texts, "good "), abs=1e-4)
    assert np.sum(encoder.encode(texts) * library_vectors(sentence_model, texts, "bad "), axis=1).min() > 0.9995
    assert not encoder.encode(["", " "]).any()
    assert encoder.encode([]).shape == (0, 32)


def test_its_bank_stores_vectors_and_never_encodes_a_row_again(sentence_model, tmp_path, monkeypatch):
    corpus = toys.write_lines(tmp_path / "a.txt", TEXTS)
    bank = Bank.build(corpus, tmp_path / "bank", encoder=sentence_model, shard_rows=400)
    cosines = library_vectors(sentence_model, TEXTS, "bad ") @ library_vectors(sentence_model, QUERY, "good ")[0]
    encode = SentenceModel.encode

    def encode_queries_only(self, texts, query=False):
        assert query, "a row was encoded again"
        return encode(self, texts, query=True)

    monkeypatch.setattr(SentenceModel, "encode", encode_queries_only)
    rows = bank.select(QUERY, 20, mode="per-sentence").table
    assert rows["score"].to_pylist() == pytest.approx(cosines[rows["id"]], abs=0.005)
    assert cosines[rows["id"]].min() > np.sort(cosines)[-20] - 0.005
    assert bank.info().format_version == 2

    bank.remove(ids=[7], purge=True)
    whole = toys.contents(tmp_path / "bank/shards")
    first_vectors = np.load(min((tmp_path / "bank").glob("shards/*.npy")))
    assert np.flatnonzero(~first_vectors.any(axis=1)).tolist() == [7]
    next((tmp_path / "bank").glob("shards/*.faiss")).unlink()
    Bank.build(corpus, tmp_path / "bank", encoder=sentence_model, shard_rows=400)
    assert toys.contents(tmp_path / "bank/shards") == whole
    max((tmp_path / "bank").glob("shards/*.npy")).unlink()
    assert ".npy is missing" in Bank.verify(tmp_path / "bank")[0]
    monkeypatch.undo()
    Bank.build(corpus, tmp_path / "bank", encoder=sentence_model, shard_rows=400)
    assert toys.contents(tmp_path / "bank/shards") == whole


def test_an_interrupted_build_keeps_the_vectors_that_it_had(sentence_model, tmp_path, monkeypatch):
    corpus = toys.write_lines(tmp_path / "a.txt", TEXTS)
    encode = SentenceModel.encode
    sizes = []

    def interrupted(self, texts):
        sizes.append(len(texts))
        if sizes[-4:] == [500, 200, 200, 200]:
            raise KeyboardInterrupt
        return encode(self, texts)

    monkeypatch.setattr(shard_builder, "ENCODE_ROWS", 200)
    monkeypatch.setattr(SentenceModel, "encode", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Bank.build(corpus, tmp_path / "bank", encoder=sentence_model)
    assert len(Bank.build(corpus, tmp_path / "bank", encoder=sentence_model)) == 600
    assert sizes[4:] == [500, 200]  # the centre, and the last part


def test_an_opening_is_the_state_of_the_first_token_after_the_prompt(sentence_model):
    from transformers import AutoModel, AutoTokenizer

    texts = ["the film was not bad", "one"]
    encoder = load_encoder(sentence_model, device="cpu")
    vectors, openings = np.hsplit(encoder.encode_with_openings(texts), 2)
    assert vectors == pytest.approx(encoder.encode(texts, query=True), abs=0.02)  # perhaps in bfloat16
    for text, opening in zip(texts, openings, strict=True):
        tokens = AutoTokenizer.from_pretrained(sentence_model)(f"good {text}", return_tensors="pt")
        with torch.no_grad():
            state = AutoModel.from_pretrained(sentence_model)(**tokens).last_hidden_state[0, 2].numpy()
        assert opening == pytest.approx(state / np.linalg.norm(state), abs=0.02)


def test_prompts_under_other_names_are_pointed_out_and_can_be_named(transformer, command, bank_of, tmp_path):
    prompts = {"search_query": "good ", "search_document": "bad ", "clustering": "one "}
    model = toys.save_sentence_model(tmp_path / "model", transformer, prompts=prompts)
    texts = TEXTS[::60]
    with pytest.warns(SentsiftWarning, match="clustering, search_document, search_query.*--query-prompt NAME"):
        unprompted = load_encoder(model)
    assert unprompted.encode(texts, query=True) == pytest.approx(library_vectors(model, texts, None), abs=1e-4)

    naming = ["--query-prompt", "search_query", "--passage-prompt", "search_document"]
    assert "warning" not in command("encoder", "import", model, *naming, "--out", tmp_path / "named").stderr.lower()
    bank_of(texts, encoder=tmp_path / "named")
    stored = load_encoder(tmp_path / "bank-0")
    assert stored.encode(texts, query=True) == pytest.approx(library_vectors(model, texts, "good "), abs=1e-4)
    assert np.sum(stored.encode(texts) * library_vectors(model, texts, "bad "), axis=1).min() > 0.9995
    with pytest.raises(EncoderError, match=r'no prompt "query" \(found: clustering, '):
        load_encoder(model, query_prompt="query")


def test_a_prompt_can_be_left_out_and_a_table_has_none(sentence_model, encoder):
    vectors = load_encoder(sentence_model, query_prompt="").encode(QUERY, query=True)
    assert vectors == pytest.approx(library_vectors(sentence_model, QUERY, None), abs=1e-4)
    with pytest.raises(EncoderError, match="token-table, which has no prompts"):
        load_encoder(encoder, query_prompt="query")


@pytest.mark.usefixtures("empty_cache")
@pytest.mark.parametrize(
    ("has_dense", "settings", "kind"),
    [
        (True, {}, "transformer"),
        (False, {"prompts": {"query": "good film "}}, "transformer"),
        (False, {"truncate_dim": 24}, "transformer"),
        (False, {}, "token-table"),
    ],
)
def test_a_static_model_gives_the_librarys_vectors_whatever_follows_its_table(
    encoder, bank_of, tmp_path, has_dense, settings, kind
):
    torch.manual_seed(0)
    table = StaticEmbedding(Tokenizer.from_file(f"{encoder}/tokenizer.json"), embedding_dim=48)
    layers = [table, Dense(48, 16), Normalize()] if has_dense else [table, Normalize()]
    model = SentenceTransformer(modules=layers, device="cpu", **settings)
    model.save(str(tmp_path / "model"), create_model_card=False)
    texts = TEXTS[::20]
    rows = model.encode_document(texts, normalize_embeddings=True)
    query = model.encode_query(QUERY, normalize_embeddings=True)

    bank_of(texts, encoder=tmp_path / "model")
    stored = load_encoder(tmp_path / "bank-0")
    assert stored.kind == kind
    assert stored.encode(texts) == pytest.approx(rows, abs=1e-5)
    assert stored.encode(QUERY, query=True) == pytest.approx(query, abs=1e-5)
    assert stored.reads(["A good film.", "一部好电影。"]).tolist() == [True, False]
    assert SentenceVectors(str(tmp_path / "model"), "cpu").of(QUERY) == pytest.approx(query, abs=2e-3)  # for head:MODEL
