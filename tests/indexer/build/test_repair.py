"""Damage is named, and the command that built a shard mends it."""

import os
from types import SimpleNamespace

import pytest
import toys
from toys import everything, sentences, write_lines

from sentsift import Bank, BankError


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[900] ^= 1
    path.write_bytes(content)


# By the words with which each is reported.
DAMAGE = {
    "is missing": lambda path: path.unlink(),
    "bytes, not": lambda path: os.truncate(path, 500),
    "checksum": flip_a_bit,
}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "bank"


@pytest.fixture
def commands(tmp_path, folder, encoder):
    """A build of three shards, and an append that repeats some of its rows."""
    first = write_lines(tmp_path / "first.txt", sentences("cook", 300))
    second = write_lines(tmp_path / "second.txt", sentences("cook", 50) + sentences("sail", 100))
    commands = SimpleNamespace(
        build=lambda: Bank.build(first, folder, encoder=encoder, shard_rows=100),
        append=lambda: Bank.build(second, folder, append=True),
    )
    commands.build()
    commands.append()
    return commands


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("suffix", ["arrow", "faiss"])
def test_a_damaged_shard_is_named_and_mended_alone(folder, commands, suffix, how):
    before = toys.contents(folder / "shards")
    victim = next(folder.glob(f"shards/000000000100-*.{suffix}"))
    others = {path: path.stat().st_mtime_ns for path in folder.glob("shards/*") if path != victim}
    assert Bank.verify(folder) == []
    DAMAGE[how](victim)
    assert [victim.name in problem and how in problem for problem in Bank.verify(folder)] == [True]
    with pytest.raises(BankError, match=victim.name):
        everything(Bank.open(folder))
    assert commands.build().build_summary.mended == [f"shards/{victim.name}"]
    assert toys.contents(folder / "shards") == before
    assert {path: path.stat().st_mtime_ns for path in others} == others


@pytest.mark.parametrize("with_text", [False, True])
def test_a_lost_hash_file_stops_no_search_and_is_mended(folder, commands, with_text):
    Bank.open(folder).remove(ids=[150], purge=True)
    before = toys.contents(folder / "shards")
    victim = next(folder.glob("shards/000000000100-*.hashes"))
    victim.unlink()
    assert Bank.verify(folder) == [f"{victim} is missing"]
    assert len(everything(Bank.open(folder))) == 399
    if with_text:
        next(folder.glob("shards/000000000100-*.arrow")).unlink()
    assert f"shards/{victim.name}" in commands.build().build_summary.mended
    assert toys.contents(folder / "shards") == before


def test_an_appended_shard_is_mended_by_its_own_command_and_stays_purged(folder, commands):
    Bank.open(folder).remove(ids=[310], purge=True)
    Bank.open(folder).remove(ids=[5])
    before = toys.contents(folder / "shards")
    next(folder.glob("shards/000000000300-*.arrow")).unlink()
    with pytest.raises(BankError, match="Another index command added those rows"):
        commands.build()
    commands.append()
    assert toys.contents(folder / "shards") == before


def test_changed_inputs_never_mend_a_bank(tmp_path, folder, commands):
    next(folder.glob("shards/000000000100-*.arrow")).unlink()
    write_lines(tmp_path / "first.txt", sentences("farm", 300))
    with pytest.raises(BankError, match="no longer give the same rows"):
        commands.build()


@pytest.mark.parametrize("change", [lambda text: text[:-9], lambda text: text.replace('"rows": 100', '"rows": 101')])
def test_a_damaged_manifest_is_named(folder, commands, change):
    (folder / "manifest.json").write_text(change((folder / "manifest.json").read_text()))
    with pytest.raises(BankError, match="manifest.json is damaged"):
        Bank.open(folder)
