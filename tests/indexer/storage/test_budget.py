"""A bank that is larger than memory, some of whose shards are read for each scan."""

import shutil
import weakref

import pytest
import toys

from sentsift import Bank, BankError, InputError
from sentsift.indexer.index.flat import FlatIndex
from sentsift.indexer.storage import budget
from sentsift.indexer.storage.store import Store
from sentsift.options import size_in_bytes

EXAMPLES = toys.examples("cook", "sail")


@pytest.mark.parametrize(("room", "held"), [(0, 0), (4.5, 2), (5, 5)])
def test_a_budget_bounds_the_codes_in_memory_and_changes_no_row(bank, bank_path, monkeypatch, room, held):
    """`room` is how many of the five shards' codes would fit, and `held` how many then stay in memory."""
    alive = weakref.WeakValueDictionary()
    counts = []
    open_index = FlatIndex.open

    def counted(kind, file, rows):
        index = open_index(kind, file, rows)
        alive[len(counts)] = index._content.base  # the mapping
        counts.append(len(alive))
        return index

    requests = [{"size": 2000}, {"size": 4000, "mode": "all-average"}, {"neighbours": 30, "source": "cook"}]
    expected = [bank.select(EXAMPLES, **options).table for options in requests]
    monkeypatch.setattr(FlatIndex, "open", counted)
    monkeypatch.setattr(budget, "cores", lambda: 1)
    codes = int(room * Store.open(bank_path).shards[0].entry.index.bytes)
    bounded = Bank.open(bank_path, memory=budget.WORKING_BYTES + 5 * budget.OPEN_TEXT_BYTES + codes)
    assert [bounded.select(EXAMPLES, **options).table for options in requests] == expected
    assert len(alive) == held
    assert max(counts) <= max(room, 2)


def test_a_streamed_shard_is_checked_each_time_that_it_is_read(bank_path, tmp_path):
    folder = shutil.copytree(bank_path, tmp_path / "bank")
    bank = Bank.open(folder, memory="600MB")
    bank.select(EXAMPLES, 10)
    path = min(folder.glob("shards/*.faiss"))
    content = path.read_bytes()
    path.write_bytes(content[:-5000] + bytes(100) + content[-4900:])
    with pytest.raises(BankError, match=f"{path.name} does not match its checksum"):
        bank.select(EXAMPLES, 10)


def test_the_shell_and_the_service_take_a_budget(command, bank, bank_path, tmp_path):
    train = toys.write_jsonl(tmp_path / "train.jsonl", EXAMPLES)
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
