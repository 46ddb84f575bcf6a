"""An inverted index on GPUs, through faiss-gpu. Whatever that cannot do goes to PyTorch."""

import threading
import warnings
from typing import Any
from weakref import WeakKeyDictionary

import faiss
import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.errors import SentsiftWarning
from sentsift.indexer.index import quantizer as codes
from sentsift.indexer.search.cpu import Scanned
from sentsift.indexer.search.gpu.resident import Resident, plain_codes
from sentsift.indexer.search.scope import Part, Scope
from sentsift.indexer.storage.store import Store
from sentsift.parallel import in_parallel
from sentsift.progress import Advance, progress

FAISS_LIMIT = 2048
"""On a GPU, of both the rows and the lists of a query."""


def scan_on_gpus(store: Store, scope: Scope, queries: Floats, depth: int, lists: Ints | None) -> list[Scanned]:
    """`lists` are given only for the whole bank, so FAISS needs no selector, which it would ignore there."""
    suits_faiss = lists is not None and max(depth, lists.shape[1]) <= FAISS_LIMIT and codes.has_gpu_indexes()
    with _lock:  # two threads on one GPU's resources would abort the process
        if suits_faiss and (indexes := _indexes(store)):
            return _scan(indexes, queries, depth, lists)
    return Resident.of(store).scan(scope, queries, depth)


def _indexes(store: Store) -> list[Any]:
    if store not in _known:
        parts, devices = Scope(store).parts, store.placement.devices
        try:
            with progress("Loading the lists on the GPU", store.rows) as advance:
                _known[store] = [
                    _moved(_joined(store, parts[place :: len(devices)], advance), device)
                    for place, device in enumerate(devices[: len(parts)])
                ]
        except RuntimeError as error:
            cause = str(error).strip().rpartition("\n")[2]
            warnings.warn(f"faiss-gpu cannot take this bank ({cause}), so PyTorch searches it.", SentsiftWarning, 1)
            _known[store] = []
    return _known[store]


def _joined(store: Store, parts: list[Part], advance: Advance) -> Any:
    """The same codes as an index that a GPU takes: a byte stands for what its two halves do.

    A GPU adds each list's centroid to its codes, so the centroids are zero, and the lists are picked beforehand.
    """
    coder, count, byte = store.coder, store.info().lists, np.arange(256)
    quantiser = faiss.IndexFlatIP(coder.width)
    quantiser.add(np.zeros((count or 1, coder.width), np.float32))
    index = faiss.IndexIVFPQ(quantiser, coder.width, count, coder.code_bytes, 8, faiss.METRIC_INNER_PRODUCT)
    table = np.hstack([coder.centroids[byte & 15], coder.centroids[byte >> 4]])
    faiss.copy_array_to_vector(np.tile(table.ravel(), coder.code_bytes), index.pq.centroids)
    index.is_trained = True
    for part in parts:
        (plain, owners), live = plain_codes(part.shard, coder.code_bytes, "cpu"), part.mask()
        codes.add_to_lists(index, plain.numpy()[live], owners[live], part.ids())
        advance(part.rows)
    return index


def _moved(index: Any, device: str) -> Any:
    if device == "cpu":
        return index
    options = faiss.GpuClonerOptions()
    options.useFloat16 = True  # a query's tables would not fit the shared memory otherwise
    return faiss.index_cpu_to_gpu(faiss.StandardGpuResources(), int(device.partition(":")[2] or 0), index, options)


def _scan(indexes: list[Any], rotated: Floats, depth: int, lists: Any) -> list[Scanned]:
    def search(index: Any) -> tuple[Floats, Ints]:
        index.nprobe = lists.shape[1]
        return codes.search_lists(index, rotated, depth, lists)

    scores, ids = map(np.hstack, zip(*in_parallel(search, indexes, len(indexes)), strict=True))
    return list(map(Scanned.of, ids, scores, [depth] * len(ids)))


_lock = threading.Lock()
_known: WeakKeyDictionary[Store, list[Any]] = WeakKeyDictionary()
