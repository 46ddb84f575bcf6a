"""A bank that is larger than memory: streamed shards, and halved codes."""

import shutil
import weakref

import pytest
import toys

from sentsift import Bank, BankError, InputError
from sentsift.indexer.search import placement
from sentsift.indexer.storage.shard import Shard
from sentsift.options import size_in_bytes

EXAMPLES = toys.examples("cook", "sail")


@pytest.mark.parametrize(("room", "held"), [(0, 0), (4.5, 2), (5, 5)])
def test_a_budget_bounds_the_codes_in_memory_and_changes_no_row(bank, bank_path, monkeypatch, room, held):
    alive, counts, read = weakref.WeakSet(), [], Shard.read_index

    def counted(shard):
        alive.add(index := read(shard))
        counts.append(len(alive))
        return index

    requests = [{"size": 2000}, {"size": 4000, "mode": "all-average"}, {"neighbours": 30, "source": "cook"}]
    expected = [bank.select(EXAMPLES, **options).table for options in requests]
    monkeypatch.setattr(Shard, "read_index", counted)
    monkeypatch.setattr(placement, "cores", lambda: 1)
    codes = int(room * bank._store.shards[0].entry.index.bytes)
    bounded = Bank.open(bank_path, memory=placement.WORKING_BYTES + 5 * placement.DICTIONARY_BYTES + codes)
    assert [bounded.select(EXAMPLES, **options).table for options in requests] == expected
    assert len(alive) == held
    assert max(counts) <= max(room, 2)


def test_a_streamed_shard_is_checked_each_time_that_it_is_read(bank_path, tmp_path):
    bank = Bank.open(folder := shutil.copytree(bank_path, tmp_path / "bank"), memory="600MB")
    bank.select(EXAMPLES, 10)
    content = (path := min(folder.glob("shards/*.faiss"))).read_bytes()
    path.write_bytes(content[:-5000] + bytes(100) + content[-4900:])
    with pytest.raises(BankError, match=f"{path.name} does not match its checksum"):
        bank.select(EXAMPLES, 10)


def test_the_shell_and_the_service_take_a_budget(command, bank, bank_path, tmp_path):
    toys.write_jsonl(train := tmp_path / "train.jsonl", EXAMPLES)
    select = ["select", bank_path, train, "--size", 50, "--out", tmp_path / "rows.txt", "--memory"]
    assert "sentsift itself may need 500 MB" in command(*select, "100MB").output
    assert (tmp_path / "rows.txt").read_text().splitlines() == toys.texts(bank.select(EXAMPLES, 50))
    with toys.serving(bank_path, "--memory", "0.5 GB") as server:
        rows = server.http.post("/v1/select", json={"examples": EXAMPLES, "size": 50}).json()["rows"]
        assert "to sentsift serve instead" in command("select", server.url, *select[2:], "2GB", expect=2).output
    assert [row["id"] for row in rows] == toys.ids(bank.select(EXAMPLES, 50))


def test_sizes_are_read_as_people_write_them():
    assert list(map(size_in_bytes, ["2GB", "1.5 gb", "512MiB", 7000])) == [2e9, 1.5e9, 1 << 29, 7000]
    for size in "", "two", "-1GB", "2XB", "nanGB":
        with pytest.raises(InputError, match="2GB"):
            size_in_bytes(size)


def test_halved_codes_take_half_the_room_and_find_the_same_rows(bank, bank_of, corpus):
    halved = bank_of(corpus, code_bytes=16, shard_rows=5000)
    assert (halved.info().code_bytes, halved.info().format_version) == (16, 3)
    assert halved.info().index_bytes < 0.55 * bank.info().index_bytes
    for options in {"size": 1000, "mode": "label-average"}, {"neighbours": 20}:
        exact = toys.ids(bank.select(EXAMPLES, exact=True, **options))
        assert len(set(toys.ids(halved.select(EXAMPLES, **options))) & set(exact)) >= 0.97 * len(exact)


def test_a_code_size_that_does_not_suit_the_encoder_is_refused(bank_of, tmp_path):
    with pytest.raises(InputError, match="codes of 32 bytes, or 16 if halved"):
        bank_of(["the film"], code_bytes=20)
    assert not (tmp_path / "bank-0").exists()
