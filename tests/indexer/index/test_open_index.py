"""A file that is searched where it lies answers as the index that FAISS reads from it does."""

from unittest.mock import Mock

import faiss
import numpy as np
import pytest

from sentsift import BankError
from sentsift.indexer.bank_files import write_shard_file
from sentsift.indexer.index import flat, open_index
from sentsift.indexer.index.list_scan import search_lists
from sentsift.indexer.index.rotation import read_inner_index
from sentsift.indexer.storage.store import Store


@pytest.fixture(params=["flat", "inverted"])
def store(request, bank_path, inverted_path, monkeypatch):
    monkeypatch.setattr(flat, "STRETCH_ROWS", 2048)  # so that a shard has several, and a shorter last one
    return Store.open(bank_path if request.param == "flat" else inverted_path)


def scores_by_faiss(store, shard, query, lists):
    """Every row's score, or minus infinity if it is in none of the lists."""
    whole = read_inner_index(store.folder / shard.entry.index.name)
    if store.info().lists:
        probes = np.arange(whole.nlist) if lists is None else lists
        scores, rows = search_lists(whole, query[None], shard.rows, probes[None])
    else:
        scores, rows = whole.search(query[None], shard.rows)
    by_row = np.full(shard.rows, -np.inf, np.float32)
    by_row[rows[rows >= 0]] = scores[rows >= 0]
    return by_row


def random_scope(shard, share):
    """A mask of allowed rows, and its bitmap."""
    if share is None:
        return np.ones(shard.rows, bool), None
    mask = np.random.default_rng(0).random(shard.rows) < share
    return mask, np.packbits(mask, bitorder="little")


@pytest.mark.parametrize("is_windows", [False, True])
@pytest.mark.parametrize("allowed_share", [None, 0.3, 0])
def test_several_queries_get_their_best_rows_in_order(store, sentence_queries, monkeypatch, is_windows, allowed_share):
    if is_windows:
        monkeypatch.delattr(faiss, "OnDiskInvertedLists")
    shard = store.shards[1]
    rotated = store.coder.rotate(sentence_queries[:4])
    mask, allowed = random_scope(shard, allowed_share)
    probes = None
    if store.info().lists:
        probes = np.array([np.random.default_rng(seed).permutation(128)[:30] for seed in range(4)])
        probes[1, 5:] = probes[2] = -1

    for depth in 7, shard.rows:
        scores, rows = shard.index(store.index).search(rotated, depth, probes, allowed)
        for query in range(4):
            wanted = scores_by_faiss(store, shard, rotated[query], None if probes is None else probes[query])
            wanted[~mask] = -np.inf
            assert np.array_equal(scores[query], np.sort(wanted)[::-1][:depth])
            is_found = rows[query] >= 0
            assert np.array_equal(scores[query, is_found], wanted[rows[query, is_found]])


@pytest.mark.parametrize("allowed_share", [None, 0.3, 0])
def test_one_query_gets_its_best_rows_above_any_floor(store, sentence_queries, allowed_share):
    shard = store.shards[1]
    mask, allowed = random_scope(shard, allowed_share)
    random = np.random.default_rng(0)
    for query in store.coder.rotate(sentence_queries[::10]):
        lists = random.permutation(128)[:40] if store.info().lists else None
        wanted = scores_by_faiss(store, shard, query, lists)
        given = np.sort(wanted[wanted > -np.inf])
        wanted[~mask] = -np.inf
        for floor in -np.inf, given[0], given[-1], *random.choice(given, 5):
            for depth in 3, 100, shard.rows:
                scores, rows = shard.index(store.index).search_one(query, depth, floor, lists, allowed)
                above = scores > floor
                assert np.array_equal(scores[above], wanted[rows[above]])
                assert len(set(rows[above])) == above.sum()
                assert np.array_equal(np.sort(scores[above])[-depth:], np.sort(wanted[wanted > floor])[-depth:])
                assert floor == -np.inf or np.all(scores >= floor)


def test_only_the_lists_that_are_asked_for_are_read_and_only_once(
    inverted_path, bank_path, sentence_queries, monkeypatch
):
    store, flat_store = Store.open(inverted_path), Store.open(bank_path)
    shard = store.shards[1]
    list_numbers = shard.open_index(store.index).packed().list_numbers
    lists = np.unique(list_numbers)[::3]
    rows = np.flatnonzero(np.isin(list_numbers, lists))[::2]
    wanted_codes = flat_store.shards[1].index(flat_store.index).codes(rows, None)

    monkeypatch.setattr(open_index, "request_pages", reading := Mock())
    index = shard.index(store.index)
    rotated = store.coder.rotate(sentence_queries[:2])
    index.search(rotated, 10, np.array([lists, lists]), None)
    index.search_one(rotated[0], 10, -np.inf, lists, None)
    assert np.array_equal(index.codes(rows, lists), wanted_codes)
    assert reading.call_count == len(lists)
    index.load()
    assert reading.call_count == len(np.unique(list_numbers))


def test_a_file_whose_codes_lie_otherwise_is_refused(store, tmp_path):
    """FAISS reads a file that has more bytes at its end, and would be pointed to the wrong ones."""
    shard = store.shards[1]
    longer = (store.folder / shard.entry.index.name).read_bytes() + bytes(64)
    kind = type(store.index)(tmp_path, store.index.spec)
    with pytest.raises(BankError, match=r"unknown layout\. Run reindex"):
        kind.open(write_shard_file(tmp_path, 0, "faiss", memoryview(longer)), shard.rows)
