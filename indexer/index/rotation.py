"""The seeded rotation that comes before the codes, and the index file that carries it.

A shard's index file is a FAISS `IndexPreTransform`: a header that names this rotation, then an inner index of the
codes. So other programs can search the file with the encoder's own vectors. sentsift rotates its queries once for all
shards and searches the inner indexes, and no other module needs to know what surrounds them.

The header is written and skipped here and not by FAISS, because faiss-gpu does not know the rotation and would refuse
the whole file.
"""

import struct
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import faiss
import numpy as np

from sentsift.arrays import Floats
from sentsift.indexer.index import hadamard

FaissIndex: TypeAlias = Any
"""FAISS's classes are made by SWIG, and have no types."""

ROTATION_SEED = 1
WIDTH_STEP = 64

_INDEX_HEADER = struct.Struct("<4s i q q q ? i i")
"""The kind of index, dimensions, rows, two unused numbers, whether it is trained, the metric, how many transforms."""
_ROTATION_HEADER = struct.Struct("<4s i i i ?")
"""The kind of transform, its seed, the dimensions before and after it, whether it is trained."""
_UNUSED = 1 << 20


def rotated_width(dimensions: int) -> int:
    """How many dimensions a vector has after the rotation: the next multiple of 64."""
    return -(-dimensions // WIDTH_STEP) * WIDTH_STEP


def rotate(vectors: Floats) -> Floats:
    """Rotate (rows, dimensions) to float32 (rows, rotated width). Inner products stay as they were."""
    dimensions = vectors.shape[1]
    index = _rotating_index(dimensions)
    if index is None:
        return hadamard.rotate(vectors, rotated_width(dimensions), ROTATION_SEED)
    # The work is short, and OpenMP's other threads would spin for longer afterwards, on cores that the scan needs.
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        rotated: Floats = index.chain.at(0).apply(vectors)
    finally:
        faiss.omp_set_num_threads(threads)
    return rotated


def serialise_index(inner: FaissIndex, dimensions: int) -> memoryview:
    """The bytes of a shard's index file, from an index of rotated vectors that had `dimensions` before."""
    header = _INDEX_HEADER.pack(b"IxPT", dimensions, inner.ntotal, _UNUSED, _UNUSED, True, inner.metric_type, 1)
    header += _ROTATION_HEADER.pack(b"HR64", ROTATION_SEED, dimensions, inner.d, True)
    writer = faiss.VectorIOWriter()
    faiss.copy_array_to_vector(np.frombuffer(header, np.uint8), writer.data)
    faiss.write_index(inner, writer)
    return memoryview(faiss.vector_to_array(writer.data))


def read_inner_index(path: Path) -> FaissIndex:
    """The inner index of a shard's index file. It takes queries that are already rotated."""
    with path.open("rb") as file:
        # FAISS takes a path only as UTF-8, and fails obscurely if the file has just gone, so we open it ourselves.
        # But FAISS's own reading is faster than a callback, so where the open file has a path, FAISS is given that.
        descriptor_path = Path(f"/proc/self/fd/{file.fileno()}")
        if descriptor_path.exists():
            reader = faiss.FileIOReader(str(descriptor_path))
        else:
            reader = faiss.PyCallbackIOReader(file.read)
        header = np.empty(_INDEX_HEADER.size + _ROTATION_HEADER.size, np.uint8)
        reader(faiss.swig_ptr(header), 1, len(header))
        return faiss.read_index(reader)


@cache
def _rotating_index(dimensions: int) -> FaissIndex | None:
    """An empty index that owns FAISS's own rotation, which is faster than ours. None if this FAISS lacks it."""
    try:
        return faiss.index_factory(dimensions, f"HRk{ROTATION_SEED},Flat")
    except RuntimeError:
        return None
