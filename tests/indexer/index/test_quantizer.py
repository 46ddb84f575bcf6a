"""The two sizes of code."""

import pytest
import toys

from sentsift import InputError

EXAMPLES = toys.examples("cook", "sail")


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
