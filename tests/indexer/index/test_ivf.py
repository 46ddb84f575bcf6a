"""The inverted index."""

import shutil

import numpy as np
import pytest
import toys

from sentsift import Bank, BankError
from sentsift.indexer.index import open_index
from sentsift.indexer.search import widening
from sentsift.indexer.storage.store import Store
from sentsift.selection.retrieval import staging

EXAMPLES = toys.examples("cook", "sail")


@pytest.fixture
def folder(inverted_path, tmp_path):
    return shutil.copytree(inverted_path, tmp_path / "bank")


def test_sentence_queries_read_some_lists_and_reach_the_recall_that_info_shows(
    inverted_path, sentence_recall, command, monkeypatch
):
    lists_read = []
    search_lists = open_index.search_lists

    def counting_search(index, rotated, depth, probes, selector):
        lists_read.extend(np.count_nonzero(probes >= 0, axis=1))
        return search_lists(index, rotated, depth, probes, selector)

    monkeypatch.setattr(open_index, "search_lists", counting_search)
    store = Store.open(inverted_path)
    tuned = store.info().tuning[0]
    assert sentence_recall(store, tuned.neighbours) == pytest.approx(tuned.recall, abs=0.02)
    assert tuned.recall >= 0.95
    assert np.mean(lists_read) == pytest.approx(tuned.probes, rel=0.2)
    assert tuned.probes < store.info().lists / 2
    assert f"{tuned.recall:.3f} of 50 neighbours in {tuned.probes} lists" in command("info", inverted_path).output


@pytest.mark.parametrize(
    "options",
    [{"size": 3000, "mode": "label-average"}, {"size": 99, "mode": "all-average"}, {"neighbours": 9, "source": "farm"}],
)
def test_averages_and_narrow_scopes_get_the_rows_of_a_flat_bank(bank, inverted_path, options):
    assert Bank.open(inverted_path).select(EXAMPLES, **options).table == bank.select(EXAMPLES, **options).table


def test_a_sentence_goes_beyond_its_lists_when_it_must(inverted_path):
    selection = Bank.open(inverted_path).select(EXAMPLES[:1], 20_000, mode="per-sentence")
    assert len(set(toys.ids(selection))) == 20_000


def test_shards_threads_and_memory_do_not_change_a_result(inverted_path, bank_of, corpus, monkeypatch):
    def tables(bank):
        return [bank.select(EXAMPLES, 900, mode=mode).table for mode in ("per-sentence", "label-average", "blend")]

    monkeypatch.setattr(widening, "FIRST_LISTS", 12)
    monkeypatch.setattr(staging, "FEWEST_CANDIDATES", 1000)
    one = bank_of(corpus, index="ivf")
    many = Bank.open(inverted_path, memory="600MB")
    assert one.info().tuning == many.info().tuning
    wanted = tables(one)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert tables(many) == wanted


def test_it_grows_from_one_row_and_forgets_what_is_removed(bank_of, tmp_path):
    assert toys.texts(bank_of(["The film."], index="ivf").select(["a film"], neighbours=1)) == ["The film."]
    texts = toys.sentences("cook", 300)
    bank = Bank.from_texts(texts, tmp_path / "bank-0", name="more", append=True)
    assert bank.info().index == "ivf"
    for purge in False, True:
        bank.remove(ids=[8], purge=purge)
        assert 8 not in toys.ids(bank.select([texts[7]], neighbours=5, exclude_examples=False))
    assert len(toys.everything(bank)) == 300


def test_rows_that_the_encoder_cannot_read_do_not_stall_the_tuning(bank_of):
    bank = bank_of([*toys.sentences("cook", 200), "zzz qqq"], index="ivf")
    assert bank.info().tuning[0].recall >= 0.95
    assert len(toys.everything(bank)) == 201


@pytest.mark.usefixtures("quick_tuning")
def test_damaged_lists_are_named_and_made_again(inverted_path, folder, corpus, encoder):
    min(folder.glob("shards/*.faiss")).unlink()
    assert len(Bank.build(corpus, folder, encoder=encoder, shard_rows=5000).build_summary.mended) == 1

    lists_file = next(folder.glob("shards/lists-*"))
    lists_file.write_bytes(b"")
    assert [lists_file.name in problem for problem in Bank.verify(folder)] == [True]
    with pytest.raises(BankError, match="sentsift reindex BANK --index ivf"):
        Bank.open(folder).select(EXAMPLES, neighbours=5)

    min(folder.glob("shards/*.arrow")).unlink()
    with pytest.raises(BankError, match="sentsift reindex BANK --index ivf"):
        Bank.build(corpus, folder, encoder=encoder, shard_rows=5000)
    Bank.reindex(folder, index="ivf")
    assert toys.contents(folder / "shards") == toys.contents(inverted_path / "shards")


def test_the_tuning_and_new_lists_go_by_the_rows_that_are_left(folder, sentence_recall):
    bank = Bank.open(folder)
    before = bank.info()
    bank.remove(ids=[row for row in range(len(bank)) if row % 16], purge=True)
    assert bank.info().tuning[0].probes > before.tuning[0].probes
    assert sentence_recall(Store.open(folder), 50) == pytest.approx(bank.info().tuning[0].recall, abs=0.02)
    assert Bank.reindex(folder, index="ivf").info().lists == before.lists // 4
    centroids = np.load(next(folder.glob("shards/lists-*")))
    assert np.linalg.norm(centroids, axis=1).min() > 0.3
