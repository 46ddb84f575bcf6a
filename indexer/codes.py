"""Vectors to FAISS fast-scan codes: a seeded rotation, then four bits for each pair of dimensions.

A rotated unit vector's components are close to Gaussian, so one fixed codebook suits any text. Nothing is
trained: a bank of one row can be built, and every shard scores a row alike.
"""

from functools import cache
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Floats

ROTATION_SEED = 1
DISTORTION = 0.108
"""The share of a Gaussian's variance that the codebook loses."""
_STEPS = 32  # of the look-up grid, to a standard deviation


def _ring(points: int, radius: float, turn: float) -> NDArray[Any]:
    return radius * np.exp(2j * np.pi * (np.arange(points) + turn) / points)


_CENTROIDS = np.concatenate([[0], _ring(6, 0.92, 0), _ring(9, 1.91, 0.5)])
"""The arrangement that k-means finds for a plane Gaussian, as complex numbers."""


class Coder:
    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._template = faiss.index_factory(dimensions, f"HRk{ROTATION_SEED},Flat")
        self.width: int = self._template.index.d
        """The dimensions after rotation: the next multiple of 64."""

    @property
    def noise(self) -> float:
        """The standard deviation of a scan score's error, for a unit query."""
        return float(np.sqrt(DISTORTION * (1 - DISTORTION) / self.width))

    @property
    def centroids(self) -> Floats:
        """(16, 2): what four bits stand for."""
        return np.asarray(_CENTROIDS / np.sqrt(self.width), np.complex64).view(np.float32).reshape(-1, 2)

    def rotate(self, vectors: Floats) -> Floats:
        rotated: Floats = self._template.chain.at(0).apply(vectors)
        return rotated

    def unrotate(self, vector: Floats) -> Floats:
        return self.rotate(np.eye(self._dimensions, dtype=np.float32)) @ vector

    def codes(self, rotated: Floats) -> NDArray[np.uint8]:
        """(rows, width / 4) bytes. A look-up on a fine grid is ten times as fast as FAISS's own search."""
        cells = rotated * np.float32(_STEPS * np.sqrt(self.width))
        cells += 128
        nearest = _nearest_centroids().take(cells.clip(0, 255, out=cells).astype(np.uint8).view("<u2"))
        return np.asarray(nearest[:, 0::2] | (nearest[:, 1::2] << 4))

    def serialised_index(self, codes: NDArray[np.uint8]) -> memoryview:
        """A FAISS index of these rows that takes queries as the encoder gives them."""
        plain = faiss.IndexPQ(self.width, self.width // 2, 4, faiss.METRIC_INNER_PRODUCT)
        faiss.copy_array_to_vector(np.tile(self.centroids.ravel(), self.width // 2), plain.pq.centroids)
        plain.is_trained = True
        plain.add_sa_codes(codes)
        packed = faiss.IndexPQFastScan(plain)
        packed.qbs = 0x222  # queries two at a time fit AVX2's registers, where FAISS's three do not
        return memoryview(faiss.serialize_index(faiss.IndexPreTransform(self._template.chain.at(0), packed)))


def single_threaded() -> None:
    """Keep FAISS to the calling thread, which `in_parallel` has already given a core."""
    faiss.omp_set_num_threads(1)


@cache
def _nearest_centroids() -> NDArray[Any]:
    axis = (np.arange(256) + 0.5 - 128) / _STEPS
    grid = (axis[None, :] + 1j * axis[:, None]).reshape(-1, 1)
    return np.asarray(np.abs(grid - _CENTROIDS).argmin(axis=1), np.uint8)
