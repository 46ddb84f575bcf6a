"""Scanning an inverted index in waves: each query's nearest lists first, and then more until they add next to nothing.

This needs no tuning, so it serves any query, depth and scope. Whether to go on is judged from all shards together,
and so does not depend on how the rows are divided among them.
"""

from typing import NamedTuple

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.indexer.search.scanners import scanner_for
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.top_rows import TopRows
from sentsift.indexer.storage.store import Store
from sentsift.parallel import with_checkpoints

FIRST_LISTS = 64
GROWTH = 1.5
"""After each wave, a query has read this many times the lists that it had before."""
LAST_WAVE_SHARE = 0.03
"""A query stops after a wave that brought no more than this share of its best rows.

A wave brings about half as many as the one before, so this is also about the share that all later ones would bring.
"""
SPARE_WAVE_ROWS = 200
"""A wave is asked for twice the rows that the last one brought, and this many more. Fewer are quicker to keep."""


class Scan(NamedTuple):
    tops: list[TopRows]
    """Each query's rows."""
    lists: Ints | None
    """The lists that any query read, or None if every code was read."""


def scan_widening(store: Store, scope: Scope, rotated: Floats, depth: int) -> Scan:
    """Scan as `Scanner.scan` does. If the bank has lists, and its scanner gains by it, skip those that are too far."""
    scanner = scanner_for(store)
    ranked = store.index.ranked_lists(rotated) if scanner.reads_only_probes else None
    if ranked is None or ranked.shape[1] <= FIRST_LISTS:
        return Scan(scanner.scan(store, scope, rotated, depth, probes=None), lists=None)

    tops = [TopRows(depth) for _ in rotated]
    is_read = np.zeros(ranked.shape[1], bool)
    unsettled = np.arange(len(rotated))
    ranks = slice(0, FIRST_LISTS)
    wave_depth = depth
    while len(unsettled) and ranks.start < ranked.shape[1]:
        probes = ranked[unsettled, ranks]
        is_read[probes] = True
        own_tops = [tops[query] for query in unsettled]
        waves = scanner.scan(store, scope, rotated[unsettled], wave_depth, probes)
        if wave_depth < depth and any(map(_may_have_more, waves, own_tops)):
            waves = scanner.scan(store, scope, rotated[unsettled], depth, probes)
        brought = np.array([_add(wave, top) for wave, top in with_checkpoints(zip(waves, own_tops, strict=True))])

        # Lists that have hardly any rows in the scope say nothing of those further on.
        had_few_rows = np.array([wave.floor == -np.inf for wave in waves])
        unsettled = unsettled[had_few_rows | (brought > LAST_WAVE_SHARE * depth)]
        ranks = slice(ranks.stop, int(GROWTH * ranks.stop))
        wave_depth = min(depth, 2 * int(brought.max()) + SPARE_WAVE_ROWS)
    return Scan(tops, np.flatnonzero(is_read))


def _may_have_more(wave: TopRows, top: TopRows) -> bool:
    """Whether a wave was cut off among rows that are good enough for a query's best so far."""
    return wave.floor > top.floor


def _add(wave: TopRows, top: TopRows) -> int:
    """Add a wave's rows to a query's best so far, and say how many of those are now the wave's."""
    top.raise_floor(wave.floor)
    top.add(wave.ids, wave.scores)
    top.merge()
    return int(np.count_nonzero(wave.scores > top.floor))
