"""Stored formats: the recipe in the docs, and samples that every later release must open."""

import re
import shutil

import pytest
import toys
from toys import ROOT

from sentsift import Bank, Selection
from sentsift.corpus.text.words import word_counts
from sentsift.indexer.index.rotation import rotate
from sentsift.indexer.storage.store import Store

SAMPLES = ROOT / "tests/samples/v1"


def test_the_docs_recipe_reads_a_shard_without_sentsift(bank_path, corpus_texts, monkeypatch):
    recipe = re.search(r"```python\n(.*?)```", (ROOT / "docs/format.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert "sentsift" not in recipe
    monkeypatch.chdir(bank_path.parent)
    names = {}
    exec(recipe, names)
    assert [names["text"](row) for row in (0, 4999)] == [corpus_texts[0], corpus_texts[4999]]
    query = toys.vectors(bank_path / "encoder", corpus_texts[77:78])
    assert names["index"].search(query, 1)[1].tolist() == [[77]]


def test_a_version_1_bank_opens_whole(tmp_path):
    folder = shutil.copytree(SAMPLES / "bank", tmp_path / "bank")
    assert Bank.verify(folder) == []
    bank = Bank.open(folder)
    rows = [(row["id"], row["text"], row["line"], row["start"], row["url"]) for row in toys.everything(bank)]
    assert rows == [
        (0, "The film is good.", 1, 0, "a"),
        (1, "It was not bad.", 1, 18, "a"),
        (2, "One two three.", 2, 16, "b"),
        (5, "Do not do it.", 1, 0, None),
    ]
    with pytest.warns(UserWarning, match="Only 3 of"):
        assert "It was not bad.\nOne two three." in toys.texts(bank.select(["a film"], 9, documents=True))
    with pytest.warns(UserWarning, match="lack fields"):
        assert toys.everything(Bank.from_texts(["Ten films."], folder, append=True))[-1]["id"] == 6


def test_a_version_1_index_still_ranks_as_its_encoder_does():
    """The file holds only the rotation's seed, so this would catch a FAISS that derives another from it."""
    store = Store.open(SAMPLES / "bank")
    query = rotate(toys.vectors(SAMPLES / "bank/encoder", ["The film is good."]))
    scores, rows = store.shards[0].index(store.index).search(query, 1, probes=None, allowed=None)
    assert rows[0, 0] == 0
    assert scores[0, 0] > 0.7


def test_a_version_1_manifest_replays(tmp_path):
    Selection.replay(SAMPLES / "selected.jsonl.manifest.json").write(tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_bytes() == (SAMPLES / "selected.jsonl").read_bytes()


def test_a_version_3_bank_opens_whole(tmp_path):
    """It has lists, halved codes, and an encoder that reindex gave it."""
    folder = shutil.copytree(SAMPLES.with_name("v3") / "bank", tmp_path / "bank")
    assert Bank.verify(folder) == []
    bank = Bank.open(folder)
    assert (len(bank), bank.info().lists, bank.info().code_bytes, bank.info().tuning[0].probes) == (330, 8, 8, 6)
    found = bank.select(["a good film"], 3, mode="per-sentence")
    assert toys.texts(found) == ["two film one good", "it film good the", "a was the film"]
    assert len(Bank.from_texts(["Ten films."], folder, name="more", append=True)) == 331


def test_a_bank_with_hashes_and_word_counts_opens_whole(tmp_path):
    """Its third row was purged. This fails if words come to be counted, or texts hashed, in another way."""
    folder = shutil.copytree(SAMPLES.with_name("v1-hashes") / "bank", tmp_path / "bank")
    assert Bank.verify(folder) == []
    text = Store.open(folder).shards[0].text
    texts = text.texts(slice(None))
    assert texts == ["The film is good.", "It's not  bad.", "", "The film 好看 ½"]
    assert text.word_counts().tolist() == word_counts(texts).tolist() == [4, 4, 0, 6]
    summary = Bank.from_texts(["It's not bad.", "Do not do it."], folder, name="more", append=True).build_summary
    assert (summary.kept, summary.dropped) == (1, {"repeat": 1})


def test_a_bank_with_kept_vectors_opens_whole(tmp_path):
    folder = shutil.copytree(SAMPLES.with_name("v4-vectors") / "bank", tmp_path / "bank")
    assert Bank.verify(folder) == []
    bank = Bank.from_texts(["Ten films."], folder, name="more", append=True)
    assert (len(bank), bank.info().format_version) == (3, 4)
    (row,) = bank.select(["It was not bad."], 1, mode="per-sentence", exclude_examples=False).table.to_pylist()
    assert (row["id"], row["score"]) == (1, pytest.approx(1, abs=1e-3))
