import shutil

import numpy as np
import pytest
import toys

from sentsift import Bank, BankError, InputError, Selection
from sentsift.indexer.build.shard_builder import ShardBuilder
from sentsift.indexer.storage.store import Store

EXAMPLES = toys.examples("cook", "sail")


@pytest.fixture
def folder(bank_path, tmp_path):
    return shutil.copytree(bank_path, tmp_path / "bank")


def rows(bank):
    return [(row["id"], row["text"], row["source"], row["line"]) for row in toys.everything(bank)]


@pytest.mark.usefixtures("quick_tuning")
def test_there_and_back_gives_the_same_files(command, folder, bank_path):
    assert (
        "ivf, 128 lists, codes of 16 bytes" in command("reindex", folder, "--index", "ivf", "--code-bytes", 16).output
    )
    assert "flat, codes of 16 bytes" in command("reindex", folder, "--index", "flat").output
    assert Bank.reindex(folder, code_bytes=32).info().format_version == 1
    assert toys.contents(folder / "shards") == toys.contents(bank_path / "shards")


def test_another_encoder_keeps_text_ids_removals_and_exports(folder, bank_of, corpus, tmp_path):
    other = toys.save_word_encoder(tmp_path / "other", 64)
    old = Bank.open(folder)
    fresh = bank_of(corpus, encoder=other)
    for bank in old, fresh:
        bank.remove(ids=range(100), purge=True)
        bank.remove(ids=range(7000, 9000))
    before = rows(old)
    selected = old.select(EXAMPLES, 20)
    manifest = selected.write(tmp_path / "rows.parquet")

    new = Bank.reindex(folder, encoder=other)
    assert rows(new) == before
    assert np.allclose(Store.open(folder).mean, Store.open(tmp_path / "bank-0").mean, atol=1e-6)
    assert toys.ids(new.select(EXAMPLES, 500)) == toys.ids(fresh.select(EXAMPLES, 500))
    assert toys.texts(Selection.replay(manifest)) == toys.texts(selected)
    assert (Bank.verify(folder), len(list(folder.glob("encoder*")))) == ([], 1)
    assert len(Bank.from_texts(["The film."], folder, append=True)) == len(before) + 1
    assert bank_of(["The film."], encoder=folder).info().fingerprint == fresh.info().fingerprint


def test_a_transformer_is_not_run_again_for_another_index(bank_of, sentence_model, tmp_path, monkeypatch):
    before = toys.ids(bank_of(toys.sentences("cook", 200), encoder=sentence_model).select(EXAMPLES, 30))
    monkeypatch.setattr(ShardBuilder, "_encode_for_storage", None)
    assert toys.ids(Bank.reindex(tmp_path / "bank-0", index="ivf").select(EXAMPLES, 30)) == before


def test_an_interrupted_one_leaves_the_bank_as_it_was_and_resumes(folder, bank, byte_encoder, monkeypatch):
    built = []
    build = ShardBuilder.build_shard

    def interrupted(builder, shard, *rest):
        built.append(shard.first_id)
        if shard.first_id == 10_000 and built.count(10_000) == 1:
            raise KeyboardInterrupt
        return build(builder, shard, *rest)

    monkeypatch.setattr(ShardBuilder, "build_shard", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Bank.reindex(folder, encoder=byte_encoder, workers=1)
    assert Bank.open(folder).select(EXAMPLES, 100).table == bank.select(EXAMPLES, 100).table
    assert Bank.reindex(folder, encoder=byte_encoder).info().dimensions == 32
    assert (built.count(0), built.count(10_000)) == (1, 2)


@pytest.mark.usefixtures("quick_tuning")
def test_a_running_service_follows(folder, tmp_path):
    request = {"examples": EXAMPLES, "size": 40}
    other = toys.save_word_encoder(tmp_path / "other", dimensions=64)
    with toys.serving(folder, "--memory", "500MB") as server:
        before = [row["id"] for row in server.http.post("/v1/select", json=request).json()["rows"]]
        expected = toys.ids(Bank.reindex(folder, encoder=other, index="ivf").select(EXAMPLES, 40))
        assert expected != before
        assert [row["id"] for row in server.http.post("/v1/select", json=request).json()["rows"]] == expected


def test_mistakes_change_nothing(folder, bank_path, corpus, encoder, tmp_path):
    with pytest.raises(InputError, match="Nothing to change"):
        Bank.reindex(folder)
    with pytest.raises(InputError, match="or 16 if halved"):
        Bank.reindex(folder, code_bytes=64)
    with pytest.raises(BankError, match="not a bank"):
        Bank.reindex(tmp_path / "missing", index="ivf")
    with pytest.raises(BankError, match="sentsift reindex can change"):
        Bank.build(corpus, folder, encoder=encoder, shard_rows=5000, index="ivf")
    assert toys.contents(folder) == toys.contents(bank_path)
    assert not (tmp_path / "missing").exists()
