"""FAISS's `HRk` rotation in NumPy, for the builds of FAISS that lack it: faiss-gpu, and faiss-cpu before 1.16.1.

It does the same float32 operations in the same order, so its results are the same to the last bit, and a bank does
not depend on the build that made it. The work is done on (width, rows) arrays, so that each step runs along whole rows.
"""

from functools import cache

import faiss
import numpy as np

from sentsift.arrays import Floats, slices

BATCH_ROWS = 512
"""So few that a batch stays in the processor's cache between the steps."""
WHOLE_ROUNDS = 3
"""The rounds for a width that is a power of two."""
OVERLAPPING_ROUNDS = 4
"""The rounds for any other width."""


def rotate(vectors: Floats, width: int, seed: int) -> Floats:
    """(rows, dimensions), padded with zeros and rotated, as (rows, width)."""
    rotate_columns = _rotate_whole if width.bit_count() == 1 else _rotate_overlapping
    rotated = np.empty((len(vectors), width), np.float32)
    for batch in slices(len(vectors), BATCH_ROWS):
        given = vectors[batch].T
        columns = np.zeros((width, given.shape[1]), np.float32)
        columns[: len(given)] = given
        rotate_columns(columns, _signs(width, seed))
        rotated[batch] = columns.T
    return rotated


def _rotate_whole(columns: Floats, signs: Floats) -> None:
    for round_signs in signs[:WHOLE_ROUNDS]:
        columns *= round_signs
        _transform(columns)
    columns *= np.float32(len(columns) ** (-WHOLE_ROUNDS / 2))


def _rotate_overlapping(columns: Floats, signs: Floats) -> None:
    """The transform needs a power of two, so it takes the first and the last such run of dimensions in turn."""
    width = len(columns)
    run = 1 << (width.bit_length() - 1)
    for number, round_signs in enumerate(signs):
        columns *= round_signs
        part = columns[:run] if number % 2 == 0 else columns[-run:]
        _transform(part)
        part *= np.float32(1) / np.sqrt(np.float32(run))
        _add_and_subtract(columns, width // 2)
    columns *= np.float32(2 ** (-OVERLAPPING_ROUNDS / 2))  # mixing the halves lengthened it by √2 in each round


def _transform(columns: Floats) -> None:
    """The Walsh-Hadamard transform of each column, in place and not scaled."""
    distance = 1
    while distance < len(columns):
        _add_and_subtract(columns, distance)
        distance *= 2


def _add_and_subtract(columns: Floats, distance: int) -> None:
    """Replace each pair of dimensions that are `distance` apart by their sum and their difference."""
    pairs = columns.reshape(-1, 2, distance * columns.shape[1])
    difference = pairs[:, 0] - pairs[:, 1]
    pairs[:, 0] += pairs[:, 1]
    pairs[:, 1] = difference


@cache
def _signs(width: int, seed: int) -> Floats:
    """(rounds, width, 1) of 1 and -1, drawn as FAISS draws them."""
    generator = faiss.SplitMix64RandomGenerator(seed)
    bits = np.array([generator.rand_int() % 2 for _ in range(OVERLAPPING_ROUNDS * width)], np.float32)
    return (2 * bits - 1).reshape(OVERLAPPING_ROUNDS, width, 1)
