"""Scanning codes with FAISS on this machine's cores."""

from collections.abc import Sequence

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.indexer.index.protocol import IndexKind
from sentsift.indexer.index.quantizer import Codes
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.batch_scan import BatchScan
from sentsift.indexer.search.floor_scan import scan_above_floors
from sentsift.indexer.search.scope import Scope, ScopedShard
from sentsift.indexer.search.top_rows import TopRows
from sentsift.indexer.storage.shard import Shard
from sentsift.indexer.storage.store import Store
from sentsift.parallel import cores, in_parallel

FEW_QUERIES = 16
"""More than this always share a pass."""
DEEP_SHARE = 1 / 40
DEEP_ROWS = 200_000
"""A scan for this share of the rows, and at least so many, spends more on ranking them than on reading the codes."""


class CpuScanner:
    reads_only_probes = True

    def serves(self, placement: Placement) -> bool:
        return True

    def load(self, store: Store) -> None:
        def read_index(shard: Shard) -> None:
            with shard.slot():
                if shard.is_streamed:
                    shard.index(store.index)  # it is checked, and not kept
                else:
                    shard.index(store.index).load()

        list(in_parallel(read_index, store.shards))

    def codes(self, store: Store, scope: Scope, lists: Ints | None) -> Codes:
        return np.concatenate(codes_of_parts(lists, store.index, scope.parts, cores()))

    def scan(self, store: Store, scope: Scope, rotated: Floats, depth: int, probes: Ints | None) -> list[TopRows]:
        return scan_parts(rotated, depth, probes, store.index, scope.parts, cores())


def codes_of_parts(lists: Ints | None, kind: IndexKind, parts: Sequence[ScopedShard], threads: int) -> list[Codes]:
    """For each part, the codes of its rows that are in the scope. A Dask worker calls this too."""

    def codes_of(part: ScopedShard) -> Codes:
        with part.shard.slot():
            return part.shard.index(kind).codes(part.ids() - part.shard.first_id, lists)

    return list(in_parallel(codes_of, parts, threads))


def scan_parts(
    rotated: Floats, depth: int, probes: Ints | None, kind: IndexKind, parts: Sequence[ScopedShard], threads: int
) -> list[TopRows]:
    """Scan some shards as `Scanner.scan` does a bank. Both ways give the same rows. A Dask worker calls this too."""
    if any(part.shard.is_streamed for part in parts):
        threads += 1  # to read the next shard while the others scan
    if _gain_by_sharing(len(rotated), depth, probes, parts):
        return BatchScan(kind, rotated, depth, probes, threads).run(parts)
    return scan_above_floors(kind, parts, rotated, depth, probes, threads)


def _gain_by_sharing(queries: int, depth: int, probes: Ints | None, parts: Sequence[ScopedShard]) -> bool:
    """Whether reading the codes once for all queries is worth ranking each shard's rows."""
    if queries > FEW_QUERIES:
        return True
    if queries == 1 or probes is not None:  # a few queries seldom want the same lists
        return False
    return depth < max(DEEP_ROWS, DEEP_SHARE * sum(part.shard.rows for part in parts))
