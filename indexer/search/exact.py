"""The scan of `--exact`, which uses no codes: it scores every row by its true vector."""

from sentsift.arrays import Floats, Ints
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.top_rows import TopRows
from sentsift.indexer.storage.store import Store
from sentsift.parallel import in_parallel, with_checkpoints
from sentsift.progress import progress


def scan_exactly(store: Store, scope: Scope, queries: Floats, depths: list[int]) -> list[TopRows]:
    """The best rows for (queries, dimensions), each query to its own depth. This encodes the whole scope again."""

    def score(ids: Ints) -> tuple[Ints, Floats]:
        return ids, queries @ store.vectors(ids).T

    tops = [TopRows(depth) for depth in depths]
    with progress("Searching exactly", scope.rows) as advance:
        for ids, scores in in_parallel(score, scope.batches()):
            for top, query_scores in with_checkpoints(zip(tops, scores, strict=True)):
                top.add(ids, query_scores)
            advance(len(ids))
    for top in with_checkpoints(tops):
        top.merge()
    return tops
