"""The PyTorch scan. Each test runs on the CPU device, and on a GPU where there is one."""

import subprocess
import sys

import faiss
import numpy as np
import pytest
import torch
import toys

from sentsift import Bank, InputError
from sentsift.indexer import resident, torch_scan
from sentsift.indexer.codes import Coder
from sentsift.indexer.placement import Placement
from sentsift.indexer.store import Store


def on(path, *devices):
    return Bank(Store.open(path, Placement(devices)))


@pytest.mark.parametrize(("rows", "dimensions"), [(1, 64), (33, 100), (1000, 256)])
def test_faiss_blocks_unpack_to_the_codes_that_went_in(device, rows, dimensions):
    coder = Coder(dimensions)
    codes = np.random.default_rng(0).integers(256, size=(rows, coder.width // 4), dtype=np.uint8)
    index = faiss.deserialize_index(np.asarray(coder.serialised_index(codes)))
    blocks = faiss.AlignedTable_to_array(faiss.downcast_index(index.index).codes)
    assert np.array_equal(torch_scan.unpacked(blocks, codes.shape[1], device)[:rows].cpu().numpy(), codes)


@pytest.mark.parametrize(
    ("rows", "row_bytes", "count", "depth"),
    [(5, 16, 1, 9), (70_001, 64, 3, 20), (9000, 48, 70, 2500), (3000, 96, 17, 2), (300, 272, 2, 300)],
)
def test_the_best_rows_are_those_of_a_full_sort(device, monkeypatch, rows, row_bytes, count, depth):
    monkeypatch.setattr(torch_scan, "PAIRS", 100_000)
    chance = np.random.default_rng(rows)
    codes = chance.integers(256, size=(rows, row_bytes), dtype=np.uint8)
    table, queries = (chance.integers(-127, 128, size, np.int8) for size in [(256, 4), (count, 4 * row_bytes)])
    barred = chance.random(rows) < 0.3
    expected = queries.astype(float) @ table[codes].reshape(rows, -1).T.astype(float)
    expected[:, barred] = torch_scan.BARRED

    tensors = (torch.from_numpy(array).to(device) for array in (codes, table, queries))
    scores, found = (tensor.cpu().numpy() for tensor in torch_scan.best_rows(*tensors, depth, barred))
    assert np.array_equal(np.sort(scores), np.sort(expected)[:, -depth:])
    assert np.array_equal(np.take_along_axis(expected, found, 1), scores)
    assert all(len(set(one)) == len(one) for one in found)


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


def test_the_scan_imports_without_faiss_or_fastapi():
    code = "import sys; sys.modules.update(faiss=None, fastapi=None); import sentsift.indexer.torch_scan"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_names_the_remedy(bank_path):
    with pytest.raises(InputError, match="cannot use --device cuda.*--device cpu"):
        Bank.open(bank_path, device="cuda")
    with pytest.raises(InputError, match="auto, cpu or cuda"):
        Bank.open(bank_path, device="gpu")
