"""A scan in ordinary PyTorch operations, for the devices on which Triton does not run."""

import torch
from torch import Tensor

from sentsift.arrays import slices
from sentsift.indexer.search.gpu import ranking
from sentsift.indexer.search.gpu.ranking import BARRED, Ranked, merged

TILE_ROWS = 64
DECODED_ROWS = 1 << 17
"""The rows that are held as floats at once."""
EXACT_IN_FLOAT32 = 1024
"""Up to this many dimensions, float32 holds a sum of products of 8-bit integers exactly."""


def best_rows(codes: Tensor, table: Tensor, queries: Tensor, depth: int, barred: Tensor | None) -> Ranked:
    """Score the rows a part at a time, and keep each query's best."""
    found = None
    for part in _parts(len(codes), len(queries)):
        scores = _scores(codes[part], table, queries)
        if barred is not None:
            scores.masked_fill_(barred[part], BARRED)
        best, rows = _top(scores, depth)
        found = merged(found, (best, rows + part.start), depth)
    assert found is not None, "a slab is never empty"
    return found


def _parts(rows: int, queries: int) -> list[slice]:
    """Runs of whole tiles whose scores fit in memory, and then the rows that are left over."""
    tiled_rows = rows - rows % TILE_ROWS
    tiles_at_once = ranking.SCORES_AT_ONCE // queries // TILE_ROWS
    parts = list(slices(tiled_rows, tiles_at_once * TILE_ROWS))
    if tiled_rows < rows:
        parts.append(slice(tiled_rows, rows))
    return parts


def _scores(codes: Tensor, table: Tensor, queries: Tensor) -> Tensor:
    """(queries, rows) in int32."""
    kind = torch.float32 if queries.shape[1] <= EXACT_IN_FLOAT32 else torch.float64
    queries = queries.to(kind)
    by_byte = _byte_table(table)
    scores = torch.empty((len(queries), len(codes)), dtype=torch.int32, device=codes.device)
    for part in slices(len(codes), DECODED_ROWS):
        vectors = by_byte[codes[part].int()].view(torch.int8).to(kind)
        scores[:, part] = queries @ vectors.T
    return scores


def _byte_table(table: Tensor) -> Tensor:
    """(256,): the dimensions that each byte stands for, packed in one integer. Looking up rows is far slower."""
    byte = torch.arange(256, device=table.device)
    dimensions = torch.hstack([table[byte & 15], table[byte >> 4]])
    return dimensions.view(torch.int32 if dimensions.shape[1] == 4 else torch.int64).ravel()


def _top(scores: Tensor, depth: int) -> Ranked:
    """`topk` reads its input several times, so it is given only the tiles with the best maxima."""
    queries, rows = scores.shape
    if rows < 4 * TILE_ROWS * depth:
        return scores.topk(min(depth, rows), sorted=False)
    tiles = scores.view(queries, -1, TILE_ROWS)
    chosen = tiles.amax(dim=2).topk(depth, sorted=False).indices
    chosen_scores = tiles.gather(1, chosen[:, :, None].expand(-1, -1, TILE_ROWS))
    best, places = chosen_scores.flatten(1).topk(depth, sorted=False)
    return best, chosen.gather(1, places // TILE_ROWS) * TILE_ROWS + places % TILE_ROWS
