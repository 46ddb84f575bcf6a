"""`sentsift verify` gives the remedy for the damage that it found. build/test_repair.py tests the mending."""

import shutil

import pytest

FILES = {"shard": "shards/*.faiss", "lists": "shards/lists-*.npy", "encoder": "encoder/config.json"}
REMEDIES = {
    "shard": "To mend a shard, run the index command that built it again.",
    "lists": "To mend the lists, run reindex with --index ivf.",
    "encoder": "To mend the encoder, restore its folder from a copy.",
}


@pytest.mark.parametrize("damaged", [["shard"], ["lists"], ["encoder"], ["shard", "lists"]])
def test_each_kind_of_damage_brings_its_own_remedy_once(command, inverted_path, tmp_path, damaged):
    folder = shutil.copytree(inverted_path, tmp_path / "word-lists-2024")  # a name that looks like the lists' file
    for part in damaged:
        for path in folder.glob(FILES[part]):
            path.write_bytes(b"{}")
    output = command("verify", folder, expect=2).output
    for part, remedy in REMEDIES.items():
        assert output.count(remedy) == damaged.count(part)
