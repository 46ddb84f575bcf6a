"""The mode auto."""

import pytest
import toys
from toys import examples

from sentsift import InputError
from sentsift.selection.modes.table import SEARCHING_MODES

MIXED = [row["text"] for row in examples("cook", "sail")]


def test_auto_gives_the_rows_of_the_mode_that_fits_best(bank):
    task = toys.examples("cook", "sail", count=30)
    selection = bank.select(task, 500, mode="auto")
    choice = selection.summary.auto
    assert choice.held_back == 20
    assert choice.mode == selection.summary.mode == min(SEARCHING_MODES, key=choice.perplexities.get)
    assert choice.perplexities[choice.mode] < 0.8 * choice.perplexities["random"]
    assert choice.reason.startswith(f"Chose {choice.mode}: ")
    assert selection.table.equals(bank.select(task, 500, mode=choice.mode).table)


def test_auto_tries_only_what_applies(bank):
    assert "label-average" not in bank.select(MIXED, 50, mode="auto").summary.auto.perplexities
    equal = bank.select(toys.examples("cook", "sail"), 50, mode="auto", shares="equal").summary
    assert "all-average" not in equal.auto.perplexities
    assert bank.select(MIXED[:3], 50, mode="auto").summary.auto.reason.startswith("Took blend, the default, since")
    with pytest.raises(InputError, match="Pass --size"):
        bank.select(MIXED, neighbours=3, mode="auto")
