"""Scoring codes with PyTorch. Each test runs on the CPU device, and on a GPU where there is one."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from sentsift.indexer.search.gpu import torch_scan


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


def test_the_scan_imports_without_faiss_or_fastapi():
    code = "import sys; sys.modules.update(faiss=None, fastapi=None); import sentsift.indexer.search.gpu.torch_scan"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
