"""Scanning shards for many queries, which share each pass over the codes.

Asking every shard for the full depth would be slow, as keeping the best rows is much of a scan's work. So a first
round asks each shard for a few times its share. A shard whose last row still beats a query's overall cut-off may have
more to give, and further rounds ask it for more.
"""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Floats, Ints, slices
from sentsift.indexer.index.faiss_runtime import single_threaded
from sentsift.indexer.index.open_index import OpenIndex
from sentsift.indexer.index.protocol import IndexKind
from sentsift.indexer.search.scope import ScopedShard
from sentsift.indexer.search.top_rows import TopRows
from sentsift.parallel import in_parallel, with_checkpoints
from sentsift.progress import progress

SHARE_SLACK = 3
"""In the first round, a shard is asked for this many times its share of the depth."""
REPEAT_GROWTH = 6
"""Each further round asks for this many times the last. A streamed shard gives all at once, to be read no more."""
MIN_SHARD_DEPTH = 4096
MIN_PROBED_SHARD_DEPTH = 512
"""Lower, since a scan of only some lists is so short that keeping the best rows is a large part of it."""
BATCH_QUERIES = 48
"""The most queries that share one pass over a shard. More are no faster, and a pass cannot be interrupted."""
PROBED_BATCH_QUERIES = 256
"""More, since a pass over only some lists is short, and its queries share the opening of each list."""
SHARDS_TO_BUSY_A_THREAD = 4
"""With fewer shards than this for each thread, the queries are divided among the threads too."""


@dataclass(frozen=True)
class _Visit:
    """One search of one shard, for a batch of queries."""

    part: ScopedShard
    queries: Ints
    """Their positions among the scan's queries."""
    depth: int
    ceilings: Floats
    """For each query, the score above which an earlier visit has already given all of this shard's rows."""

    @property
    def pairs(self) -> int:
        return len(self.queries) * self.part.rows


class BatchScan:
    """One scan of some shards. Its arguments are those of `Scanner.scan`."""

    def __init__(self, kind: IndexKind, rotated: Floats, depth: int, probes: Ints | None, threads: int) -> None:
        self._kind = kind
        self._rotated = rotated
        self._depth = depth
        self._probes = probes
        self._threads = threads
        self._tops = [TopRows(depth) for _ in rotated]

    def run(self, parts: Sequence[ScopedShard]) -> list[TopRows]:
        visits = self._first_visits(parts)
        while visits:
            with closing(self._search_all(visits)) as results:  # so that a cancelled scan's threads end here
                answered = with_checkpoints(zip(visits, results, strict=True))
                cut_offs = [self._gather(visit, scores, ids) for visit, (scores, ids) in answered]
            for top in with_checkpoints(self._tops):
                top.merge()
            visits = self._repeat_visits(visits, cut_offs)
        return self._tops

    def _first_visits(self, parts: Sequence[ScopedShard]) -> list[_Visit]:
        query_count = len(self._rotated)
        batch_size = BATCH_QUERIES if self._probes is None else PROBED_BATCH_QUERIES
        if len(parts) < SHARDS_TO_BUSY_A_THREAD * self._threads:
            batch_size = min(batch_size, math.ceil(query_count / self._threads))
        batches = [np.arange(batch.start, batch.stop) for batch in slices(query_count, batch_size)]

        least_depth = MIN_SHARD_DEPTH if self._probes is None else MIN_PROBED_SHARD_DEPTH
        total_rows = sum(part.rows for part in parts)
        visits: list[_Visit] = []
        for part in parts:
            share = SHARE_SLACK * self._depth * part.rows // total_rows
            depth = min(self._depth, max(least_depth, share))
            visits.extend(_Visit(part, batch, depth, np.full(len(batch), np.inf)) for batch in batches)
        return visits

    def _repeat_visits(self, visits: list[_Visit], cut_offs: list[Floats]) -> list[_Visit]:
        """Deeper visits, for the queries whose results from a shard were cut off above their floor."""
        floors = np.array([top.floor for top in self._tops])
        repeats = []
        for visit, cut_off in zip(visits, cut_offs, strict=True):
            has_more = cut_off > floors[visit.queries]
            if has_more.any():
                depth = self._depth if visit.part.shard.is_streamed else min(self._depth, REPEAT_GROWTH * visit.depth)
                repeats.append(_Visit(visit.part, visit.queries[has_more], depth, cut_off[has_more]))
        return repeats

    def _search_all(self, visits: list[_Visit]) -> Generator[tuple[Floats, Ints], None, None]:
        """Yield each visit's scores and ids, in the order of the visits."""

        def search_group(group: list[_Visit]) -> list[tuple[Floats, Ints]]:
            single_threaded()
            shard = group[0].part.shard
            with shard.slot():
                index = shard.index(self._kind)
                results = [self._search(index, visit) for visit in with_checkpoints(group)]
                del index  # a streamed shard's memory must be free before its slot is
            advance(sum(visit.pairs for visit in group))
            return results

        with progress("Searching", sum(visit.pairs for visit in visits), " pairs") as advance:
            for results in in_parallel(search_group, _grouped_for_reading(visits), self._threads):
                yield from results

    def _search(self, index: OpenIndex, visit: _Visit) -> tuple[Floats, Ints]:
        part = visit.part
        depth = min(visit.depth, part.rows)
        probes = None if self._probes is None else self._probes[visit.queries]
        scores, positions = index.search(self._rotated[visit.queries], depth, probes, part.bitmap)
        return scores, positions + part.shard.first_id

    def _gather(self, visit: _Visit, scores: Floats, ids: Ints) -> Floats:
        """Add a visit's results, (queries, depth) by falling score, to its queries' top rows.

        Returns:
            For each query, the score at which the results were cut off, or minus infinity if the shard gave all its
            rows. Rows at that very score are not added, since others that tie with them may be missing.
        """
        gave_all_rows = visit.depth >= visit.part.rows
        cut_offs = np.full(len(scores), -np.inf) if gave_all_rows else scores[:, -1].copy()
        tops = [self._tops[query] for query in visit.queries.tolist()]
        floors = np.array([top.floor for top in tops])
        # A query's new rows are one run of its results: after those it already has, and before those that are too low.
        starts = np.count_nonzero(scores > visit.ceilings[:, None], axis=1)
        stops = np.count_nonzero(scores > np.maximum(cut_offs, floors)[:, None], axis=1)
        has_news = (starts < stops) | (cut_offs > floors)
        for query in with_checkpoints(np.flatnonzero(has_news).tolist()):
            if visit.depth == self._depth:
                tops[query].raise_floor(cut_offs[query])
            new = slice(starts[query], stops[query])
            tops[query].add(ids[query, new], scores[query, new])
        return cut_offs


def _grouped_for_reading(visits: list[_Visit]) -> list[list[_Visit]]:
    """Put the visits of a streamed shard together, so that it is read once. Any other visit is a group of its own."""
    groups: list[list[_Visit]] = []
    for visit in visits:
        if visit.part.shard.is_streamed and groups and groups[-1][0].part is visit.part:
            groups[-1].append(visit)
        else:
            groups.append([visit])
    return groups
