"""From vectors to codes: a seeded rotation, then four bits for each pair of dimensions.

A rotated unit vector's components are close to Gaussian, so one fixed codebook suits any text. Nothing is
trained: a bank of one row can be built, and every shard scores a row alike.

Halved codes keep only each dimension's sign, so their four bits stand for four dimensions.
"""

from functools import cache
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Floats
from sentsift.errors import InputError
from sentsift.indexer.index import rotation
from sentsift.indexer.index.rotation import FaissIndex

Codes = NDArray[np.uint8]
"""(rows, code bytes). Each byte holds two numbers of centroids, the first in its low four bits."""

CENTROID_BITS = 4
FULL_DISTORTION = 0.108
"""The share of a Gaussian's variance that the codebook loses."""
HALVED_DISTORTION = 1 - 2 / np.pi

GRID_CELLS = 256
"""Along each axis of the grid on which a pair of dimensions finds its nearest centroid. A cell's number is a byte."""
CELLS_PER_DEVIATION = 32


def _ring(points: int, radius: float, turn: float) -> NDArray[Any]:
    """Evenly spaced points on a circle, as complex numbers. `turn` shifts them by that share of their spacing."""
    return radius * np.exp(2j * np.pi * (np.arange(points) + turn) / points)


_PLANE_CENTROIDS = np.concatenate([[0], _ring(6, 0.92, 0), _ring(9, 1.91, 0.5)])
"""The 16 centroids that k-means finds for a standard Gaussian in the plane, as complex numbers."""


class Coder:
    """Makes the codes of one encoder's vectors."""

    def __init__(self, dimensions: int, halved: bool = False) -> None:
        self.dimensions = dimensions
        self.halved = halved
        self.width = rotation.rotated_width(dimensions)
        """The dimensions after the rotation."""
        dimensions_per_byte = 8 if halved else 4
        self.code_bytes = self.width // dimensions_per_byte
        self.subspaces = 2 * self.code_bytes
        """How many groups of dimensions a code has, each of which takes four bits."""

    @classmethod
    def with_code_bytes(cls, dimensions: int, code_bytes: int | None) -> "Coder":
        """The coder that the user's --code-bytes asks for. A size that is neither full nor half is refused."""
        full_bytes = cls(dimensions).code_bytes
        halved_bytes = full_bytes // 2
        if code_bytes not in (None, full_bytes, halved_bytes):
            raise InputError(
                f"This encoder's {dimensions} dimensions make codes of {full_bytes} bytes, "
                f"or {halved_bytes} if halved. Pass one of the two as --code-bytes."
            )
        return cls(dimensions, halved=code_bytes == halved_bytes)

    @property
    def noise(self) -> float:
        """The standard deviation of a scan score's error, for a unit query."""
        lost = HALVED_DISTORTION if self.halved else FULL_DISTORTION
        return float(np.sqrt(lost * (1 - lost) / self.width))

    @property
    def centroids(self) -> Floats:
        """The values that each setting of four bits stands for: (16, 2), or (16, 4) if halved."""
        if self.halved:
            bits = (np.arange(16)[:, None] >> np.arange(CENTROID_BITS)) & 1
            mean_magnitude = np.sqrt(2 / np.pi / self.width)
            return np.asarray(np.where(bits, mean_magnitude, -mean_magnitude), np.float32)
        points = _PLANE_CENTROIDS / np.sqrt(self.width)
        return np.stack([points.real, points.imag], axis=1).astype(np.float32)

    def rotate(self, vectors: Floats) -> Floats:
        """From (rows, dimensions) to (rows, width)."""
        return rotation.rotate(vectors)

    def unrotate(self, rotated: Floats) -> Floats:
        """From one vector (width,) back to (dimensions,)."""
        matrix = self.rotate(np.eye(self.dimensions, dtype=np.float32))
        return matrix @ rotated

    def codes(self, rotated: Floats) -> Codes:
        """The codes of (rows, width). A look-up on a fine grid is ten times as fast as FAISS's own search."""
        if self.halved:
            return np.packbits(rotated > 0, axis=1, bitorder="little")
        # A component's standard deviation is 1 / sqrt(width).
        cells = rotated * np.float32(CELLS_PER_DEVIATION * np.sqrt(self.width))
        cells += GRID_CELLS // 2
        cells.clip(0, GRID_CELLS - 1, out=cells)
        # The bytes of two neighbouring dimensions, read as one 16-bit number, are their place on the grid.
        grid_places = cells.astype(np.uint8).view("<u2")
        nearest = _nearest_centroids().take(grid_places)
        return np.asarray(nearest[:, 0::2] | (nearest[:, 1::2] << CENTROID_BITS))

    def install_codebook(self, index: FaissIndex) -> None:
        """Give an empty product-quantised FAISS index our centroids, in place of training it."""
        faiss.copy_array_to_vector(np.tile(self.centroids.ravel(), self.subspaces), index.pq.centroids)
        index.is_trained = True


@cache
def _nearest_centroids() -> NDArray[np.uint8]:
    """For each place on the grid, the number of the centroid that is nearest to the middle of its cell."""
    axis = (np.arange(GRID_CELLS) + 0.5 - GRID_CELLS // 2) / CELLS_PER_DEVIATION
    middles = (axis[None, :] + 1j * axis[:, None]).reshape(-1, 1)
    return np.asarray(np.abs(middles - _PLANE_CENTROIDS).argmin(axis=1), np.uint8)
