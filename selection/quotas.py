"""Sharing rows out among labels."""

from collections.abc import Sequence

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, Mask

ROUNDS = 100


def apportion(total: int, weights: Ints) -> Ints:
    """Whole numbers in proportion to the weights that add up to the total, by largest remainder."""
    shares, remainders = np.divmod(total * weights.astype(np.int64), weights.sum())
    shares[np.argsort(-remainders, kind="stable")[: total - shares.sum()]] += 1
    return np.asarray(shares)


def fill(groups: Ints, merit: Floats, quotas: Ints) -> Ints:
    """Each label's quota of its best rows. Where a label is short, the best of the rest stand in.

    A row of the group -1 has no label. Among equals, the earlier row wins.
    """
    order = np.lexsort((-merit, groups))
    ranked = groups[order]
    spare = (ranked < 0) | (_ranks(ranked) >= quotas[ranked])
    return np.asarray(order[np.lexsort((-merit[order], spare))[: quotas.sum()]])


def shuffled_ranks(groups: Ints, seed: int) -> Ints:
    """Each item's place in a seeded shuffle of its group."""
    order = np.lexsort((np.random.default_rng(seed).random(len(groups)), groups))
    return _ranks(groups[order])[np.argsort(order)]


def _ranks(ordered: Ints) -> Ints:
    return np.asarray(np.arange(len(ordered)) - np.searchsorted(ordered, ordered))


def draft(wishes: Sequence[Ints], quotas: Ints, free: Mask) -> list[Ints]:
    """Let the labels take turns at the rows, each taking the next free ones on its list.

    Turns keep a large label from taking all that a small one wants. `wishes` index `free`, which is updated.
    Returns the places in its list at which each label took a row.
    """
    taken: list[list[Ints]] = [[NO_IDS] for _ in wishes]
    reached, counts = np.zeros((2, len(wishes)), np.int64)
    lengths = np.array(list(map(len, wishes)))
    for turn in range(1, ROUNDS + 1):
        due = -(-quotas * turn // ROUNDS) - counts
        for label in np.flatnonzero((due > 0) & (reached < lengths)).tolist():
            places = _next_free(wishes[label], reached[label], due[label], free)
            free[wishes[label][places]] = False
            taken[label].append(places)
            counts[label] += len(places)
            reached[label] = places[-1] + 1 if len(places) == due[label] else lengths[label]
    return list(map(np.concatenate, taken))


def _next_free(rows: Ints, start: int, count: int, free: Mask) -> Ints:
    window = 4 * count
    while len(places := np.flatnonzero(free[rows[start : start + window]])) < count and start + window < len(rows):
        window *= 4
    return start + places[:count]
