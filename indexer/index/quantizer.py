"""Vectors to FAISS fast-scan codes: a seeded rotation, then four bits for each pair of dimensions.

Halved codes keep only each dimension's sign.

A rotated unit vector's components are close to Gaussian, so one fixed codebook suits any text. Nothing is
trained: a bank of one row can be built, and every shard scores a row alike.
"""

from functools import cache
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Floats, Ints
from sentsift.errors import InputError
from sentsift.indexer.index import rotation

DISTORTION = {False: 0.108, True: 1 - 2 / np.pi}
"""The share of a Gaussian's variance that the codebook loses, by whether codes are halved."""
_STEPS = 32  # of the look-up grid, to a standard deviation


def _ring(points: int, radius: float, turn: float) -> NDArray[Any]:
    return radius * np.exp(2j * np.pi * (np.arange(points) + turn) / points)


_CENTROIDS = np.concatenate([[0], _ring(6, 0.92, 0), _ring(9, 1.91, 0.5)])
"""The arrangement that k-means finds for a plane Gaussian, as complex numbers."""


class Coder:
    def __init__(self, dimensions: int, halved: bool | None = False) -> None:
        self._dimensions, self.halved = dimensions, bool(halved)
        self.width = rotation.rotated_width(dimensions)
        """The dimensions after rotation: the next multiple of 64."""
        self.code_bytes = self.width // (8 if halved else 4)

    @classmethod
    def sized(cls, dimensions: int, code_bytes: int | None) -> "Coder":
        full = cls(dimensions).code_bytes
        if code_bytes not in (None, full, full // 2):
            raise InputError(
                f"This encoder's {dimensions} dimensions make codes of {full} bytes, or {full // 2} if halved. "
                "Pass one of the two as --code-bytes."
            )
        return cls(dimensions, code_bytes == full // 2)

    @property
    def noise(self) -> float:
        """The standard deviation of a scan score's error, for a unit query."""
        lost = DISTORTION[self.halved]
        return float(np.sqrt(lost * (1 - lost) / self.width))

    @property
    def centroids(self) -> Floats:
        """(16, 2), or if halved (16, 4): what four bits stand for."""
        if self.halved:
            signs = (np.arange(16)[:, None] >> np.arange(4) & 1) * 2 - 1
            return np.asarray(signs * np.sqrt(2 / np.pi / self.width), np.float32)
        return np.asarray(_CENTROIDS / np.sqrt(self.width), np.complex64).view(np.float32).reshape(-1, 2)

    def rotate(self, vectors: Floats) -> Floats:
        return rotation.rotate(vectors)

    def unrotate(self, vector: Floats) -> Floats:
        return self.rotate(np.eye(self._dimensions, dtype=np.float32)) @ vector

    def codes(self, rotated: Floats) -> NDArray[np.uint8]:
        """(rows, code_bytes). A look-up on a fine grid is ten times as fast as FAISS's own search."""
        if self.halved:
            return np.packbits(rotated > 0, axis=1, bitorder="little")
        cells = rotated * np.float32(_STEPS * np.sqrt(self.width))
        cells += 128
        nearest = _nearest_centroids().take(cells.clip(0, 255, out=cells).astype(np.uint8).view("<u2"))
        return np.asarray(nearest[:, 0::2] | (nearest[:, 1::2] << 4))

    def serialised_index(self, codes: NDArray[np.uint8]) -> memoryview:
        """A FAISS index of these rows that takes queries as the encoder gives them."""
        plain = self._trained(faiss.IndexPQ(self.width, 2 * self.code_bytes, 4, faiss.METRIC_INNER_PRODUCT))
        plain.add_sa_codes(codes)
        packed = faiss.IndexPQFastScan(plain)
        packed.qbs = 0x222  # queries two at a time fit AVX2's registers, where FAISS's three do not
        return self._serialised(packed)

    def serialised_lists(self, codes: NDArray[np.uint8], owners: Ints, count: int) -> memoryview:
        """The same codes, each in its list. The lists' centroids are left out, as all shards share them."""
        shape = self.width, count, 2 * self.code_bytes, 4
        plain = self._trained(faiss.IndexIVFPQ(faiss.IndexFlatIP(self.width), *shape, faiss.METRIC_INNER_PRODUCT))
        plain.by_residual = False
        add_to_lists(plain, codes, owners, np.arange(len(codes)))
        return self._serialised(faiss.IndexIVFPQFastScan(plain))

    def _trained(self, plain: Any) -> Any:
        faiss.copy_array_to_vector(np.tile(self.centroids.ravel(), 2 * self.code_bytes), plain.pq.centroids)
        plain.is_trained = True
        return plain

    def _serialised(self, packed: Any) -> memoryview:
        return rotation.serialise_index(packed, self._dimensions)


def add_to_lists(index: Any, codes: NDArray[np.uint8], owners: Ints, ids: Ints) -> None:
    numbers = owners.astype("<u4").view(np.uint8).reshape(-1, 4)[:, : index.coarse_code_size()]
    index.add_sa_codes(np.hstack([numbers, codes]), ids)


def search_lists(index: Any, rotated: Floats, depth: int, lists: Ints, selector: Any = None) -> tuple[Floats, Ints]:
    """Search each query's own lists. FAISS's wrapper of this call takes no selector, and no probes but the index's."""
    scores, rows = np.empty((len(rotated), depth), np.float32), np.empty((len(rotated), depth), np.int64)
    arrays = rotated, np.ascontiguousarray(lists, np.int64), np.zeros(lists.shape, np.float32), scores, rows
    queries, *others = map(faiss.swig_ptr, arrays)
    settings = faiss.SearchParametersIVF(nprobe=lists.shape[1], sel=selector)
    index.search_preassigned_c(len(rotated), queries, depth, *others, False, settings)
    scores[rows < 0] = -np.inf
    return scores, rows


def has_gpu_indexes() -> bool:
    """Whether this FAISS is faiss-gpu."""
    return hasattr(faiss, "StandardGpuResources")


def single_threaded() -> None:
    """Keep FAISS to the calling thread, which `in_parallel` has already given a core."""
    faiss.omp_set_num_threads(1)


@cache
def _nearest_centroids() -> NDArray[Any]:
    axis = (np.arange(256) + 0.5 - 128) / _STEPS
    grid = (axis[None, :] + 1j * axis[:, None]).reshape(-1, 1)
    return np.asarray(np.abs(grid - _CENTROIDS).argmin(axis=1), np.uint8)
