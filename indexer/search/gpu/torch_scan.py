"""Scoring 4-bit codes with PyTorch, on any of its devices. Nothing here needs FAISS.

Queries and centroids are rounded to 8-bit integers, so a score is exact: the same on every device, and whatever
rows and queries are beside it.
"""

import warnings
from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sentsift.arrays import Floats, Mask, slices
from sentsift.errors import SentsiftWarning
from sentsift.indexer.search.gpu import plain_scores
from sentsift.indexer.search.gpu.ranking import BARRED, TILE_ROWS, Ranked, merged, top

SCORES_AT_ONCE = 1 << 28
"""The most scores that a scan holds in one tensor: a gibibyte."""

Scorer = Callable[[Tensor, Tensor, Tensor], Tensor]
"""Takes (rows, bytes) codes, the (256, 4) dimensions that each value of a byte stands for, and (queries, 4 * bytes)
queries. Gives (queries, rows) scores in int32."""


def best_rows(codes: Tensor, table: Tensor, queries: Tensor, depth: int, barred: Mask | None) -> Ranked:
    """Each query's `depth` best scores and their rows.

    `codes` is (rows, bytes) in uint8, `table` is what `rounded_table` gives, and `queries` is (queries, dimensions)
    in int8. All are on one device. The rows that `barred` marks get the score `BARRED`.
    """
    score = _fastest_scorer(codes.device)
    first_pass, *further_passes = _passes(table, queries)
    found = None
    for part in _parts(len(codes), len(queries)):
        scores = score(codes[part], *first_pass)
        for further_pass in further_passes:
            scores += score(codes[part], *further_pass)
        if barred is not None:
            scores.masked_fill_(torch.from_numpy(barred[part]).to(codes.device), BARRED)
        best, rows = top(scores, depth)
        found = merged(found, (best, rows + part.start), depth)
    assert found is not None, "a slab is never empty"
    return found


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


def rounded_table(centroids: Floats) -> tuple[NDArray[np.int8], float]:
    """The (16, 2) or (16, 4) centroids that four bits stand for as 8-bit integers, and what one step is worth."""
    table, step = rounded(centroids.ravel())
    return table.reshape(centroids.shape), float(step[0])


def _passes(table: Tensor, queries: Tensor) -> list[tuple[Tensor, Tensor]]:
    """The byte table and the queries' dimensions for each pass of a `Scorer` over the codes.

    A pass takes four dimensions from each byte. A byte of halved codes stands for eight, so they need two passes.
    """
    byte = torch.arange(256, device=table.device)
    byte_table = torch.hstack([table[byte & 15], table[byte >> 4]])
    queries_by_byte = queries.view(len(queries), -1, byte_table.shape[1])
    return [
        (byte_table[:, four].contiguous(), queries_by_byte[:, :, four].flatten(1).contiguous())
        for four in slices(byte_table.shape[1], 4)
    ]


def _parts(rows: int, queries: int) -> list[slice]:
    """Runs of whole tiles whose scores fit in memory, and then the rows that are left over."""
    tiled_rows = rows - rows % TILE_ROWS
    tiles_at_once = SCORES_AT_ONCE // queries // TILE_ROWS
    parts = list(slices(tiled_rows, tiles_at_once * TILE_ROWS))
    if tiled_rows < rows:
        parts.append(slice(tiled_rows, rows))
    return parts


@cache
def _fastest_scorer(device: torch.device) -> Scorer:
    """Triton's kernel if a trial run of it works on this device."""
    if device.type != "cuda":
        return plain_scores.scores
    codes = torch.zeros((1, 64), dtype=torch.uint8, device=device)
    byte_table = torch.zeros((256, 4), dtype=torch.int8, device=device)
    queries = torch.zeros((1, 256), dtype=torch.int8, device=device)
    try:
        from sentsift.indexer.search.gpu import triton_scores

        triton_scores.scores(codes, byte_table, queries)
    except Exception as error:  # Triton is missing on Windows, and needs a C compiler and a recent NVIDIA card
        message = f"Triton cannot run here ({type(error).__name__}), so the GPU scans with slower PyTorch operations."
        warnings.warn(message, SentsiftWarning, stacklevel=1)
        return plain_scores.scores
    return triton_scores.scores
