"""An append finds its repeats through the shards' hash files."""

import shutil

import numpy as np
import pytest
import toys
import xxhash
from toys import everything, sentences

from sentsift import Bank
from sentsift.indexer.build import earlier_rows, plan
from sentsift.indexer.storage.manifest import Manifest

COOK = sentences("cook", 300)
SAIL = sentences("sail", 20)


@pytest.fixture
def folder(tmp_path, bank_of):
    """A bank of `COOK` in three shards."""
    bank_of(COOK, shard_rows=100)
    return tmp_path / "bank-0"


def append(folder, texts):
    return Bank.from_texts(texts, folder, name="more", append=True)


def upper_half(text):
    return xxhash.xxh3_64_intdigest(text.encode()) >> 32


def stored_hashes(folder):
    return [np.fromfile(folder / shard.hashes.name, "<u4").tolist() for shard in Manifest.read(folder).shards]


def test_only_a_shard_that_holds_a_repeat_is_read(folder):
    shards = Manifest.read(folder).shards
    for file in shards[0].text, shards[2].text, *(shard.index for shard in shards):
        (folder / file.name).write_bytes(bytes(file.bytes))  # reading it would raise
    summary = append(folder, [*SAIL, COOK[150].replace(" ", " \t")]).build_summary
    assert (summary.kept, summary.dropped) == (20, {"repeat": 1})


def test_a_text_that_shares_only_the_stored_half_of_a_hash_is_kept(folder):
    texts = np.char.add("the film ", np.arange(300_000).astype(str))
    halves = np.array(list(map(upper_half, texts.tolist())))
    distinct, counts = np.unique(halves, return_counts=True)
    first, second = texts[halves == distinct[counts == 2][0]].tolist()
    append(folder, [first])
    assert [row["text"] for row in everything(append(folder, [second, first]))] == [*COOK, first, second]


def test_the_files_hold_the_hashes_of_the_kept_rows_and_a_purge_erases_them(folder):
    bank = append(folder, [SAIL[0], COOK[5], SAIL[1], SAIL[0], SAIL[2]])
    assert stored_hashes(folder)[1] == list(map(upper_half, COOK[100:200]))
    assert stored_hashes(folder)[3] == list(map(upper_half, SAIL[:3]))
    bank.remove(ids=[301], purge=True)
    Bank.reindex(folder, code_bytes=bank.info().code_bytes // 2)
    assert stored_hashes(folder)[3] == list(map(upper_half, [SAIL[0], "", SAIL[2]]))
    assert len(list(folder.glob("shards/*.hashes"))) == 4


def test_a_damaged_hash_file_is_made_again(folder):
    before = stored_hashes(folder)
    (folder / Manifest.read(folder).shards[1].hashes.name).write_bytes(bytes(400))
    assert append(folder, [COOK[150], SAIL[0]]).build_summary.dropped == {"repeat": 1}
    assert stored_hashes(folder)[:3] == before


def test_an_append_too_large_to_hold_its_hashes_finds_the_same_repeats(folder, monkeypatch):
    monkeypatch.setattr(earlier_rows, "MAX_HELD_HASHES", 10)
    assert [row["text"] for row in everything(append(folder, COOK[::7] + SAIL))] == COOK + SAIL


def test_an_old_bank_gets_hash_files_with_its_first_append(tmp_path):
    folder = shutil.copytree(toys.ROOT / "tests/samples/v3/bank", tmp_path / "bank")
    old_texts = [row["text"] for row in everything(Bank.open(folder))]
    old_files = toys.contents(folder / "shards")
    assert append(folder, [old_texts[9], "Ten films."]).build_summary.dropped == {"repeat": 1}
    assert stored_hashes(folder) == [list(map(upper_half, old_texts)), [upper_half("Ten films.")]]
    assert old_files.items() <= toys.contents(folder / "shards").items()
    assert Bank.verify(folder) == []


@pytest.mark.usefixtures("quick_tuning")
def test_small_appends_tune_an_inverted_index_only_as_they_add_up(tmp_path, bank_of, monkeypatch):
    bank_of(COOK, index="ivf")
    tuned_at = []

    def note_rows(bank, manifest, scheduler):
        tuned_at.append(manifest.next_id)
        return manifest

    monkeypatch.setattr(plan, "with_tuned_index", note_rows)
    for text in SAIL:
        append(tmp_path / "bank-0", [text])
    assert tuned_at == [301, 316]  # one row more than these passes a power of 1.05: 301.4 and 316.4
