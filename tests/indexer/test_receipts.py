"""A large file is read whole only once. Here every file counts as large."""

import os
import shutil
from unittest.mock import Mock

import pytest
import toys

from sentsift import Bank, BankError
from sentsift.indexer import bank_files, receipts
from sentsift.indexer.index import list_file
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
    monkeypatch.delattr(list_file, "read_inner_index")
    later = Bank.open(folder, memory=memory)
    assert [later.select(EXAMPLES, **options).table for options in requests] == wanted
    assert [call.args[0].suffix for call in checking.call_args_list] == [".npy"]  # the centroids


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
    monkeypatch.setattr(list_file, "read_inner_index", reading := Mock(wraps=list_file.read_inner_index))
    assert len(Bank.open(folder, memory="600MB").select(EXAMPLES, 200)) == 200
    assert reading.call_count == 5
