"""Ridge regression on a sparse matrix."""

import numpy as np
from scipy import sparse

from sentsift.arrays import Floats
from sentsift.parallel import checkpoint

TINY = 1e-30
"""Added to divisors, which are zero for a column of targets that is all zero."""


def ridge(design: sparse.csr_array, targets: Floats, penalty: float, steps: int) -> Floats:
    """Solve (XᵀX + penalty·I) W = XᵀY by conjugate gradients, preconditioned with that matrix's diagonal.

    SciPy's solvers take one column of Y at a time. This takes all at once, each with a step size of its own.

    Args:
        design: X, of shape (rows, features).
        targets: Y, of shape (rows, outputs).
        penalty: The weight of the squared length of W.
        steps: How many iterations to run.

    Returns:
        W, of shape (features, outputs).
    """
    inverse_diagonal = 1 / ((design * design).sum(axis=0) + penalty)[:, None]
    residual = design.T @ np.ascontiguousarray(targets)
    solution: Floats = np.zeros_like(residual)
    direction = residual * inverse_diagonal
    residual_size = (residual * direction).sum(axis=0)
    for _ in range(steps):
        checkpoint()
        matrix_times_direction = design.T @ (design @ direction) + penalty * direction
        step_size = residual_size / ((direction * matrix_times_direction).sum(axis=0) + TINY)
        solution += step_size * direction
        residual -= step_size * matrix_times_direction
        previous_size = residual_size
        residual_size = (residual * residual * inverse_diagonal).sum(axis=0)
        direction = residual * inverse_diagonal + residual_size / (previous_size + TINY) * direction
    return solution
