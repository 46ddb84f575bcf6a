"""Scoring 4-bit codes with PyTorch, on any of its devices. Nothing here needs FAISS.

Queries and centroids are rounded to small integers, so a score is exact: the same on every device, and whatever
rows and queries are beside it.
"""

import warnings
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sentsift.arrays import Floats, Mask
from sentsift.errors import SentsiftWarning
from sentsift.indexer.search.gpu import plain_scan
from sentsift.indexer.search.gpu.ranking import Ranked

Scan = Callable[[Tensor, Tensor, Tensor, int, Tensor | None], Ranked]


def best_rows(codes: Tensor, table: Tensor, queries: Tensor, depth: int, barred: Mask | None) -> Ranked:
    """Each query's `depth` best scores and their rows.

    `codes` is (rows, bytes) in uint8, `table` is `RoundedTable.values`, and `queries` is (queries, dimensions) in
    int8. All are on one device. The rows that `barred` marks get the score `BARRED`.
    """
    mask = None if barred is None else torch.from_numpy(barred).to(codes.device)
    scan = _fastest_scan(codes.device)
    return scan(codes, table, queries, min(depth, len(codes)), mask)


def unpacked(packed: NDArray[np.uint8], row_bytes: int, device: str) -> Tensor:
    """(rows, bytes) plain codes from FAISS's blocks of 32 rows, the last block's padding included.

    For each byte of a code, a block has 16 bytes of its low halves and 16 of its high halves. Each of those holds
    two rows, r and r + 16, with r in the order 0, 8, 1, 9 and so on.
    """
    blocks = torch.from_numpy(packed).to(device).view(-1, row_bytes, 2, 8, 2)
    in_row_order = blocks.transpose(3, 4).flatten(3)
    halves = torch.cat([in_row_order & 15, in_row_order >> 4], dim=3)  # (blocks, bytes, low and high, 32 rows)
    whole_bytes = halves[:, :, 0] | halves[:, :, 1] << 4
    return whole_bytes.transpose(1, 2).reshape(-1, row_bytes)


def rounded(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each vector as 8-bit integers, and what one step of those is worth."""
    steps = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12) / 127
    return np.rint(vectors / steps).astype(np.int8), steps


class RoundedTable(NamedTuple):
    """The (16, 2) or (16, 4) centroids that four bits stand for. Each is `lowest + step * values`."""

    values: NDArray[np.int8]
    """From 0 to 127, since the kernels decode soonest what has no sign."""
    step: float
    lowest: float

    @classmethod
    def of(cls, centroids: Floats) -> "RoundedTable":
        lowest = float(centroids.min())
        step = max(float(centroids.max()) - lowest, 1e-12) / 127
        return cls(np.rint((centroids - lowest) / step).astype(np.int8), step, lowest)

    def inner_products(self, integer_scores: NDArray[np.int32], queries: NDArray[np.int8]) -> Floats:
        """The integer queries' products with the centroids, from their (queries, rows) products with `values`."""
        return np.asarray(self.step * integer_scores + self.lowest * queries.sum(axis=1, keepdims=True))


@cache
def _fastest_scan(device: torch.device) -> Scan:
    """Triton's kernels if a trial run of them works on this device."""
    if device.type != "cuda":
        return plain_scan.best_rows
    codes = torch.zeros((1, 64), dtype=torch.uint8, device=device)
    table = torch.zeros((16, 2), dtype=torch.int8, device=device)
    queries = torch.zeros((1, 256), dtype=torch.int8, device=device)
    try:
        from sentsift.indexer.search.gpu import triton_scan

        triton_scan.best_rows(codes, table, queries, 1, None)
    except Exception as error:  # Triton is missing on Windows, and needs a C compiler and a recent NVIDIA card
        message = f"Triton cannot run here ({type(error).__name__}), so the GPU scans with slower PyTorch operations."
        warnings.warn(message, SentsiftWarning, stacklevel=1)
        return plain_scan.best_rows
    return triton_scan.best_rows
