"""The table of modes, and what follows from it."""

import pytest
import toys
from toys import examples

from sentsift import InputError, Request
from sentsift.selection.modes.table import MODES, SEARCHING_MODES, describe_modes

TASK = examples("cook", "sail")


def test_the_modes_are_described_for_a_form():
    described = {mode.name: mode for mode in describe_modes()}
    assert list(described) == list(MODES)
    assert all(mode.description.endswith(".") for mode in described.values())
    assert [name for name, mode in described.items() if mode.is_baseline] == ["random"]
    assert [name for name, mode in described.items() if mode.chooses_another] == ["auto"]
    assert described["label-average"].needs_labels
    assert not described["all-average"].has_label_shares


@pytest.mark.parametrize("mode", SEARCHING_MODES)
def test_a_mode_labels_its_rows_if_and_only_if_it_says_so(bank, mode):
    expected = {"cook": 10, "sail": 10} if MODES[mode].has_label_shares else {}
    assert bank.select(TASK, 20, mode=mode).summary.labels == expected


def test_an_unknown_mode_is_an_error_even_in_a_request_that_was_not_checked(bank):
    unchecked = Request(examples=TASK, size=5).model_copy(update={"mode": "best"})
    with pytest.raises(InputError, match='There is no mode "best". Choose one of: blend, '):
        bank.select(unchecked)


def test_a_summary_cannot_claim_that_auto_found_its_rows(server):
    request = {"examples": TASK, "size": 5}
    answer = server.http.post("/v1/select", json=request).json()
    rows = [{"id": row["id"], "score": row["score"]} for row in answer["rows"]]
    claim = {**request, "rows": rows, "summary": answer["summary"] | {"mode": "auto"}}
    status, _, message = toys.problem(server.http.post("/v1/report", json=claim))
    assert 400 <= status < 500
    assert "name the mode that it chose" in message
