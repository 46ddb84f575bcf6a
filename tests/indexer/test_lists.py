"""The inverted index."""

import shutil

import numpy as np
import pytest
import toys

from sentsift import Bank, BankError, SentsiftWarning
from sentsift.indexer.index import quantizer as codes
from sentsift.indexer.search import cpu as scan
from sentsift.indexer.search.gpu import faiss_lists as gpu_lists
from sentsift.indexer.search.placement import Placement
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store

EXAMPLES = toys.examples("cook", "sail")


@pytest.fixture(scope="module")
def path(tmp_path_factory, corpus, encoder):
    folder = tmp_path_factory.mktemp("lists") / "bank"
    Bank.build(corpus, folder, encoder=encoder, shard_rows=5000, index="ivf")
    return folder


@pytest.fixture(scope="module")
def queries(encoder):
    return toys.vectors(encoder, (example["text"] for example in toys.examples(*toys.TOPICS, count=25)))


def recall(store, queries, count):
    counts = np.full(len(queries), count)
    found, true = (Search(store, Scope(store), queries, exact, sentences=True).best(counts) for exact in (False, True))
    return np.mean([np.isin(best.ids, hits.ids).mean() for hits, best in zip(found, true, strict=True)])


def test_sentence_queries_read_some_lists_and_reach_the_recall_that_info_shows(path, queries, command, monkeypatch):
    store, read, search = Store.open(path), [], scan.search_lists
    monkeypatch.setattr(scan, "search_lists", lambda *given: read.extend((given[3] >= 0).sum(axis=1)) or search(*given))
    tuned = store.info().tuning[0]
    assert recall(store, queries, tuned.neighbours) == pytest.approx(tuned.recall, abs=0.02)
    assert tuned.recall >= 0.95
    assert np.mean(read) == pytest.approx(tuned.probes, rel=0.2)
    assert tuned.probes < store.info().lists / 2
    assert f"{tuned.recall:.3f} of 50 neighbours in {tuned.probes} lists" in command("info", path).output


@pytest.mark.parametrize(
    "options",
    [{"size": 3000, "mode": "label-average"}, {"size": 99, "mode": "all-average"}, {"neighbours": 9, "source": "farm"}],
)
def test_averages_and_narrow_scopes_get_the_rows_of_a_flat_bank(bank, path, options):
    assert Bank.open(path).select(EXAMPLES, **options).table == bank.select(EXAMPLES, **options).table


def test_a_sentence_goes_beyond_its_lists_when_it_must(path):
    assert len(set(toys.ids(Bank.open(path).select(EXAMPLES[:1], 20_000, mode="per-sentence")))) == 20_000


def test_shards_do_not_change_a_result(path, bank_of, corpus):
    one, many = bank_of(corpus, index="ivf"), Bank.open(path, memory="600MB")
    assert one.info().tuning == many.info().tuning
    assert one.select(EXAMPLES, 900, mode="per-sentence").table == many.select(EXAMPLES, 900, mode="per-sentence").table


def test_it_grows_from_one_row_and_forgets_what_is_removed(bank_of, tmp_path):
    assert toys.texts(bank_of(["The film."], index="ivf").select(["a film"], neighbours=1)) == ["The film."]
    bank = Bank.from_texts(texts := toys.sentences("cook", 300), tmp_path / "bank-0", name="more", append=True)
    assert bank.info().index == "ivf"
    for purge in False, True:
        bank.remove(ids=[8], purge=purge)
        assert 8 not in toys.ids(bank.select([texts[7]], neighbours=5, exclude_examples=False))
    assert len(toys.everything(bank)) == 300


def test_damaged_lists_are_named_and_made_again(path, corpus, encoder, tmp_path):
    folder = shutil.copytree(path, tmp_path / "bank")
    min(folder.glob("shards/*.faiss")).unlink()
    assert len(Bank.build(corpus, folder, encoder=encoder, shard_rows=5000).build_summary.mended) == 1
    (lists := next(folder.glob("shards/lists-*"))).write_bytes(b"")
    assert [lists.name in problem for problem in Bank.verify(folder)] == [True]
    with pytest.raises(BankError, match="sentsift reindex BANK --index ivf"):
        Bank.open(folder).select(EXAMPLES, neighbours=5)
    min(folder.glob("shards/*.arrow")).unlink()
    with pytest.raises(BankError, match="sentsift reindex BANK --index ivf"):
        Bank.build(corpus, folder, encoder=encoder, shard_rows=5000)
    Bank.reindex(folder, index="ivf")
    assert toys.contents(folder / "shards") == toys.contents(path / "shards")


def test_the_tuning_and_new_lists_go_by_the_rows_that_are_left(path, queries, tmp_path):
    bank = Bank.open(folder := shutil.copytree(path, tmp_path / "bank"))
    before = bank.info()
    bank.remove(ids=[row for row in range(len(bank)) if row % 16], purge=True)
    assert bank.info().tuning[0].probes > before.tuning[0].probes
    assert recall(Store.open(folder), queries, 50) == pytest.approx(bank.info().tuning[0].recall, abs=0.02)
    assert Bank.reindex(folder, index="ivf").info().lists == before.lists // 4
    assert np.linalg.norm(np.load(next(folder.glob("shards/lists-*"))), axis=1).min() > 0.3


@pytest.mark.parametrize("code_bytes", [32, 16])
def test_pytorch_searches_it_without_faiss_gpu(device, path, queries, tmp_path, code_bytes, monkeypatch):
    monkeypatch.setattr(codes, "has_gpu_indexes", lambda: False)
    Bank.reindex(shutil.copytree(path, tmp_path / "bank"), code_bytes=code_bytes).remove(ids=range(0, 24_000, 7))
    assert recall(Store.open(tmp_path / "bank", Placement((device,))), queries, 50) >= 0.97


def test_the_index_for_faiss_gpu_finds_the_same_and_leaves_deep_queries_to_pytorch(device, path, queries, monkeypatch):
    """On the CPU device, the index is searched where it was put together."""
    if device == "cuda" and not codes.has_gpu_indexes():
        pytest.skip("faiss-gpu is not installed")
    monkeypatch.setattr(codes, "has_gpu_indexes", lambda: True)
    store = Store.open(path, Placement((device, device)))
    assert recall(store, queries, 50) == pytest.approx(recall(Store.open(path), queries, 50), abs=0.01)
    assert [index.ntotal for index in gpu_lists._known[store]] == [14_000, 10_000]
    assert recall(store, queries[:3], 3000) >= 0.99


def test_a_faiss_that_cannot_use_the_card_leaves_it_to_pytorch(path, queries, monkeypatch):
    def refuse(*_):
        raise RuntimeError("no kernel image is available")

    monkeypatch.setattr(codes, "has_gpu_indexes", lambda: True)
    monkeypatch.setattr(gpu_lists, "_moved", refuse)
    with pytest.warns(SentsiftWarning, match="no kernel image.*so PyTorch searches it"):
        assert recall(Store.open(path, Placement(("cpu",))), queries, 50) >= 0.97
