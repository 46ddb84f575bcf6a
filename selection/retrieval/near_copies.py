"""Finding the rows that are near-copies of a better row.

A row has several *near keys*: hashes of its text, whole and with each word left out. Rows that share a key are
near-copies of each other.
"""

import numpy as np

from sentsift.arrays import NO_HASHES, NO_IDS, Hashes, Ints, KeySet, Mask, repeats_by_sorting, run_starts
from sentsift.corpus.text.near_duplicates import Sketches, near_duplicate_pairs
from sentsift.parallel import checkpoint, with_checkpoints
from sentsift.scratch import HELD_BYTES, Scratch

MAX_PARTITION_BITS = 4
"""Keys that do not fit in memory are sorted in partitions. Each reads all keys again, so there are at most 16."""


class NearKeys:
    """The near keys of many rows. Rows are numbered in the order in which they are added."""

    def __init__(self) -> None:
        self._key_batches = Scratch()
        self._count_batches: list[Ints] = []

    def add(self, keys: Hashes, counts: Ints) -> None:
        """Add a batch of rows. `keys` holds their keys row after row, and `counts`, (rows,), how many each has."""
        self._key_batches.append(keys)
        self._count_batches.append(counts)

    def shared(self, is_wanted: Mask) -> tuple[Hashes, Ints]:
        """Every occurrence in a wanted row of a key that occurs more than once, and the number of that row."""
        repeated = KeySet(self._repeated_keys())
        found_keys = [NO_HASHES]
        found_rows = [NO_IDS]
        first_row = 0
        for keys, counts in with_checkpoints(zip(self._key_batches, self._count_batches, strict=True)):
            places = np.flatnonzero(repeated.contains(keys))
            rows = first_row + np.searchsorted(np.cumsum(counts), places, "right")
            found_keys.append(keys[places[is_wanted[rows]]])
            found_rows.append(rows[is_wanted[rows]])
            first_row += len(counts)
        return np.concatenate(found_keys), np.concatenate(found_rows)

    def _repeated_keys(self) -> Hashes:
        bits = min(MAX_PARTITION_BITS, (self._key_batches.bytes // HELD_BYTES).bit_length())
        repeated = []
        for partition in range(1 << bits):
            batches = with_checkpoints(self._key_batches)
            keys = np.concatenate([NO_HASHES, *(_in_partition(batch, partition, bits) for batch in batches)])
            repeated.append(repeats_by_sorting(keys))
        return np.concatenate(repeated)


def _in_partition(keys: Hashes, partition: int, bits: int) -> Hashes:
    """The keys whose leading bits spell the partition's number."""
    if bits == 0:
        return keys
    return keys.compress(keys >> (64 - bits) == partition)


def later_near_duplicates(sketches: Sketches) -> Ints:
    """The places of the sketches that a walk from the first would drop, for being too like one that it has kept."""
    earlier, later = near_duplicate_pairs(sketches)
    pair_keys = np.arange(len(earlier), dtype=np.uint64)
    return later_near_copies(np.tile(pair_keys, 2), np.concatenate([earlier, later]))


def later_near_copies(keys: Hashes, rows: Ints) -> Ints:
    """The rows that a walk from the lowest number up would drop, for sharing a key with a row that it has kept.

    `keys` and `rows` are pairs: the row `rows[i]` has the key `keys[i]`. The walk is done in a few rounds over arrays.
    A key's *leader* is the lowest row that has it. Each round keeps the rows that lead all their keys, and drops the
    rows that share a key with those.
    """
    order = np.lexsort((rows, keys))
    keys = keys[order]
    rows = rows[order]
    all_dropped = [NO_IDS]
    while len(keys) > 0:
        checkpoint()
        starts_key = run_starts(keys)
        leaders = rows[starts_key][np.cumsum(starts_key) - 1]
        is_follower = rows != leaders
        leader_is_kept = ~np.isin(leaders, rows[is_follower])
        dropped = np.unique(rows[is_follower & leader_is_kept])
        all_dropped.append(dropped)
        undecided = ~leader_is_kept & ~np.isin(rows, dropped)
        keys = keys[undecided]
        rows = rows[undecided]
    return np.concatenate(all_dropped)
