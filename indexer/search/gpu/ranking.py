"""What both ways of scanning on a GPU share: the score of a barred row, and merging the best rows of two scans."""

import torch
from torch import Tensor

BARRED = -(1 << 31) + 1
"""The score of a row that may not be returned. One lower value is left, for places that hold no row at all."""
SCORES_AT_ONCE = 1 << 28
"""The most scores that a scan holds in one tensor: a gibibyte."""

Ranked = tuple[Tensor, Tensor]
"""Each query's best scores and their rows, in no order. Both are (queries, depth or fewer)."""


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
