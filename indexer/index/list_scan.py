"""FAISS's fast scan of lists of codes that lie anywhere in memory, such as in a mapped file.

FAISS itself can only read such a file whole, into memory of its own.
"""

from functools import lru_cache
from typing import Any

import faiss
import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints
from sentsift.indexer.index.blocks import padded_sizes
from sentsift.indexer.index.quantizer import CENTROID_BITS, Coder
from sentsift.indexer.index.rotation import FaissIndex

ID_BYTES = 8
MIN_DEPTH = 2
"""Asked for only one row, FAISS gets the high scores of vectors with 768 or more dimensions wrong."""


def index_over(coder: Coder, sizes: Ints, block_addresses: Ints, id_addresses: Ints) -> FaissIndex:
    """An inverted index of lists that have so many rows, and their blocks of codes and their ids at these addresses.

    It points to that memory, which the caller must keep for as long as it uses the index. On Windows it has a copy.
    """
    centroids = _zero_centroids(len(sizes), coder.width)
    index = faiss.IndexIVFPQFastScan(
        centroids, coder.width, len(sizes), coder.subspaces, CENTROID_BITS, faiss.METRIC_INNER_PRODUCT
    )
    coder.install_codebook(index)
    index.by_residual = False
    index.ntotal = int(sizes.sum())
    if hasattr(faiss, "OnDiskInvertedLists"):
        _point_to_lists(index, sizes, block_addresses, id_addresses)
    else:
        _copy_lists(index, sizes, block_addresses, id_addresses)
    return index


def search_lists(
    index: FaissIndex, rotated: Floats, depth: int, probes: Ints, selector: Any = None
) -> tuple[Floats, Ints]:
    """Search each query's own lists in a FAISS inverted index. See `OpenIndex.search` for the arguments.

    This calls FAISS's C function, since its Python wrapper takes no selector, and only the index's own `nprobe`.
    """
    probes = np.ascontiguousarray(probes, np.int64)
    centroid_scores = np.zeros(probes.shape, np.float32)
    asked_depth = max(depth, MIN_DEPTH)
    scores = np.empty((len(rotated), asked_depth), np.float32)
    rows = np.empty((len(rotated), asked_depth), np.int64)
    store_pairs = False
    index.search_preassigned_c(
        len(rotated),
        faiss.swig_ptr(rotated),
        asked_depth,
        faiss.swig_ptr(probes),
        faiss.swig_ptr(centroid_scores),
        faiss.swig_ptr(scores),
        faiss.swig_ptr(rows),
        store_pairs,
        faiss.SearchParametersIVF(nprobe=probes.shape[1], sel=selector),
    )
    scores[rows < 0] = -np.inf
    return scores[:, :depth], rows[:, :depth]


def search_above(index: FaissIndex, query: Floats, floor: float, lists: Ints, selector: Any) -> tuple[Floats, Ints]:
    """The scores and ids of the rows in these distinct lists that beat the floor, and perhaps of some that reach it.

    The floor must be minus infinity or a score that this query has given. FAISS turns it into 16 bits, and one that no
    code could score would wrap around.
    """
    if not len(lists):
        return np.empty(0, np.float32), NO_IDS
    only_these = _choice_of(lists.astype(np.int64).tobytes())
    parameters = faiss.SearchParametersIVF(nprobe=len(lists), quantizer_params=only_these, sel=selector)
    _, scores, ids = index.range_search(query[None], floor, params=parameters)
    return scores, ids


@lru_cache(64)
def _choice_of(lists: bytes) -> Any:
    """A search above a floor picks its own lists, so it is given no others to pick from. Shards share the choice."""
    return faiss.SearchParameters(sel=faiss.IDSelectorBatch(np.frombuffer(lists, np.int64)))


@lru_cache(8)
def _zero_centroids(count: int, width: int) -> FaissIndex:
    """FAISS wants a centroid for each list, but its callers here have chosen their lists."""
    centroids = faiss.IndexFlatIP(width)
    centroids.add(np.zeros((count, width), np.float32))
    return centroids


def _point_to_lists(index: FaissIndex, sizes: Ints, block_addresses: Ints, id_addresses: Ints) -> None:
    """FAISS's lists "on disk" are only a table, with a size, a capacity and an offset for each list.

    A list's codes are at its offset from a base, which stays 0 here. Its ids are `capacity * code_size` bytes further.
    So with a `code_size` of 1, the capacity can say where they are. If it is negative, FAISS's unsigned sum wraps
    around to the right address all the same.
    """
    table = np.column_stack([sizes, id_addresses - block_addresses, block_addresses]).astype(np.int64)
    lists = faiss.OnDiskInvertedLists()
    lists.nlist = len(sizes)
    lists.code_size = index.code_size
    lists.prefetch_nthread = 0  # or else each search would start 32 threads to read ahead
    lists.lists.resize(len(sizes))
    faiss.memcpy(lists.lists.data(), faiss.swig_ptr(table), table.nbytes)
    index.replace_invlists(lists)
    index.referenced_objects.append(lists)
    lists.code_size = 1  # The index had to see its own to accept the lists, but a fast scan does not use it.


def _copy_lists(index: FaissIndex, sizes: Ints, block_addresses: Ints, id_addresses: Ints) -> None:
    lists = index.invlists
    block_bytes = padded_sizes(sizes) * index.code_size
    for number in np.flatnonzero(sizes).tolist():
        blocks = faiss.cast_integer_to_void_ptr(int(block_addresses[number]))
        ids = faiss.cast_integer_to_void_ptr(int(id_addresses[number]))
        lists.resize(number, int(sizes[number]))
        faiss.memcpy(lists.get_codes(number), blocks, int(block_bytes[number]))
        faiss.memcpy(lists.get_ids(number), ids, int(sizes[number]) * ID_BYTES)
