"""Scoring codes with PyTorch. Each test runs on the CPU device, and on a GPU where there is one."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from sentsift.indexer.search.gpu import plain_scores, ranking, torch_scan


@pytest.fixture(params=["fastest", "plain"])
def scan_device(request, device, monkeypatch):
    """A GPU is tried with Triton's kernel and without it. The CPU has only the plain scan."""
    if request.param == "plain":
        if device == "cpu":
            pytest.skip("the CPU's fastest scan is the plain one")
        monkeypatch.setattr(torch_scan, "_fastest_scorer", lambda _: plain_scores.scores)
    return device


@pytest.mark.parametrize("barred_share", [None, 0.3])
@pytest.mark.parametrize(
    ("rows", "row_bytes", "planes", "count", "depth"),
    [
        (5, 16, 2, 1, 9),  # fewer rows than are asked for
        (70_001, 64, 2, 3, 20),
        (40_000, 64, 2, 130, 100),  # more queries than one tile holds
        (9000, 48, 2, 70, 2500),
        (3000, 96, 2, 17, 2),
        (300, 272, 2, 2, 300),  # too wide for float32, and the barred rows are needed to make up the depth
        (20_003, 32, 4, 5, 50),  # halved codes
        (700, 8, 4, 33, 3),
    ],
)
def test_the_best_rows_are_those_of_a_full_sort(
    scan_device, monkeypatch, rows, row_bytes, planes, count, depth, barred_share
):
    monkeypatch.setattr(torch_scan, "SCORES_AT_ONCE", 100_000)
    chance = np.random.default_rng(rows)
    codes = chance.integers(256, size=(rows, row_bytes), dtype=np.uint8)
    table = chance.integers(-127, 128, (16, planes), np.int8)
    queries = chance.integers(-127, 128, (count, 2 * planes * row_bytes), np.int8)
    vectors = np.stack([table[codes & 15], table[codes >> 4]], axis=2).reshape(rows, -1)
    expected = queries.astype(float) @ vectors.T.astype(float)
    barred = None
    if barred_share:
        barred = chance.random(rows) < barred_share
        expected[:, barred] = ranking.BARRED

    tensors = [torch.from_numpy(array).to(scan_device) for array in (codes, table, queries)]
    scores, found = (tensor.cpu().numpy() for tensor in torch_scan.best_rows(*tensors, depth, barred))
    assert np.array_equal(np.sort(scores), np.sort(expected)[:, -depth:])
    assert np.array_equal(np.take_along_axis(expected, found, 1), scores)
    assert all(len(set(one)) == len(one) for one in found)


def test_the_scan_imports_without_faiss_or_fastapi():
    code = "import sys; sys.modules.update(faiss=None, fastapi=None); import sentsift.indexer.search.gpu.torch_scan"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
