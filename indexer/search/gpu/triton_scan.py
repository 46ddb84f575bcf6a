"""A scan in two passes, which never writes out every score. The kernels are in `kernels.py`.

Rows are taken in groups. The first pass reads all codes, and keeps only the best score of each group. A query's best
`depth` rows must lie in its best `depth` groups, so the second pass scores only those groups' rows.

A group's rows are `LANES` apart. The rows are cut into blocks of `LANES * group_rows`, and group `g` is every
`LANES`-th row of block `g // LANES`, from row `g % LANES` on.
"""

import math
from dataclasses import dataclass

import torch
import triton
from torch import Tensor

from sentsift.arrays import slices
from sentsift.indexer.search.gpu import kernels, ranking
from sentsift.indexer.search.gpu.ranking import Ranked

LANES: int = kernels.LANES.value
RESCORING_COST = 4
"""What a row costs in the second pass, where a group's maximum in the first costs 1."""
LARGEST_GROUP = 1024
"""It keeps the offsets within a block to 32 bits, and leaves enough blocks to fill the card."""
NARROWEST_TILE = 16
WIDEST_TILE = 64
"""A tile is the queries that one program multiplies its rows by."""
STAGES = 3
"""The loads of codes that a program has under way at once."""


def best_rows(codes: Tensor, table: Tensor, queries: Tensor, depth: int, barred: Tensor | None) -> Ranked:
    """Each query's `depth` best scores and their rows. `depth` is at most the number of rows."""
    grouped = _GroupedCodes(codes, table, barred, _group_rows(len(codes), depth))
    scores_of_a_query = max(grouped.blocks * LANES, depth * grouped.group_rows)
    queries_at_once = max(1, ranking.SCORES_AT_ONCE // scores_of_a_query)
    if queries_at_once > WIDEST_TILE:
        queries_at_once -= queries_at_once % WIDEST_TILE
    with torch.cuda.device(codes.get_device()):
        found = [grouped.best_rows(queries[batch], depth) for batch in slices(len(queries), queries_at_once)]
    return torch.cat([scores for scores, _ in found]), torch.cat([rows for _, rows in found])


def _group_rows(rows: int, depth: int) -> int:
    """The size of group at which ranking the groups costs as much as scoring the chosen ones."""
    balanced = math.isqrt(rows // (depth * RESCORING_COST))
    return min(max(balanced, 1), LARGEST_GROUP)


@dataclass(frozen=True)
class _GroupedCodes:
    codes: Tensor
    table: Tensor
    barred: Tensor | None
    group_rows: int

    @property
    def blocks(self) -> int:
        return math.ceil(len(self.codes) / (LANES * self.group_rows))

    def best_rows(self, queries: Tensor, depth: int) -> Ranked:
        weights = self._in_decoded_order(queries)
        maxima = self._maxima(weights)
        groups = maxima.topk(min(depth, maxima.shape[1]), sorted=False).indices
        del maxima
        best, places = self._scores(weights, groups).topk(depth, sorted=False)

        group = groups.gather(1, places // self.group_rows)
        first_row = group // LANES * LANES * self.group_rows + group % LANES
        return best, first_row + places % self.group_rows * LANES

    def _in_decoded_order(self, queries: Tensor) -> Tensor:
        """(queries, planes, 2, words, 4): the dimensions in the order in which the kernels decode them."""
        by_word = queries.view(len(queries), -1, 2, 4, self.table.shape[1])
        return by_word.permute(0, 4, 2, 1, 3).contiguous()

    def _table_words(self) -> Tensor:
        """(planes, 4) in int32: each plane's 16 values, four to a word."""
        return self.table.T.contiguous().view(torch.int32)

    def _maxima(self, weights: Tensor) -> Tensor:
        """(queries, groups): the best score in each group."""
        count = len(weights)
        maxima = torch.empty((count, self.blocks * LANES), dtype=torch.int32, device=self.codes.device)
        tile = min(max(triton.next_power_of_2(count), NARROWEST_TILE), WIDEST_TILE)
        kernels.group_maxima[self.blocks, math.ceil(count / tile)](
            codes=self.codes.view(torch.int32),
            table=self._table_words(),
            queries=weights,
            barred=self.barred,
            maxima=maxima,
            row_count=len(self.codes),
            query_count=count,
            group_rows=self.group_rows,
            row_words=self.codes.shape[1] // 4,
            planes=self.table.shape[1],
            tile=tile,
            num_stages=STAGES,
        )
        return maxima

    def _scores(self, weights: Tensor, groups: Tensor) -> Tensor:
        """(queries, groups * group_rows): the score of every row of each query's own groups, group by group."""
        count, chosen = groups.shape
        places = chosen * self.group_rows
        scores = torch.empty((count, places), dtype=torch.int32, device=self.codes.device)
        kernels.group_scores[math.ceil(places / LANES), count](
            codes=self.codes.view(torch.int32),
            table=self._table_words(),
            queries=weights.view(torch.int32),
            barred=self.barred,
            groups=groups.contiguous(),
            scores=scores,
            row_count=len(self.codes),
            chosen=chosen,
            group_rows=self.group_rows,
            row_words=self.codes.shape[1] // 4,
            planes=self.table.shape[1],
        )
        return scores
