"""A region: the rows nearest to a few guiding queries, with a copy of their codes that many queries can then scan.

Only the guides scan the bank. What follows costs the same whatever else the bank holds.
"""

import math
from functools import cached_property

import numpy as np
import pyarrow as pa

from sentsift.arrays import Floats, Ints, run_starts, slices
from sentsift.indexer.index.blocks import padded_sizes
from sentsift.indexer.index.faiss_runtime import single_threaded
from sentsift.indexer.index.flat import FlatBlocks, packed_blocks
from sentsift.indexer.index.open_index import OpenIndex
from sentsift.indexer.search.batch_scan import BATCH_QUERIES
from sentsift.indexer.search.exact import scan_exactly
from sentsift.indexer.search.scanners import scanner_for
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.top_rows import TopRows
from sentsift.indexer.search.widening import Scan, scan_widening
from sentsift.indexer.storage.store import Store
from sentsift.parallel import cores, in_parallel
from sentsift.progress import progress

RESULTS_AT_ONCE = 1 << 19
"""About the most rows that a thread's queries are given in one pass, which bounds its memory."""
PAIRS_AT_ONCE = 1 << 25
"""About the most pairs of a query and a row in one pass, which cannot be interrupted."""
PACKED_AT_ONCE = 1 << 14
"""The codes of this many rows, which are a whole number of blocks, stay in the processor's cache."""


def region_around(store: Store, scope: Scope, guides: Floats, depths: Ints, exact: bool) -> "Region":
    """The best rows of unit guides, (guides, dimensions), each to its own depth. Guides of one depth share a pass.

    Unless `exact`, they are the best by their codes. Rows at a region's edge matter too little to be scored again.
    """
    if exact:
        scans = [Scan(scan_exactly(store, scope, guides, depths.tolist()), lists=None)]
    else:
        rotated = store.coder.rotate(guides)
        scans = [scan_widening(store, scope, rotated[depths == depth], depth) for depth in np.unique(depths).tolist()]
    ids = np.concatenate([top.ids for scan in scans for top in scan.tops])
    read_lists = [scan.lists for scan in scans if scan.lists is not None]
    return Region(store, scope, ids, np.unique(np.concatenate(read_lists)) if read_lists else None)


class Region(Scope):
    """Those rows of a scope that have these ids, which may repeat. If `lists` are given, the rows are all in those."""

    def __init__(self, store: Store, scope: Scope, ids: Ints, lists: Ints | None = None) -> None:
        ids = np.sort(ids)
        self._ids = ids[run_starts(ids)]
        self._lists = lists
        self._store = store
        self._surrounding_rows = scope.rows
        self.ruled_out = scope.ruled_out
        self.parts = scope.parts_with(self._ids)

    @property
    def rivals(self) -> int:
        return self._surrounding_rows

    def scan(self, rotated: Floats, depth: int) -> list[TopRows]:
        """Scan the region as `Scanner.scan` does a bank."""
        index = self._index

        def search(batch: slice) -> list[TopRows]:
            single_threaded()
            scores, places = index.search(rotated[batch], min(depth, self.rows), probes=None, allowed=None)
            return [TopRows.of(self._ids[places[query]], scores[query], depth) for query in range(len(scores))]

        bounds = BATCH_QUERIES, RESULTS_AT_ONCE // depth, PAIRS_AT_ONCE // self.rows, math.ceil(len(rotated) / cores())
        tops: list[TopRows] = []
        with progress("Searching the region", len(rotated), " queries") as advance:
            for batch_tops in in_parallel(search, slices(len(rotated), max(1, min(bounds)))):
                tops += batch_tops
                advance(len(batch_tops))
        return tops

    @cached_property
    def _index(self) -> OpenIndex:
        coder = self._store.coder
        codes = scanner_for(self._store).codes(self._store, self, self._lists)
        blocks = np.empty(int(padded_sizes(len(codes))) * coder.code_bytes, np.uint8)

        def pack(rows: slice) -> None:
            single_threaded()
            piece = packed_blocks(coder, codes[rows])
            blocks[rows.start * coder.code_bytes :][: len(piece)] = piece

        list(in_parallel(pack, slices(len(codes), PACKED_AT_ONCE)))
        return FlatBlocks(coder, pa.py_buffer(blocks), len(codes))
