"""Fetching an export's rows again from its manifest."""

import json
import shutil

import pytest
from toys import examples, sentences

from sentsift import Bank, BankError, InputError, Selection

TASK = examples("cook", "sail")


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "csv", "txt"])
def test_replay_writes_the_same_file_after_an_append_and_a_move(tmp_path, encoder, suffix):
    bank = Bank.from_texts(sentences("cook", 300), tmp_path / "project/bank", encoder=encoder)
    bank.select(TASK, 50, with_examples=True).write(tmp_path / f"project/out.{suffix}")
    more = [{"text": text, "url": "x"} for text in sentences("sail", 300)]
    Bank.from_texts(more, tmp_path / "project/bank", append=True, keep_field="url")
    moved = shutil.move(tmp_path / "project", tmp_path / "moved")
    Selection.replay(moved / f"out.{suffix}.manifest.json").write(tmp_path / f"again.{suffix}")
    assert (tmp_path / f"again.{suffix}").read_bytes() == (moved / f"out.{suffix}").read_bytes()


def test_replay_knows_its_bank(tmp_path, bank_of):
    selection = bank_of(sentences("cook", 100)).select(TASK, 20)
    manifest = selection.write(tmp_path / "out.csv")
    (tmp_path / "bank-0").rename(tmp_path / "moved")
    with pytest.raises(BankError, match="no longer at .*--bank"):
        Selection.replay(manifest)
    assert Selection.replay(tmp_path / "out.csv", tmp_path / "moved").table == selection.table
    for rows in 3, 100:
        other = bank_of(sentences("sail", rows))
        with pytest.raises(BankError, match="is not the bank"):
            other.replay(manifest, skip_removed=True)


@pytest.mark.parametrize(
    ("change", "message"), [({"version": 5}, "newer"), ({"ids": [1]}, "damaged"), ({"format": "x"}, "not a selection")]
)
def test_a_manifest_that_cannot_be_used(tmp_path, bank, change, message):
    manifest = bank.select(TASK, 5).write(tmp_path / "out.txt")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Selection.replay(manifest)
