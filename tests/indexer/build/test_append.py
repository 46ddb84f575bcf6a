import numpy as np
import pytest
import toys
from toys import everything, sentences, write_jsonl, write_lines

from sentsift import Bank, BankError, EncoderError, InputError, SentsiftWarning


def test_an_append_leaves_old_shards_and_ids_alone(tmp_path, corpus, encoder, bank):
    first = write_lines(tmp_path / "first.txt", sentences("cook", 15, seed=1))
    Bank.build(first, tmp_path / "bank", encoder=encoder)
    before = toys.contents(tmp_path / "bank/shards")
    grown = Bank.build([first, corpus], tmp_path / "bank", append=True)
    assert before.items() <= toys.contents(tmp_path / "bank/shards").items()
    assert [source.rows for source in grown.info().sources] == [15, 6000, 6000, 6000, 6000]
    found = grown.select(toys.examples("sail"), 2000, mode="all-average")
    exact = grown.select(toys.examples("sail"), 2000, mode="all-average", exact=True)
    assert np.isin(toys.ids(exact), toys.ids(found)).mean() >= 0.99
    assert all(source.endswith("sail.txt") for source in found.table["source"].to_pylist())
    assert Bank.build(corpus, tmp_path / "bank", append=True).info() == grown.info()


def test_an_append_needs_a_bank_and_keeps_its_encoder(tmp_path, corpus, bank_of, byte_encoder):
    with pytest.raises(BankError, match="Leave out --append"):
        Bank.build(corpus, tmp_path / "none", append=True)
    bank_of(["the film"])
    with pytest.raises(EncoderError, match="keeps its encoder"):
        Bank.build(corpus, tmp_path / "bank-0", append=True, encoder=byte_encoder)


def test_an_append_does_not_bring_a_removed_source_back(tmp_path, encoder):
    paths = [write_lines(tmp_path / f"{name}.txt", [f"the {name}"]) for name in ("good", "bad", "bad.v2", "one")]
    Bank.build(paths[:3], tmp_path / "bank", encoder=encoder).remove(source="bad", purge=True)
    grown = Bank.build(paths, tmp_path / "bank", append=True)
    assert [row["text"] for row in everything(grown)] == ["the good", "the bad.v2", "the one"]
    with pytest.raises(InputError, match="is a source of the bank"):
        grown.select(["a film"], 1).write(paths[0])


def test_an_append_that_may_surprise_says_so(tmp_path, bank_of):
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": "the film", "lang": "en"}])
    bank_of(path, where="lang=en", keep_field="lang")
    with pytest.raises(InputError, match="not redacted"):
        Bank.build(path, tmp_path / "bank-0", append=True, redact=True)
    with pytest.warns(SentsiftWarning, match="Skipped.*other options"):
        Bank.build(path, tmp_path / "bank-0", append=True, where="lang=de")
    write_jsonl(path, [{"text": "the other film"}])
    with pytest.warns(SentsiftWarning, match="Changed since"), pytest.warns(SentsiftWarning, match="lack fields.*lang"):
        Bank.build(path, tmp_path / "bank-0", append=True)
