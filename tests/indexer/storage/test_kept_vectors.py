"""--keep-vectors, with which a bank of a fast encoder scores its candidates without encoding them."""

import shutil

import numpy as np
import psutil
import pytest
import toys

from sentsift import Bank, InputError
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store

EXAMPLES = toys.examples("cook", "sail")
TEXTS = [*toys.sentences("cook", 300), *toys.sentences("sail", 300)]


@pytest.fixture
def folder(bank_of, tmp_path):
    bank_of(TEXTS, keep_vectors=True, shard_rows=250)
    return tmp_path / "bank-0"


def test_a_search_reads_no_text_and_scores_by_the_true_cosine_but_for_rounding(folder, encoder, monkeypatch):
    example = toys.sentences("cook", 1, "new")
    cosines = toys.vectors(encoder, TEXTS) @ toys.vectors(encoder, example)[0]
    table = Bank.open(folder).select(example, 50, mode="per-sentence", dedupe="off").table
    assert table["score"].to_numpy() == pytest.approx(cosines[table["id"]], abs=3e-3)
    assert table["score"].to_numpy() == pytest.approx(np.sort(cosines)[::-1][:50], abs=3e-3)

    monkeypatch.setattr(Store, "texts", None)
    store = Store.open(folder)
    (hits,) = Search(store, Scope(store), toys.vectors(encoder, example)).best(np.array([50]))
    assert hits.scores == pytest.approx(cosines[hits.ids], abs=3e-3)


def test_no_file_stays_open(folder):
    store = Store.open(folder)
    store.vectors(np.arange(600))
    assert not [file for file in psutil.Process().open_files() if file.path.startswith(str(folder))]


def test_removed_rows_leave_the_mean_with_their_rounded_vectors(bank_of, tmp_path):
    bank_of(TEXTS).remove(ids=range(1, 600))
    Bank.reindex(tmp_path / "bank-0", keep_vectors=True)
    store = Store.open(tmp_path / "bank-0")
    assert store.mean == pytest.approx(store.vectors(np.array([0]))[0], abs=1e-4)


def test_an_append_keeps_them_too_and_a_purge_erases_them(folder, encoder):
    added = toys.sentences("farm", 3)
    with pytest.raises(InputError, match="has --keep-vectors, and an append keeps that"):
        Bank.from_texts(added, folder, append=True, keep_vectors=False)
    Bank.from_texts(added, folder, append=True).remove(ids=[7], purge=True)
    store = Store.open(folder)
    assert store.vectors(np.arange(600, 603)) == pytest.approx(toys.vectors(encoder, added), abs=3e-3)
    assert store.shards[0].vectors.any(axis=1).tolist() == [row != 7 for row in range(250)]
    assert store.mean == pytest.approx(toys.vectors(encoder, [*TEXTS[:7], *TEXTS[8:], *added]).mean(axis=0), abs=1e-3)


def test_reindex_adds_them_keeps_them_and_drops_them(command, folder, bank_of, tmp_path):
    bank_of(TEXTS, shard_rows=250)
    plain = tmp_path / "bank-1"
    changed = shutil.copytree(plain, tmp_path / "changed")
    assert "vectors on disk" in command("reindex", changed, "--keep-vectors").output
    assert toys.contents(changed / "shards") == toys.contents(folder / "shards")
    assert Bank.reindex(changed, code_bytes=32).info().format_version == 4
    assert "vectors on disk" not in command("reindex", changed, "--no-keep-vectors").output
    assert toys.contents(changed / "shards") == toys.contents(plain / "shards")
    assert Bank.open(changed).info().format_version == 1


def test_reindex_mends_a_damaged_file_of_them(folder):
    before = toys.contents(folder / "shards")
    next((folder / "shards").glob("*.npy")).write_bytes(b"cut short")
    assert len(Bank.verify(folder)) > 0
    Bank.reindex(folder, keep_vectors=True)
    assert toys.contents(folder / "shards") == before
