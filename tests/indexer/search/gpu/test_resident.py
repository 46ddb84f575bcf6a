"""The PyTorch scan. Each test runs on the CPU device, and on a GPU where there is one."""

import pytest
import torch
import toys

from sentsift import Bank, InputError
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.gpu import resident
from sentsift.indexer.storage.store import Store


def on(path, *devices):
    """Open a bank on these devices, which may be the CPU, as `Bank.open` would on GPUs."""
    return Bank(Store.open(path, Placement(devices)))


@pytest.mark.parametrize(
    "options",
    [
        {"size": 5000, "mode": "label-average"},  # deeper than the 2,048 at which FAISS's GPU indexes stop
        {"size": 800},
        {"neighbours": 20},
        {"size": 900, "mode": "all-average", "skip_source": "cook"},
    ],
)
def test_it_finds_the_rows_of_an_exact_search(device, bank, bank_path, options):
    found = toys.ids(on(bank_path, device).select(toys.examples("cook", "sail"), **options))
    exact = toys.ids(bank.select(toys.examples("cook", "sail"), exact=True, **options))
    assert len(set(found) & set(exact)) >= (0.97 if "neighbours" in options else 0.99) * len(exact)  # as on the CPU


def test_slabs_and_devices_do_not_change_a_result(device, bank_path, monkeypatch):
    whole = on(bank_path, device).select(toys.examples("cook", "farm"), 1000).table
    assert on(bank_path, device, "cpu").select(toys.examples("cook", "farm"), 1000).table == whole
    monkeypatch.setattr(resident, "SLAB_ROWS", 1)
    assert on(bank_path, device).select(toys.examples("cook", "farm"), 1000).table == whole


def test_removed_rows_stay_out_and_the_bank_can_be_used_up(device, bank_of, tmp_path):
    bank_of(toys.sentences("cook", 100), shard_rows=40)
    bank = on(tmp_path / "bank-0", device)
    bank.remove(ids=[0, 41, 99])
    assert [row["id"] for row in toys.everything(bank)] == sorted(set(range(100)) - {0, 41, 99})


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_names_the_remedy(bank_path):
    with pytest.raises(InputError, match="cannot use --device cuda.*--device cpu"):
        Bank.open(bank_path, device="cuda")
    with pytest.raises(InputError, match="auto, cpu or cuda"):
        Bank.open(bank_path, device="gpu")
