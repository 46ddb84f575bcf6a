"""Ridge regression on a sparse matrix."""

import numpy as np
from scipy import sparse

from sentsift.arrays import Floats


def ridge(design: sparse.csr_array, targets: Floats, penalty: float, steps: int) -> Floats:
    """Solve (XᵀX + penalty·I) W = XᵀY by preconditioned conjugate gradients, for all columns of Y at once."""
    scale = 1 / ((design * design).sum(axis=0) + penalty)[:, None]
    residual = design.T @ np.ascontiguousarray(targets)
    solution: Floats = np.zeros_like(residual)
    direction = residual * scale
    size = (residual * direction).sum(axis=0)
    for _ in range(steps):
        image = design.T @ (design @ direction) + penalty * direction
        step = size / ((direction * image).sum(axis=0) + 1e-30)  # a column of Y may be all zero
        solution += step * direction
        residual -= step * image
        size, previous = (residual * residual * scale).sum(axis=0), size
        direction = residual * scale + size / (previous + 1e-30) * direction
    return solution
