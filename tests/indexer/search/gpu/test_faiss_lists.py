"""An inverted index on a GPU. Each test with a `device` runs on the CPU device, and on a GPU where there is one."""

import shutil

import pytest

from sentsift import Bank, SentsiftWarning
from sentsift.indexer.index import faiss_runtime
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.gpu import faiss_lists
from sentsift.indexer.storage.store import Store


@pytest.mark.parametrize("code_bytes", [32, 16])
@pytest.mark.usefixtures("quick_tuning")
def test_pytorch_searches_it_without_faiss_gpu(
    device, inverted_path, sentence_recall, tmp_path, code_bytes, monkeypatch
):
    monkeypatch.setattr(faiss_runtime, "has_gpu_indexes", lambda: False)
    folder = shutil.copytree(inverted_path, tmp_path / "bank")
    bank = Bank.open(folder)
    if bank.info().code_bytes != code_bytes:
        bank = Bank.reindex(folder, code_bytes=code_bytes)
    bank.remove(ids=range(0, 24_000, 7))
    assert sentence_recall(Store.open(folder, Placement((device,))), 50) >= 0.97


def test_faiss_gpu_finds_the_same_and_leaves_deep_queries_to_pytorch(
    device, inverted_path, sentence_recall, monkeypatch
):
    """On the CPU device, the index that a GPU would be given is searched where it was put together."""
    if device == "cuda" and not faiss_runtime.has_gpu_indexes():
        pytest.skip("faiss-gpu is not installed")
    monkeypatch.setattr(faiss_runtime, "has_gpu_indexes", lambda: True)
    store = Store.open(inverted_path, Placement((device, device)))
    assert sentence_recall(store, 50) == pytest.approx(sentence_recall(Store.open(inverted_path), 50), abs=0.01)
    assert [index.ntotal for index in faiss_lists._indexes_by_store[store]] == [14_000, 10_000]
    assert sentence_recall(store, 3000, queries=3) >= 0.99


def test_a_faiss_that_cannot_use_the_card_leaves_it_to_pytorch(inverted_path, sentence_recall, monkeypatch):
    def refuse(*_):
        raise RuntimeError("no kernel image is available")

    monkeypatch.setattr(faiss_runtime, "has_gpu_indexes", lambda: True)
    monkeypatch.setattr(faiss_lists, "_move_to_device", refuse)
    with pytest.warns(SentsiftWarning, match="no kernel image.*so PyTorch searches it"):
        assert sentence_recall(Store.open(inverted_path, Placement(("cpu",))), 50) >= 0.97
