"""Picking each query's best rows from a tensor of scores, and merging those of two scans."""

import torch
from torch import Tensor

BARRED = -(1 << 31)
"""The score of a row that may not be returned."""
TILE_ROWS = 64
"""`top` first ranks runs of this many rows, by the best score in each."""

Ranked = tuple[Tensor, Tensor]
"""Each query's best scores and their rows, in no order. Both are (queries, depth or fewer)."""


def top(scores: Tensor, depth: int) -> Ranked:
    """The `depth` best of (queries, rows) scores, where the rows are whole tiles or fewer than one.

    `topk` reads its input several times, so it is given only the tiles with the best maxima, which hold the best rows.
    """
    queries, rows = scores.shape
    if rows < 4 * TILE_ROWS * depth:
        return scores.topk(min(depth, rows), sorted=False)
    tiles = scores.view(queries, -1, TILE_ROWS)
    chosen = tiles.amax(dim=2).topk(depth, sorted=False).indices
    chosen_scores = tiles.gather(1, chosen[:, :, None].expand(-1, -1, TILE_ROWS))
    best, places = chosen_scores.flatten(1).topk(depth, sorted=False)
    return best, chosen.gather(1, places // TILE_ROWS) * TILE_ROWS + places % TILE_ROWS


def merged(earlier: Ranked | None, later: Ranked, depth: int) -> Ranked:
    """The `depth` best rows of both, on the device of the earlier."""
    if earlier is None:
        return later
    earlier_scores, earlier_rows = earlier
    later_scores, later_rows = later
    scores = torch.cat([earlier_scores, later_scores.to(earlier_scores.device)], dim=1)
    rows = torch.cat([earlier_rows, later_rows.to(earlier_rows.device)], dim=1)
    best, places = scores.topk(min(depth, scores.shape[1]), sorted=False)
    return best, rows.gather(1, places)
