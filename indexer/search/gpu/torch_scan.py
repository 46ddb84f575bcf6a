"""Scoring 4-bit codes with PyTorch, on any of its devices. Nothing here needs FAISS.

Queries and centroids are rounded to 8-bit integers, so a score is exact: the same on every device, and whatever
rows and queries are beside it.
"""

import warnings
from collections.abc import Callable
from functools import cache, reduce
from itertools import repeat

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sentsift.arrays import Floats, Mask, slices
from sentsift.errors import SentsiftWarning

BARRED = -(1 << 31)
"""The score of a row that may not be returned."""
TILE = 64
PAIRS = 1 << 28
"""The scores that are held at once: a gibibyte."""
DECODED_ROWS = 1 << 17

Scorer = Callable[[Tensor, Tensor, Tensor], Tensor]


def unpacked(packed: NDArray[np.uint8], row_bytes: int, device: str) -> Tensor:
    """(rows, bytes) plain codes from FAISS's blocks of 32 rows, the last block's padding included.

    For each byte of a code, a block has 16 bytes of its low halves and 16 of its high halves. Each of those holds
    two rows, r and r + 16, with r in the order 0, 8, 1, 9 and so on.
    """
    pairs = torch.from_numpy(packed).to(device).view(-1, row_bytes, 2, 8, 2).transpose(3, 4).flatten(3)
    halves = torch.cat([pairs & 15, pairs >> 4], dim=3)
    return (halves[:, :, 0] | halves[:, :, 1] << 4).transpose(1, 2).reshape(-1, row_bytes)


def rounded(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each vector as 8-bit integers, and what one step of those is worth."""
    steps = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12) / 127
    return np.rint(vectors / steps).astype(np.int8), steps


def byte_table(centroids: Floats) -> tuple[NDArray[np.int8], float]:
    """From (16, 2) or (16, 4) centroids, the dimensions that each byte of a code stands for, and their step."""
    points, step = rounded(centroids.ravel())
    points, byte = points.reshape(16, -1), np.arange(256)
    return np.hstack([points[byte & 15], points[byte >> 4]]), float(step[0])


def best_rows(codes: Tensor, table: Tensor, queries: Tensor, depth: int, barred: Mask | None) -> tuple[Tensor, Tensor]:
    """Each query's `depth` best scores and their rows, in no order. Both are (queries, depth or fewer)."""
    score, found = _scorer(codes.device), None
    # A scorer takes four dimensions to a byte, so it goes over halved codes twice.
    tables = [half.contiguous() for half in torch.split(table, 4, dim=1)]
    by_byte = queries.view(len(queries), codes.shape[1], -1)
    planes = [half.flatten(1).contiguous() for half in torch.split(by_byte, 4, dim=2)]
    tiled = len(codes) // TILE * TILE
    for part in [*slices(tiled, PAIRS // len(queries) // TILE * TILE), *[slice(tiled, None)] * (tiled < len(codes))]:
        scores = reduce(Tensor.add_, map(score, repeat(codes[part]), tables, planes))
        if barred is not None:
            scores.masked_fill_(torch.from_numpy(barred[part]).to(codes.device), BARRED)
        scores, rows = _top(scores, depth)
        found = merged(found, (scores, rows + part.start), depth)
    assert found is not None
    return found


def merged(left: tuple[Tensor, Tensor] | None, right: tuple[Tensor, Tensor], depth: int) -> tuple[Tensor, Tensor]:
    if left is None:
        return right
    scores, rows = (torch.cat([old, new.to(old.device)], dim=1) for old, new in zip(left, right, strict=True))
    scores, places = scores.topk(min(depth, scores.shape[1]), sorted=False)
    return scores, rows.gather(1, places)


def plain_scores(codes: Tensor, table: Tensor, queries: Tensor) -> Tensor:
    """(queries, rows) in int32. float32 holds these sums exactly up to 1,024 dimensions."""
    kind = torch.float32 if queries.shape[1] <= 1024 else torch.float64
    words, queries = table.view(torch.int32).ravel(), queries.to(kind)  # looking up rows of four is far slower
    scores = torch.empty((len(queries), len(codes)), dtype=torch.int32, device=codes.device)
    for part in slices(len(codes), DECODED_ROWS):
        scores[:, part] = queries @ words[codes[part].int()].view(torch.int8).to(kind).T
    return scores


def _top(scores: Tensor, depth: int) -> tuple[Tensor, Tensor]:
    """`topk` reads its input several times. The best rows lie in the tiles with the best maxima, so it gets those."""
    queries, rows = scores.shape
    if rows < 4 * TILE * depth:
        return scores.topk(min(depth, rows), sorted=False)
    tiles = scores.view(queries, -1, TILE)
    chosen = tiles.amax(dim=2).topk(depth, sorted=False).indices
    best, places = tiles.gather(1, chosen[:, :, None].expand(-1, -1, TILE)).flatten(1).topk(depth, sorted=False)
    return best, chosen.gather(1, places // TILE) * TILE + places % TILE


@cache
def _scorer(device: torch.device) -> Scorer:
    if device.type != "cuda":
        return plain_scores
    try:
        from sentsift.indexer.search.gpu.triton_scan import fused_scores

        shapes = ((1, 64), torch.uint8), ((256, 4), torch.int8), ((1, 256), torch.int8)
        codes, table, queries = (torch.zeros(shape, dtype=kind, device=device) for shape, kind in shapes)
        fused_scores(codes, table, queries)
    except Exception as error:  # Triton is missing on Windows, and needs a C compiler and a recent card
        message = f"Triton cannot run here ({type(error).__name__}), so the GPU scans with slower PyTorch operations."
        warnings.warn(message, SentsiftWarning, stacklevel=1)
        return plain_scores
    return fused_scores
