"""A bank's codes held on GPUs, and their scan with PyTorch."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray

from sentsift.arrays import Floats, Ints, Mask, slices, slices_by_weight
from sentsift.errors import InputError
from sentsift.indexer.index.protocol import IndexKind
from sentsift.indexer.index.quantizer import Codes
from sentsift.indexer.search.gpu.ranking import BARRED, Ranked, merged
from sentsift.indexer.search.gpu.torch_scan import best_rows, rounded, rounded_table, unpacked
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.top_rows import TopRows
from sentsift.indexer.storage.shard import Shard
from sentsift.indexer.storage.store import Store
from sentsift.parallel import checkpoint
from sentsift.progress import Advance, progress

SLAB_ROWS = 1 << 26
"""About the most rows that one slab has."""
BATCH_QUERIES = 256

_codes_by_store: "WeakKeyDictionary[Store, ResidentCodes]" = WeakKeyDictionary()
_loading_lock = threading.Lock()


def read_plain_codes(kind: IndexKind, shard: Shard, device: str) -> tuple[torch.Tensor, Ints]:
    """Read a shard's codes onto a device, as (rows, code bytes) in the order of the ids, and each row's list."""
    packed = shard.open_index(kind).packed()
    with_padding = unpacked(packed.blocks, kind.coder.code_bytes, device)
    return with_padding[packed.positions], packed.list_numbers


@dataclass(frozen=True)
class _Slab:
    """Neighbouring shards as one tensor, since a GPU scans one shard in less time than it takes to start a scan."""

    first_id: int
    codes: torch.Tensor
    """(rows, code bytes)."""

    @classmethod
    def load(cls, kind: IndexKind, shards: Sequence[Shard], device: str, advance: Advance) -> "_Slab":
        rows = sum(shard.rows for shard in shards)
        codes = torch.empty((rows, kind.coder.code_bytes), dtype=torch.uint8, device=device)
        slab = cls(shards[0].first_id, codes)
        for shard in shards:
            shard_codes, _ = read_plain_codes(kind, shard, device)
            codes[slab._rows_of(shard)] = shard_codes
            advance(shard.rows)
        return slab

    def barred(self, scope: Scope) -> Mask | None:
        """Which of the slab's rows are outside the scope, or None if all are inside."""
        stop_id = self.first_id + len(self.codes)
        parts = [part for part in scope.parts if self.first_id <= part.shard.first_id < stop_id]
        if sum(part.rows for part in parts) == len(self.codes):
            return None
        barred = np.ones(len(self.codes), bool)
        for part in parts:
            barred[self._rows_of(part.shard)] = ~part.mask()
        return barred

    def _rows_of(self, shard: Shard) -> slice:
        start = shard.first_id - self.first_id
        return slice(start, start + shard.rows)


class ResidentCodes:
    """All codes of a bank, spread evenly over the devices of its placement. Get them from `ResidentCodes.of`."""

    def __init__(self, store: Store) -> None:
        self._table, self._table_step = rounded_table(store.coder.centroids)
        devices = store.placement.devices
        shard_rows = np.array([shard.rows for shard in store.shards])
        total_rows = int(shard_rows.sum())
        self._code_bytes = total_rows * store.coder.code_bytes
        slab_rows = min(SLAB_ROWS, math.ceil(total_rows / len(devices)))
        self._slabs: list[_Slab] = []
        try:
            with progress("Loading the bank on the GPU", total_rows) as advance:
                for run, device in zip(slices_by_weight(shard_rows, slab_rows), cycle(devices)):
                    self._slabs.append(_Slab.load(store.index, store.shards[run], device, advance))
        except torch.OutOfMemoryError:
            self._slabs.clear()  # or the error's traceback would keep them on the GPU
            raise self._no_room_error() from None

    @classmethod
    def of(cls, store: Store) -> "ResidentCodes":
        """The store's codes. They are loaded when first asked for, and freed with the store."""
        with _loading_lock:
            if store not in _codes_by_store:
                _codes_by_store[store] = cls(store)
            return _codes_by_store[store]

    def codes(self, ids: Ints) -> Codes:
        """The codes of ascending ids, copied from the devices."""
        starts = np.searchsorted(ids, [slab.first_id for slab in self._slabs])
        ids_by_slab = zip(self._slabs, np.split(ids, starts[1:]), strict=True)
        return np.concatenate([slab.codes[own_ids - slab.first_id].cpu().numpy() for slab, own_ids in ids_by_slab])

    def scan(self, scope: Scope, rotated: Floats, depth: int) -> list[TopRows]:
        """Scan every code, as `Scanner.scan` does."""
        integer_queries, query_steps = rounded(rotated)
        barred = [slab.barred(scope) for slab in self._slabs]
        tops: list[TopRows] = []
        for batch in slices(len(rotated), BATCH_QUERIES):
            checkpoint()
            try:
                integer_scores, ids = self._best_on_each_device(integer_queries[batch], depth, barred)
            except torch.OutOfMemoryError:
                raise self._no_room_error() from None
            scores = (integer_scores * query_steps[batch] * self._table_step).astype(np.float32)
            scores[integer_scores == BARRED] = -np.inf
            for query_ids, query_scores in zip(ids, scores, strict=True):
                tops.append(TopRows.of(query_ids, query_scores, depth))
        return tops

    def _best_on_each_device(
        self, queries: NDArray[np.int8], depth: int, barred: list[Mask | None]
    ) -> tuple[NDArray[np.int32], Ints]:
        """The scores and ids of each device's `depth` best rows, side by side as (queries, rows)."""
        devices = {slab.codes.device for slab in self._slabs}
        table_on = {device: torch.from_numpy(self._table).to(device) for device in devices}
        queries_on = {device: torch.from_numpy(queries).to(device) for device in devices}
        best_on: dict[torch.device, Ranked] = {}
        for slab, slab_barred in zip(self._slabs, barred, strict=True):
            device = slab.codes.device
            scores, positions = best_rows(slab.codes, table_on[device], queries_on[device], depth, slab_barred)
            best_on[device] = merged(best_on.get(device), (scores, positions + slab.first_id), depth)
        # Copying waits for a device, so it starts only now that all of them have been given their work.
        all_scores = np.hstack([scores.cpu().numpy() for scores, _ in best_on.values()])
        all_ids = np.hstack([ids.cpu().numpy() for _, ids in best_on.values()])
        return all_scores, all_ids

    def _no_room_error(self) -> InputError:
        return InputError(
            f"The GPU has no room to search this bank, whose codes take {self._code_bytes / 1e9:.1f} GB. "
            "Free some of its memory, or pass --device cpu."
        )
