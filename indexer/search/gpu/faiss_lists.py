"""Scanning some lists of an inverted index on GPUs, through faiss-gpu."""

import threading
import warnings
from weakref import WeakKeyDictionary

import faiss
import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.errors import SentsiftWarning
from sentsift.indexer.index import faiss_runtime
from sentsift.indexer.index.ivf import add_to_lists
from sentsift.indexer.index.list_scan import search_lists
from sentsift.indexer.index.rotation import FaissIndex
from sentsift.indexer.search.gpu.resident import read_plain_codes
from sentsift.indexer.search.scope import Scope, ScopedShard
from sentsift.indexer.search.top_rows import TopRows
from sentsift.indexer.storage.store import Store
from sentsift.parallel import in_parallel
from sentsift.progress import Advance, progress

FAISS_GPU_LIMIT = 2048
"""The most rows that faiss-gpu gives a query, and the most lists that it reads for one."""

_indexes_by_store: WeakKeyDictionary[Store, list[FaissIndex]] = WeakKeyDictionary()
_gpu_lock = threading.Lock()
"""Two threads that used one GPU's FAISS resources at once would abort the process."""


def scan_with_faiss(store: Store, rotated: Floats, depth: int, probes: Ints) -> list[TopRows] | None:
    """Scan the whole bank as `Scanner.scan` does, or return None if faiss-gpu cannot.

    It takes no scope, since FAISS ignores a selector on a GPU. Removed rows are left out of its indexes instead.
    """
    if max(depth, probes.shape[1]) > FAISS_GPU_LIMIT or not faiss_runtime.has_gpu_indexes():
        return None

    def search(index: FaissIndex) -> tuple[Floats, Ints]:
        index.nprobe = probes.shape[1]
        return search_lists(index, rotated, depth, probes)

    with _gpu_lock:
        if store not in _indexes_by_store:
            _indexes_by_store[store] = _load_indexes(store)
        indexes = _indexes_by_store[store]
        if not indexes:
            return None
        results = list(in_parallel(search, indexes, len(indexes)))
    scores = np.hstack([device_scores for device_scores, _ in results])
    ids = np.hstack([device_ids for _, device_ids in results])
    return [TopRows.of(query_ids, query_scores, depth) for query_ids, query_scores in zip(ids, scores, strict=True)]


def _load_indexes(store: Store) -> list[FaissIndex]:
    """Deal the shards out to the devices, as one index on each. If FAISS fails, warn and return none."""
    parts = Scope(store).parts
    devices = store.placement.devices[: len(parts)]
    indexes = []
    try:
        with progress("Loading the lists on the GPU", store.rows) as advance:
            for number, device in enumerate(devices):
                own_parts = parts[number :: len(devices)]
                indexes.append(_move_to_device(_joined_index(store, own_parts, advance), device))
    except RuntimeError as error:
        cause = str(error).strip().rpartition("\n")[2]
        message = f"faiss-gpu cannot take this bank ({cause}), so PyTorch searches it."
        warnings.warn(message, SentsiftWarning, stacklevel=1)
        return []
    return indexes


def _joined_index(store: Store, parts: list[ScopedShard], advance: Advance) -> FaissIndex:
    """The codes of several shards as one index of a kind that a GPU takes.

    faiss-gpu has no fast scan of 4-bit codes. So each byte counts as one 8-bit code, whose centroid is those of its two
    halves side by side. It also adds a list's centroid to each code in the list, so the lists' centroids are all zero
    here. They are not needed, as a query's lists have been picked beforehand.
    """
    coder = store.coder
    list_count = store.index.facts().lists
    assert list_count, "only an index with lists gives probes"
    zero_centroids = faiss.IndexFlatIP(coder.width)
    zero_centroids.add(np.zeros((list_count, coder.width), np.float32))
    index = faiss.IndexIVFPQ(zero_centroids, coder.width, list_count, coder.code_bytes, 8, faiss.METRIC_INNER_PRODUCT)

    every_byte = np.arange(256)
    byte_centroids = np.hstack([coder.centroids[every_byte & 15], coder.centroids[every_byte >> 4]])
    faiss.copy_array_to_vector(np.tile(byte_centroids.ravel(), coder.code_bytes), index.pq.centroids)
    index.is_trained = True

    for part in parts:
        codes, list_numbers = read_plain_codes(store.index, part.shard, "cpu")
        is_live = part.mask()
        add_to_lists(index, codes.numpy()[is_live], list_numbers[is_live], part.ids())
        advance(part.rows)
    return index


def _move_to_device(index: FaissIndex, device: str) -> FaissIndex:
    if device == "cpu":
        return index
    gpu_number = int(device.partition(":")[2] or 0)
    options = faiss.GpuClonerOptions()
    options.useFloat16 = True  # a query's look-up tables would not fit the GPU's shared memory otherwise
    return faiss.index_cpu_to_gpu(faiss.StandardGpuResources(), gpu_number, index, options)
