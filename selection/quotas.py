"""Sharing rows out among labels. A label's *quota* is the number of rows that it is to get.

Arrays named `groups` hold each row's label as its place in the list of labels.
"""

from collections.abc import Sequence

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, Mask
from sentsift.parallel import with_checkpoints

NO_LABEL = -1
"""The group of a row, an example or a query that belongs to no label."""
ALLOCATION_ROUNDS = 100
WINDOW_GROWTH = 4
SMALLEST_WINDOW = 512
"""Looking at fewer wishes at once takes as long."""


def apportion(total: int, weights: Ints) -> Ints:
    """Whole numbers in proportion to the weights that add up to the total, by the method of largest remainders."""
    shares, remainders = np.divmod(total * weights.astype(np.int64), weights.sum())
    left_over = total - shares.sum()
    largest_remainders = np.argsort(-remainders, kind="stable")[:left_over]
    shares[largest_remainders] += 1
    return np.asarray(shares)


def fill(groups: Ints, merit: Floats, quotas: Ints) -> Ints:
    """Choose each label's quota of its best rows. Where a label has too few, the best of the other rows stand in.

    Args:
        groups: (rows,): each row's label, or NO_LABEL.
        merit: (rows,): higher is better. Among equals, the earlier row wins.
        quotas: (labels,)

    Returns:
        The places of the chosen rows: those within a quota by falling merit, and then the stand-ins.
    """
    by_label = np.lexsort((-merit, groups))
    sorted_groups = groups[by_label]
    beyond_quota = (sorted_groups == NO_LABEL) | (_ranks_in_group(sorted_groups) >= quotas[sorted_groups])
    preference = np.lexsort((-merit[by_label], beyond_quota))
    return np.asarray(by_label[preference[: quotas.sum()]])


def shuffled_ranks(groups: Ints, seed: int) -> Ints:
    """Each item's place, counting from zero, in a seeded shuffle of its own group."""
    luck = np.random.default_rng(seed).random(len(groups))
    order = np.lexsort((luck, groups))
    return _ranks_in_group(groups[order])[np.argsort(order)]


def _ranks_in_group(sorted_groups: Ints) -> Ints:
    group_starts = np.searchsorted(sorted_groups, sorted_groups)
    return np.asarray(np.arange(len(sorted_groups)) - group_starts)


def take_in_rounds(wish_lists: Sequence[Ints], quotas: Ints, free: Mask) -> list[Ints]:
    """Let the labels take rows in rounds, each taking the next free ones on its list until it has its quota.

    A label gets an equal part of its quota in each round, so that a large one cannot take all that a small one wants.

    Args:
        wish_lists: For each label, the distinct rows that it wants, best first, as places in `free`.
        quotas: (labels,)
        free: Which rows may be taken. Those that are taken are marked False in it.

    Returns:
        For each label, the places in its wish list of the rows that it took.
    """
    taken: list[list[Ints]] = [[NO_IDS] for _ in wish_lists]
    counts = np.zeros(len(wish_lists), np.int64)
    next_places = np.zeros(len(wish_lists), np.int64)
    lengths = np.array([len(wishes) for wishes in wish_lists])
    for round_number in range(1, ALLOCATION_ROUNDS + 1):
        entitled = (quotas * round_number + ALLOCATION_ROUNDS - 1) // ALLOCATION_ROUNDS  # rounded up
        due = entitled - counts
        for label in with_checkpoints(np.flatnonzero((due > 0) & (next_places < lengths)).tolist()):
            wishes = wish_lists[label]
            places = _next_free(wishes, next_places[label], due[label], free)
            free[wishes[places]] = False
            taken[label].append(places)
            counts[label] += len(places)
            ran_out = len(places) < due[label]
            next_places[label] = lengths[label] if ran_out else places[-1] + 1
    return [np.concatenate(places) for places in with_checkpoints(taken)]


def _next_free(wishes: Ints, start: int, count: int, free: Mask) -> Ints:
    """The places of the first `count` free wishes from `start` on, or of all that there are.

    It looks through a growing window, since reading the whole list in every round would be slow.
    """
    window = max(WINDOW_GROWTH * count, SMALLEST_WINDOW)
    while True:
        (offsets,) = free.take(wishes[start : start + window]).nonzero()
        if len(offsets) >= count or start + window >= len(wishes):
            return start + offsets[:count]
        window *= WINDOW_GROWTH
