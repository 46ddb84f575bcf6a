"""From examples to candidates that pass the filters, in each label's share."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.encoders.protocol import Encoder
from sentsift.errors import counted
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Hits, cosines
from sentsift.selection.modes.queries import Queries, QueryMaker
from sentsift.selection.modes.wording import POOL, best_worded
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import apportion
from sentsift.selection.request import Request
from sentsift.selection.retrieval import rerank
from sentsift.selection.retrieval.collector import Collector
from sentsift.selection.retrieval.filters import Filters
from sentsift.selection.rows import Rows
from sentsift.selection.task import NO_LABEL, Task


@dataclass(frozen=True)
class Candidates:
    picks: Picks
    removed: dict[str, int]
    notes: list[str]


class Retrieval:
    """Checks a request against a bank when made, and can then be asked for more than one size."""

    def __init__(self, rows: Rows, request: Request, stronger: Encoder | None = None) -> None:
        self._rows, self._request = rows, request
        self._scope = Scope(rows.store, request.source, request.skip_source, request.where)
        self.task = Task.from_request(request, rows.store)
        self._maker = QueryMaker(self.task, request, rows.store)
        self.filters = Filters(request, rows)
        self._reranker = rerank.Reranker(stronger, self.task, request, rows) if stronger else None

    def find(self, size: int | None) -> Candidates:
        """That many rows, or with no size the union of the examples' neighbours."""
        request, task, collector = self._request, self.task, Collector(self._scope, self.filters)
        if size is None:
            search = partial(self._rows.search, self._scope, exact=request.exact, sentences=request.mode != "blend")
            collector.union(search, self._maker.every_example(), task.groups, request.neighbours or 0)
            picks = collector.picks
            notes = [] if picks else ["No neighbour passed the filters. Loosen one, or ask for more neighbours."]
        else:
            quotas = apportion(size, task.counts if request.shares == "examples" else np.ones_like(task.counts))
            pooled = quotas * (request.rerank_pool or rerank.POOL) if self._reranker else quotas
            wanted = pooled * POOL if request.mode == "blend" else pooled
            notes = self._collect(collector, self._maker.stages(wanted), wanted)
            picks = best_worded(collector.picks, pooled, [*task.texts, *request.like], self._rows)
            picks = self._reranker.best(picks, quotas) if self._reranker else picks
        picks = picks if request.mode == "random" else picks.best_first()
        return Candidates(picks, collector.removed(), [*self._maker.warnings(), *notes])

    def _collect(self, collector: Collector, stages: list[Queries], quotas: Ints) -> list[str]:
        """Fill the quotas from each stage's queries in turn, and say if a later stage had to help."""
        rows, scope, request, notes = self._rows, self._scope, self._request, []
        for stage, queries in enumerate(stages):
            before = collector.picks
            if queries.groups[0] == NO_LABEL:
                missing = np.array([quotas.sum() - len(before)])
            else:
                missing = quotas - np.bincount(before.groups, minlength=len(quotas))
            if collector.used_up or not missing.any():
                break
            if request.mode == "random":
                collector.fill(_Shuffle(rows, scope, queries.vectors, request.seed), queries, missing)
            else:
                sentences = request.mode == "per-sentence" and not stage
                collector.fill(rows.search(scope, queries.vectors, request.exact, sentences), queries, missing)
            if stage and (filled := len(collector.picks) - len(before)):
                average = "the average of all examples" if queries.groups[0] == NO_LABEL else "each label's average"
                notes.append(f"The search reached its bound, so {counted(filled, 'candidate')} came from {average}.")
        return notes


@dataclass(frozen=True)
class _Shuffle:
    """A seeded random order, with the rows' cosines to the task for comparison."""

    rows: Rows
    scope: Scope
    query: Floats
    seed: int

    def roughly(self, counts: Ints) -> list[Hits]:
        ids = self.rows.containing(self.scope.sample(int(counts[0]), self.seed))
        return [Hits(ids, np.zeros(len(ids), np.float32))]

    def best(self, counts: Ints) -> list[Hits]:
        ids = self.roughly(counts)[0].ids
        return [Hits(ids, cosines(self.query, [ids], self.rows.vectors, self.rows.batch)[0])]
