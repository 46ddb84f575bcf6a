"""sentence-transformers models as a bank's encoder, as rerankers, and as teachers of a table."""

import json
import shutil

import numpy as np
import pytest
import toys
from sentence_transformers import SentenceTransformer

import sentsift
from sentsift import Bank, Client, EncoderError, InputError, Selection, devices, load_encoder
from sentsift.encoders import options
from sentsift.encoders.neural.sentence_model import SentenceModel
from sentsift.indexer.build import shard_builder as encoding

TEXTS = [text for topic in toys.TOPICS for text in toys.sentences(topic, 150)]
QUERY = toys.sentences("sail", 1, "query")


def library(model, texts, prompt):
    return SentenceTransformer(model, device="cpu").encode(texts, prompt=prompt, normalize_embeddings=True)


def test_the_wrapper_gives_the_librarys_vectors_under_each_prompt(sentence_model, device):
    encoder, texts = load_encoder(sentence_model, device=device), [*TEXTS[::9], "the film " * 9000]
    assert encoder.encode(texts, query=True) == pytest.approx(library(sentence_model, texts, "good "), abs=1e-4)
    assert np.sum(encoder.encode(texts) * library(sentence_model, texts, "bad "), axis=1).min() > 0.9995
    assert not encoder.encode(["", " "]).any()
    assert encoder.encode([]).shape == (0, 32)


def test_its_bank_stores_vectors_and_never_encodes_a_row_again(sentence_model, tmp_path, monkeypatch):
    corpus = toys.write_lines(tmp_path / "a.txt", TEXTS)
    bank = Bank.build(corpus, tmp_path / "bank", encoder=sentence_model, shard_rows=400)
    cosines = library(sentence_model, TEXTS, "bad ") @ library(sentence_model, QUERY, "good ")[0]
    encode = SentenceModel.encode
    monkeypatch.setattr(
        SentenceModel, "encode", lambda self, texts, query=False: encode(self, texts, query=query or 1 / 0)
    )
    rows = bank.select(QUERY, 20, mode="per-sentence").table
    assert rows["score"].to_pylist() == pytest.approx(cosines[rows["id"]], abs=0.005)
    assert cosines[rows["id"]].min() > np.sort(cosines)[-20] - 0.005
    assert bank.info().format_version == 2

    bank.remove(ids=[7], purge=True)
    whole = toys.contents(tmp_path / "bank/shards")
    assert np.flatnonzero(~np.load(min((tmp_path / "bank").glob("shards/*.npy"))).any(axis=1)).tolist() == [7]
    next((tmp_path / "bank").glob("shards/*.faiss")).unlink()
    Bank.build(corpus, tmp_path / "bank", encoder=sentence_model, shard_rows=400)
    assert toys.contents(tmp_path / "bank/shards") == whole
    max((tmp_path / "bank").glob("shards/*.npy")).unlink()
    assert ".npy is missing" in Bank.verify(tmp_path / "bank")[0]
    monkeypatch.undo()
    Bank.build(corpus, tmp_path / "bank", encoder=sentence_model, shard_rows=400)
    assert toys.contents(tmp_path / "bank/shards") == whole


def test_an_interrupted_build_keeps_the_vectors_that_it_had(sentence_model, tmp_path, monkeypatch):
    corpus, encode, sizes = toys.write_lines(tmp_path / "a.txt", TEXTS), SentenceModel.encode, []

    def interrupted(self, texts):
        sizes.append(len(texts))
        if sizes[-4:] == [500, 200, 200, 200]:
            raise KeyboardInterrupt
        return encode(self, texts)

    monkeypatch.setattr(encoding, "ENCODE_ROWS", 200)
    monkeypatch.setattr(SentenceModel, "encode", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Bank.build(corpus, tmp_path / "bank", encoder=sentence_model)
    assert len(Bank.build(corpus, tmp_path / "bank", encoder=sentence_model)) == 600
    assert sizes[4:] == [500, 200]  # the centre, and the last part


def test_rerank_keeps_the_best_of_each_labels_pool_by_the_stronger_encoder(bank, byte_encoder, tmp_path):
    examples = toys.examples("cook", "sail", count=4)
    pool = bank.select(examples, 120, mode="per-sentence").table.to_pylist()
    selection, wanted = bank.select(examples, 40, mode="per-sentence", rerank=byte_encoder), []
    for label in "cook", "sail":
        own, asked = ([row["text"] for row in rows if label in row.values()] for rows in (pool, examples))
        scores = (toys.vectors(byte_encoder, own) @ toys.vectors(byte_encoder, asked).T).max(axis=1)
        wanted += sorted(zip(scores, own, strict=True))[-20:]
    assert toys.texts(selection) == [text for _, text in sorted(wanted, reverse=True)]
    assert Selection.replay(selection.write(tmp_path / "a.csv")).table.equals(selection.table)
    with pytest.raises(InputError, match="any mode but random"):
        bank.select(examples, 5, mode="random", rerank=byte_encoder)


@pytest.mark.parametrize("mode", ["blend", "label-average", "all-average", "auto"])
def test_rerank_gives_exactly_n_in_every_mode_and_under_a_teacher(bank, sentence_model, mode):
    examples = toys.examples("cook", "sail")
    assert len(set(toys.ids(bank.select(examples, 30, mode=mode, rerank=sentence_model)))) == 30
    if mode != "all-average":
        taught = bank.select(examples, 30, mode=mode, rerank=sentence_model, teacher=toys.topic_teacher)
        assert taught.summary.labels == {"cook": 15, "sail": 15}


def test_a_service_reranks_only_with_what_its_operator_listed(bank, bank_path, byte_encoder, tmp_path):
    examples = toys.examples("cook")
    wanted = bank.select(examples, 30, rerank=byte_encoder).table
    with toys.serving(bank_path, "--rerank", f"bytes={byte_encoder}") as server, Client(server.url) as client:
        assert client.select(examples, 30, rerank="bytes").table.equals(wanted)
        client.export(examples, 30, rerank="bytes", out=tmp_path / "a.txt")
        assert (tmp_path / "a.txt").read_text().splitlines() == wanted["text"].to_pylist()
        with pytest.raises(InputError, match="Its rerankers are: bytes"):
            client.select(examples, 30, rerank=byte_encoder)


def test_a_table_distilled_on_a_corpus_is_nearer_its_model(command, sentence_model, corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path))
    command("encoder", "distil", sentence_model, "--out", tmp_path / "general")
    command("encoder", "distil", sentence_model, corpus / "cook.txt", "--rows", 1500, "--out", tmp_path / "fitted")
    unseen = toys.sentences("cook", 100, "unseen")
    truth = library(sentence_model, unseen, "bad ")
    truth -= truth.mean(axis=0)

    def agreement(name):
        vectors = toys.vectors(tmp_path / name, unseen)
        return np.corrcoef((vectors @ vectors.T).ravel(), (truth @ truth.T).ravel())[0, 1]

    assert agreement("fitted") > max(agreement("general"), 0.8)


def test_what_is_no_encoder(tmp_path):
    with pytest.raises(EncoderError, match="scores pairs of texts"):
        load_encoder(toys.save_transformer(tmp_path / "cross", labels=["score"]))
    with pytest.raises(EncoderError, match="is a file.*encoder import"):
        load_encoder(tmp_path / "cross/config.json")


def test_chinese_gets_the_multilingual_model_by_itself(tmp_path, monkeypatch):
    """A tiny model stands in for it. benchmarks/encoding.py runs the real one."""
    food, rooms, chance = "送餐快慢味道好差饭菜", "酒店房间干净床大小吵", np.random.default_rng(0)
    model = toys.save_transformer(tmp_path / "model", topics={"food": list(food), "rooms": list(rooms)})
    monkeypatch.setattr(options, "MULTILINGUAL", model)
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path))
    rows = [("".join(chance.choice(list(own), 12)), own[0]) for own in (food, rooms) for _ in range(120)]
    bank = Bank.from_texts([text for text, _ in rows[10:-10]], tmp_path / "bank")
    assert (bank.info().encoder, bank.info().multilingual) == ("multilingual MiniLM table", True)
    assert set("".join(toys.texts(bank.select(rows[:10], 50)))) == set(food)
    examples = rows[:10] + rows[-10:]
    sentsift.self_train(bank, examples, tmp_path / "student", size=40, mode="per-sentence")
    assert json.loads((tmp_path / "student/teacher/sentsift-model.json").read_text())["multilingual"]
    for folder in "student", "student/teacher":
        assert sentsift.predict(tmp_path / folder, [food, rooms])["label"].to_pylist() == ["送", "酒"]

    monkeypatch.setattr(devices, "find_spec", lambda name: None)
    with pytest.raises(EncoderError, match=r'cannot read 100%.*pip install ".\[train\]", and build the bank again'):
        Bank.from_texts([food], tmp_path / "base")


def test_version_2_banks_and_their_encoders_open_whole(tmp_path):
    samples = shutil.copytree(toys.ROOT / "tests/samples/v2", tmp_path / "v2")
    for kind, wanted in json.loads((samples / "scores.json").read_text()).items():
        assert Bank.verify(samples / kind) == []
        found = Bank.open(samples / kind).select(["A good soup."], 3, mode="per-sentence").table
        assert dict(zip(*found.select(["text", "score"]).to_pydict().values(), strict=True)) == pytest.approx(
            wanted, abs=1e-4
        )
        assert load_encoder(samples / kind / "encoder").kind == kind
