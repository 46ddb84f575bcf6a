"""The scanner for GPUs. faiss-gpu takes the scans that suit it, and PyTorch all others."""

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.indexer.index.quantizer import Codes
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.top_rows import TopRows
from sentsift.indexer.storage.store import Store


class GpuScanner:
    """Its methods import the rest of this package, so that PyTorch is loaded only for a bank that is on a GPU."""

    reads_only_probes = False

    def serves(self, placement: Placement) -> bool:
        return bool(placement.devices)

    def load(self, store: Store) -> None:
        if store.rows:  # a scan also compiles the kernel
            self.scan(store, Scope(store), np.ones((1, store.coder.width), np.float32), depth=1, probes=None)

    def codes(self, store: Store, scope: Scope, lists: Ints | None) -> Codes:
        from sentsift.indexer.search.gpu.resident import ResidentCodes

        return ResidentCodes.of(store).codes(scope.ids())

    def scan(self, store: Store, scope: Scope, rotated: Floats, depth: int, probes: Ints | None) -> list[TopRows]:
        from sentsift.indexer.search.gpu.faiss_lists import scan_with_faiss
        from sentsift.indexer.search.gpu.resident import ResidentCodes

        if probes is not None:
            tops = scan_with_faiss(store, rotated, depth, probes)
            if tops is not None:
                return tops
        return ResidentCodes.of(store).scan(scope, rotated, depth)
