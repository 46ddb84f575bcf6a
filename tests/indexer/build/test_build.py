import gzip
import json
import os
import random

import pandas as pd
import pytest
import toys
from toys import everything, sentences, write_jsonl, write_lines

from sentsift import Bank, BankError, EncoderError, InputError, SentsiftWarning
from sentsift.indexer.build import deduplicate, read_inputs, stage
from sentsift.indexer.storage.workspace import writing


@pytest.mark.parametrize("rows", [1, 15, 100, 255])
@pytest.mark.parametrize("mode", ["blend", "per-sentence", "label-average", "all-average", "random"])
def test_tiny_banks_build_and_answer(bank_of, rows, mode):
    texts = sentences("cook", rows)
    assert sorted(toys.texts(bank_of(texts).select(toys.examples("cook", "sail"), rows, mode=mode))) == sorted(texts)


def test_files_folders_and_patterns_count_in_order_and_once(tmp_path, encoder):
    (tmp_path / "d/inner").mkdir(parents=True)
    for name in "z.txt", "d/b.txt", "d/inner/c", "d/.hidden", "p1[x].txt":
        write_lines(tmp_path / name, [f"the {name}"])
    (tmp_path / "p2.txt.gz").write_bytes(gzip.compress(b"the packed\n"))
    (tmp_path / "d/photo.png").write_bytes(b"\x89PNG....")
    inputs = [tmp_path / "z.txt", tmp_path / "d", f"{tmp_path}/p*", tmp_path / "p1[x].txt"]
    with pytest.warns(SentsiftWarning, match="Skipped 1 file.*photo.png is not text"):
        bank = Bank.build(inputs, tmp_path / "d/bank", encoder=encoder)
    expected = ["z.txt", "d/b.txt", "d/inner/c", "p1[x].txt", "packed"]
    assert [row["text"] for row in everything(bank)] == [f"the {name}" for name in expected]
    assert Bank.build(inputs, tmp_path / "d/bank", encoder=encoder).info() == bank.info()


def test_a_file_name_that_is_not_unicode(tmp_path, bank_of):
    path = write_lines(tmp_path / os.fsdecode(b"caf\xe9.txt"), ["the film"])
    assert everything(bank_of(path))[0]["source"].endswith(r"caf\xe9.txt")


def test_the_summary_accounts_for_every_row(tmp_path, bank_of):
    texts = ["the good film", " the  good\tfilm ", "The good film", "", None, "one", "12 34 56 78", "the other one"]
    path = write_jsonl(
        tmp_path / "a.jsonl", [{"text": text, "lang": "en"} for text in texts] + [{"text": "le bon film"}]
    )
    path.write_text(path.read_text() + "\n{broken\n")
    with pytest.warns(SentsiftWarning, match=r"1 damaged record:\s+\S+a.jsonl, line 11 "):
        bank = bank_of(path, min_words=2, drop_non_words=True, where="lang=en")
    dropped = {"blank": 3, "damaged": 1, "where": 1, "length": 1, "non_words": 1, "repeat": 1}
    assert (bank.build_summary.read, bank.build_summary.kept, bank.build_summary.dropped) == (11, 3, dropped)
    assert [(row["id"], row["line"]) for row in everything(bank)] == [(0, 1), (1, 3), (2, 8)]
    with pytest.raises(InputError, match="line 11 "):
        bank_of(path, strict=True)


def test_repeats_are_dropped_across_files_shards_partitions_and_appends(tmp_path, encoder, monkeypatch):
    monkeypatch.setattr(deduplicate, "PARTITION_ROWS", 50)
    pool = sentences("cook", 900)
    chance = random.Random(0)
    parts = [chance.choices(pool, k=500) + pool[:1] * 300 for _ in range(3)]
    paths = [write_lines(tmp_path / f"{number}.txt", part) for number, part in enumerate(parts)]
    Bank.build(paths[:2], tmp_path / "bank", encoder=encoder, shard_rows=100)
    bank = Bank.build(paths[2], tmp_path / "bank", append=True)
    assert [row["text"] for row in everything(bank)] == list(dict.fromkeys(text for part in parts for text in part))


def test_a_million_repeats_are_stored_once(bank_of):
    bank = bank_of(["the good film"] * 1_000_000 + ["the bad film"])
    assert (len(bank), bank.build_summary.dropped) == (2, {"repeat": 999_999})


def test_long_rows_end_a_shard_early(bank_of, monkeypatch):
    monkeypatch.setattr(stage, "SHARD_BYTES", 1_000_000)
    assert bank_of(sentences("cook", 40_000)).info().shards == 2


def test_nothing_is_built_over_a_bank_or_other_files(tmp_path, encoder):
    one = write_lines(tmp_path / "one.txt", ["the one.txt"])
    other = write_lines(tmp_path / "other.txt", ["the other.txt"])
    Bank.build(one, tmp_path / "bank", encoder=encoder)
    before = toys.contents(tmp_path)
    for inputs, out, options, message in [
        (other, "bank", {}, "already a bank of other inputs.*--append"),
        (one, "bank", {"split": True}, "other options"),
        (one, ".", {}, "exists and is not a bank"),
        (one, "other.txt", {}, "exists and is not a bank"),
    ]:
        with pytest.raises(BankError, match=message):
            Bank.build(inputs, tmp_path / out, encoder=encoder, **options)
    assert toys.contents(tmp_path) == before
    write_lines(one, ["the new text"])
    with pytest.raises(BankError, match="one.txt changed since"):
        Bank.build(one, tmp_path / "bank", encoder=encoder)


def test_one_writer_at_a_time(tmp_path, corpus):
    with writing(tmp_path / "bank"), pytest.raises(BankError, match="Another command"):
        Bank.build(corpus, tmp_path / "bank")


def test_a_refused_build_does_not_block_the_corrected_one(tmp_path, encoder):
    path = write_jsonl(tmp_path / "a.jsonl", [{"review": "the film"}])
    with pytest.raises(InputError, match="--text-field"):
        Bank.build(path, tmp_path / "bank", encoder=encoder)
    assert not (tmp_path / "bank").exists()
    with pytest.raises(InputError, match=r"No row is left .*length: 1"):
        Bank.build(path, tmp_path / "bank", encoder=encoder, text_field="review", min_words=9)
    assert len(Bank.from_texts(pd.DataFrame({"text": ["a film"]}), tmp_path / "bank", encoder=encoder)) == 1


def test_a_newer_format_is_refused(tmp_path, bank_of):
    bank_of(["the film"])
    path = tmp_path / "bank-0/manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 5}))
    with pytest.raises(BankError, match="format version 5, which is newer.*Upgrade"):
        Bank.open(path.parent)


def test_a_build_with_the_wrong_encoder_keeps_its_text_for_the_right_one(tmp_path, encoder, byte_encoder, monkeypatch):
    path = write_lines(tmp_path / "a.txt", ["送餐很快", "房间很干净"])
    with pytest.raises(EncoderError, match="cannot read"):
        Bank.build(path, tmp_path / "bank", encoder=encoder)
    monkeypatch.delattr(read_inputs, "read")
    assert len(Bank.build(path, tmp_path / "bank", encoder=byte_encoder)) == 2
