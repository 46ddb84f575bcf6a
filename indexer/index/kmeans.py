"""Spherical k-means, and finding each row's nearest centroid.

FAISS can do both, but its wheels carry an old OpenBLAS that does not recognise many recent processors, and is then ten
times as slow as NumPy's.
"""

import numpy as np

from sentsift.arrays import Floats, Ints, places_by_group, slices, unit
from sentsift.parallel import with_checkpoints

ROUNDS = 10
ROWS_AT_ONCE = 512
"""The scores of this many stay in the processor's cache."""
GRID_STEPS = 2048
"""Vectors are scaled by this and rounded. For a row of a length below 4, every sum of products is then a whole
number that float32 holds exactly. So its centroid depends on neither the processor nor the threads."""


def nearest_directions(rows: Floats, directions: Floats) -> Ints:
    """For each of (rows, width), the number of the unit vector in (directions, width) that scores highest with it."""
    columns = np.rint(directions * GRID_STEPS).T
    numbers = np.empty(len(rows), np.int64)
    for batch in with_checkpoints(slices(len(rows), ROWS_AT_ONCE)):
        numbers[batch] = (np.rint(rows[batch] * GRID_STEPS) @ columns).argmax(axis=1)
    return numbers


def fit_directions(rows: Floats, count: int) -> Floats:
    """Unit vectors, (count, width), around which the rows cluster. The rows must be in random order."""
    random = np.random.default_rng(0)
    directions = unit(rows[:count])
    for _ in range(ROUNDS):
        for number, members in enumerate(places_by_group(nearest_directions(rows, directions), count)):
            # A direction that is no row's nearest starts again from any row.
            total = rows[members].sum(axis=0) if len(members) else rows[random.integers(len(rows))]
            directions[number] = unit(total)
    return directions
