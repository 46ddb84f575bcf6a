"""The service with its bank on a GPU. An export runs in a process of its own, which loads the codes again."""

import pyarrow.parquet as pq
import pytest
import toys

from sentsift import Bank, Client


def test_a_selection_and_an_export_have_the_rows_of_the_library(bank_path, device, tmp_path):
    if device == "cpu":
        pytest.skip("every other test of the service runs on the CPU")
    examples = toys.examples("cook", "sail")
    wanted = Bank.open(bank_path, device=device).select(examples, 500).table
    with toys.serving(bank_path, "--device", device) as server, Client(server.url) as client:
        assert client.select(examples, 500).table == wanted
        client.export(examples, 500, out=tmp_path / "rows.parquet")
    assert pq.read_table(tmp_path / "rows.parquet").to_pylist() == wanted.to_pylist()
