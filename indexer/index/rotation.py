"""The seeded rotation that comes before the codes, and the index file that carries it.

A shard's index file is a FAISS `IndexPreTransform`: this rotation, then an inner index of the codes. So other programs
can search the file with the encoder's own vectors. sentsift rotates its queries once for all shards and searches the
inner indexes, and no other module needs to know what surrounds them.
"""

from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import faiss

from sentsift.arrays import Floats

FaissIndex: TypeAlias = Any
"""FAISS's classes are made by SWIG, and have no types."""

ROTATION_SEED = 1


def rotated_width(dimensions: int) -> int:
    """How many dimensions a vector has after the rotation: the next multiple of 64."""
    return int(_empty_index(dimensions).index.d)


def rotate(vectors: Floats) -> Floats:
    """Rotate (rows, dimensions) to float32 (rows, rotated width). Inner products stay as they were."""
    rotated: Floats = _rotation(vectors.shape[1]).apply(vectors)
    return rotated


def serialise_index(inner: FaissIndex, dimensions: int) -> memoryview:
    """The bytes of a shard's index file, from an index of rotated vectors that had `dimensions` before."""
    return memoryview(faiss.serialize_index(faiss.IndexPreTransform(_rotation(dimensions), inner)))


def read_inner_index(path: Path) -> FaissIndex:
    """The inner index of a shard's index file. It takes queries that are already rotated."""
    with path.open("rb") as file:
        # FAISS takes a path only as UTF-8, and fails obscurely if the file has just gone, so we open it ourselves.
        # But FAISS's own reading is faster than a callback, so where the open file has a path, FAISS is given that.
        descriptor_path = Path(f"/proc/self/fd/{file.fileno()}")
        source = str(descriptor_path) if descriptor_path.exists() else faiss.PyCallbackIOReader(file.read)
        outer = faiss.read_index(source)
    inner = faiss.downcast_index(outer.index)
    inner.referenced_objects = [outer]  # the outer index owns the inner one's memory
    return inner


def _rotation(dimensions: int) -> Any:
    return _empty_index(dimensions).chain.at(0)


@cache
def _empty_index(dimensions: int) -> FaissIndex:
    """An index with no rows. It is kept because it owns the rotation."""
    return faiss.index_factory(dimensions, f"HRk{ROTATION_SEED},Flat")
