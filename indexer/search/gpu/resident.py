"""A bank's codes held on GPUs, and `scan_codes` for them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import faiss
import numpy as np
import torch

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, ranges, slices, slices_by_weight
from sentsift.errors import InputError
from sentsift.indexer.search.cpu import BATCH_QUERIES, Scanned
from sentsift.indexer.search.gpu.torch_scan import BARRED, best_rows, byte_table, merged, rounded, unpacked
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.shard import Shard
from sentsift.indexer.storage.store import Store
from sentsift.progress import Advance, progress

SLAB_ROWS = 1 << 26


def plain_codes(shard: Shard, row_bytes: int, device: str) -> tuple[torch.Tensor, Ints]:
    """(rows, bytes) in the order of the ids, and in an inverted index each row's list."""
    inner = shard.read_index()
    if not isinstance(inner, faiss.IndexIVF):
        blocks = faiss.rev_swig_ptr(inner.codes.data(), inner.codes.size())
        return unpacked(blocks, row_bytes, device)[: shard.rows], NO_IDS
    sizes = np.array([inner.invlists.list_size(number) for number in range(inner.nlist)])
    padded, filled = -(-sizes // inner.bbs) * inner.bbs, np.flatnonzero(sizes).tolist()
    blocks = [faiss.rev_swig_ptr(inner.invlists.get_codes(own), int(padded[own]) * row_bytes) for own in filled]
    order = np.argsort(
        np.concatenate([faiss.rev_swig_ptr(inner.invlists.get_ids(own), int(sizes[own])) for own in filled])
    )
    places = torch.from_numpy(ranges(np.cumsum(padded) - padded, sizes)[order]).to(device)
    return unpacked(np.concatenate(blocks), row_bytes, device)[places], np.repeat(np.arange(inner.nlist), sizes)[order]


@dataclass(frozen=True)
class _Slab:
    """Neighbouring shards as one tensor, since a GPU scans a shard in less time than it takes to start a scan."""

    first_id: int
    rows: int
    codes: torch.Tensor

    @classmethod
    def load(cls, shards: Sequence[Shard], row_bytes: int, device: str, advance: Advance) -> "_Slab":
        first_id, rows = shards[0].first_id, sum(shard.rows for shard in shards)
        codes = torch.empty((rows, row_bytes), dtype=torch.uint8, device=device)
        for shard in shards:
            codes[shard.first_id - first_id :][: shard.rows] = plain_codes(shard, row_bytes, device)[0]
            advance(shard.rows)
        return cls(first_id, rows, codes)

    def barred(self, scope: Scope) -> Mask | None:
        parts = [part for part in scope.parts if 0 <= part.shard.first_id - self.first_id < self.rows]
        if sum(part.rows for part in parts) == self.rows:
            return None
        barred = np.ones(self.rows, bool)
        for part in parts:
            barred[part.shard.first_id - self.first_id :][: part.shard.rows] = ~part.mask()
        return barred


class Resident:
    def __init__(self, store: Store) -> None:
        self._coder = store.coder
        self._table, self._step = byte_table(self._coder.centroids)
        sizes = np.array([shard.rows for shard in store.shards])
        runs = slices_by_weight(sizes, min(SLAB_ROWS, -(-sizes.sum() // len(store.placement.devices))))
        row_bytes, devices = self._coder.code_bytes, store.placement.devices * len(runs)
        try:
            with progress("Loading the bank on the GPU", int(sizes.sum())) as advance:
                self._slabs = [
                    _Slab.load(store.shards[run], row_bytes, device, advance)
                    for run, device in zip(runs, devices, strict=False)
                ]
        except torch.OutOfMemoryError:
            raise _too_large(int(sizes.sum()) * row_bytes) from None

    @classmethod
    def of(cls, store: Store) -> "Resident":
        with _lock:
            if store not in _known:
                _known[store] = cls(store)
            return _known[store]

    def scan(self, scope: Scope, queries: Floats, depth: int) -> list[Scanned]:
        integers, steps = rounded(queries)
        barred = [slab.barred(scope) for slab in self._slabs]
        found: list[Scanned] = []
        try:
            for batch in slices(len(queries), BATCH_QUERIES):
                scores, ids = self._best(integers[batch], depth, barred)
                scaled = (scores * steps[batch] * self._step).astype(np.float32)
                scaled[scores == BARRED] = -np.inf
                found += map(Scanned.of, ids, scaled, [depth] * len(ids))
        except torch.OutOfMemoryError:
            raise _too_large(sum(slab.codes.nbytes for slab in self._slabs)) from None
        return found

    def _best(self, queries: np.ndarray, depth: int, barred: list[Mask | None]) -> tuple[np.ndarray, np.ndarray]:
        """Every device is given its work before any answer is awaited."""
        devices = {slab.codes.device for slab in self._slabs}
        inputs = {
            device: [torch.from_numpy(array).to(device) for array in (self._table, queries)] for device in devices
        }
        found: dict[torch.device, tuple[torch.Tensor, torch.Tensor]] = {}
        for slab, mask in zip(self._slabs, barred, strict=True):
            device = slab.codes.device
            table, integers = inputs[device]
            scores, rows = best_rows(slab.codes, table, integers, depth, mask)
            found[device] = merged(found.get(device), (scores, rows + slab.first_id), depth)
        best, ids = (np.hstack([part.cpu().numpy() for part in parts]) for parts in zip(*found.values(), strict=True))
        return best, ids


def _too_large(size: int) -> InputError:
    return InputError(
        f"The GPU has no room to search this bank, whose codes take {size / 1e9:.1f} GB. "
        "Free some of its memory, or pass --device cpu."
    )


_lock = threading.Lock()
_known: WeakKeyDictionary[Store, Resident] = WeakKeyDictionary()
