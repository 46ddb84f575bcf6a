"""A large file is read whole only once. Here every file counts as large."""

import os
import shutil
from unittest.mock import Mock

import faiss
import numpy as np
import pytest
import toys

from sentsift import Bank, BankError
from sentsift.indexer import bank_files, receipts
from sentsift.indexer.index import faiss_runtime, ivf, list_file, list_reader
from sentsift.indexer.search import widening
from sentsift.indexer.storage.store import Store
from sentsift.selection.retrieval import staging

EXAMPLES = toys.examples("cook")


@pytest.fixture
def folder(inverted_path, tmp_path, monkeypatch, empty_cache):
    """A bank that one command has searched."""
    monkeypatch.setattr(receipts, "SMALLEST_FILE_BYTES", 0)
    monkeypatch.setattr(widening, "FIRST_LISTS", 12)
    monkeypatch.setattr(staging, "FEWEST_CANDIDATES", 1000)
    folder = shutil.copytree(inverted_path, tmp_path / "bank")
    Bank.open(folder).select(EXAMPLES, 200)
    monkeypatch.setattr(receipts, "_in_this_process", {})
    return folder


def damage(path):
    """Change a byte, and leave the size and the time of the last change as they were."""
    before = path.stat()
    content = bytearray(path.read_bytes())
    content[-5000] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("memory", [None, "600MB"])
def test_a_later_command_reads_no_file_whole_and_gets_the_same_rows(folder, inverted_path, monkeypatch, memory):
    requests = [{"size": 200}, {"neighbours": 5}, {"size": 15_000, "mode": "all-average"}]
    first = Bank.open(inverted_path)
    wanted = [first.select(EXAMPLES, **options).table for options in requests]
    monkeypatch.setattr(bank_files, "checksum", checking := Mock(wraps=bank_files.checksum))
    monkeypatch.delattr(ivf, "read_inner_index")
    later = Bank.open(folder, memory=memory)
    assert [later.select(EXAMPLES, **options).table for options in requests] == wanted
    assert [call.args[0].suffix for call in checking.call_args_list] == [".npy"]  # the centroids


@pytest.mark.parametrize("copies_for_a_load", [0, 10_000], ids=["loaded", "copied"])
@pytest.mark.parametrize("has_selectors", [True, False])
@pytest.mark.parametrize("allowed_share", [None, 0.3, 0])
def test_some_lists_of_a_file_answer_as_those_of_the_index_that_faiss_reads(
    folder, sentence_queries, monkeypatch, copies_for_a_load, has_selectors, allowed_share
):
    monkeypatch.setattr(list_reader, "COPIES_FOR_A_LOAD", copies_for_a_load)
    monkeypatch.setattr(faiss_runtime, "fast_scan_takes_selectors", lambda: has_selectors)
    store = Store.open(folder)
    shard = store.shards[1]
    random = np.random.default_rng(0)
    rotated = store.coder.rotate(sentence_queries[:4])
    probes = np.array([random.permutation(128)[:30] for _ in rotated])
    probes[1, 5:] = probes[2] = -1
    allowed = None
    if allowed_share is not None:
        allowed = np.packbits(random.random(shard.rows) < allowed_share, bitorder="little")

    def pairs(scores, rows):
        return {(query, rows[query, rank]): scores[query, rank] for query, rank in np.argwhere(rows >= 0)}

    wanted = store.index.search(shard.read_index(), rotated, shard.rows, probes, allowed)
    found = shard.index(store.index).search(rotated, shard.rows, probes, allowed)
    assert pairs(*found) == pairs(*wanted)
    assert np.array_equal(found[0], wanted[0])
    assert (shard.index(store.index)._inverted is None) == (copies_for_a_load > 0 and has_selectors)
    best_scores, _ = shard.index(store.index).search(rotated, 7, probes, allowed)
    assert np.array_equal(best_scores, wanted[0][:, :7])


@pytest.mark.skipif(not faiss_runtime.fast_scan_takes_selectors(), reason="This FAISS loads every list at once.")
def test_lists_that_are_wanted_again_and_again_are_read_no_more(folder, sentence_queries, monkeypatch):
    monkeypatch.setattr(list_file, "request_pages", reading := Mock())
    store = Store.open(folder)
    index = store.shards[1].index(store.index)
    rotated = store.coder.rotate(sentence_queries[:1])
    did_read = []
    for _ in range(6):
        reading.reset_mock()
        index.search(rotated, 10, np.arange(60)[None], None)
        did_read.append(reading.called)
    assert did_read == [True, True, True, True, False, False]


def test_only_the_lists_that_are_asked_for_are_read_and_all_make_up_the_file(
    folder, bank_path, sentence_queries, monkeypatch
):
    monkeypatch.setattr(list_file, "request_pages", reading := Mock())
    store, flat = Store.open(folder), Store.open(bank_path)
    shard = store.shards[1]
    whole = shard.read_index()
    lists = np.array([number for number in range(whole.nlist) if whole.invlists.list_size(number)])[::3]
    index = shard.index(store.index)
    index.search(store.coder.rotate(sentence_queries[:1]), 10, lists[None], None)
    assert reading.call_count == len(lists)

    rows = np.flatnonzero(np.isin(store.index.packed_codes(whole).list_numbers, lists))[::2]
    assert np.array_equal(index.codes(rows, lists), flat.shards[1].index(flat.index).codes(rows, None))
    index.load()
    assert np.array_equal(faiss.serialize_index(index._inverted), faiss.serialize_index(whole))


@pytest.mark.parametrize("suffix", ["faiss", "arrow"])
def test_a_file_that_was_written_to_is_checked_again(folder, suffix):
    path = min(folder.glob(f"shards/*.{suffix}"))
    damage(path)
    with pytest.raises(BankError, match=f"{path.name} does not match its checksum"):
        Bank.open(folder).select(EXAMPLES, 200)


def test_neither_verify_nor_a_purge_takes_a_receipt(folder):
    file = Store.open(folder).shards[0].entry.text
    damage(folder / file.name)
    receipts.Receipt(folder / file.name, file.checksum, "passed").keep()  # as after a disk's silent decay
    with pytest.raises(BankError, match="does not match its checksum"):
        Bank.open(folder).remove(ids=[3], purge=True)
    assert [file.name in problem for problem in Bank.verify(folder)] == [True]


def test_a_bank_that_was_searched_answers_after_its_files_are_deleted(folder, inverted_path):
    bank = Bank.open(folder)
    bank.select(EXAMPLES, 200)
    shutil.rmtree(folder / "shards")
    other_topic = toys.examples("farm")
    assert bank.select(other_topic, 200).table == Bank.open(inverted_path).select(other_topic, 200).table


def test_damaged_receipts_change_nothing(folder, empty_cache):
    wanted = Bank.open(folder).select(EXAMPLES, 200).table
    for receipt in (empty_cache / "receipts").iterdir():
        receipt.write_bytes(receipt.read_bytes()[:-8])
    assert Bank.open(folder).select(EXAMPLES, 200).table == wanted


@pytest.mark.parametrize("error", [PermissionError, RuntimeError])
def test_with_no_cache_a_process_still_reads_a_file_whole_only_once(folder, monkeypatch, error):
    monkeypatch.setattr(receipts, "cache_folder", Mock(side_effect=error))
    monkeypatch.setattr(ivf, "read_inner_index", reading := Mock(wraps=ivf.read_inner_index))
    assert len(Bank.open(folder, memory="600MB").select(EXAMPLES, 200)) == 200
    assert reading.call_count == 5
