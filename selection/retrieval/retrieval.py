"""From a request to its rows: make the mode's queries, search, filter, and fill each label's quota."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sentsift.arrays import Ints
from sentsift.encoders.protocol import Encoder
from sentsift.errors import counted
from sentsift.indexer.search.scope import Lengths, Scope
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.inputs import ModeOptions
from sentsift.selection.modes.queries import Queries
from sentsift.selection.modes.table import MODES
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import apportion
from sentsift.selection.request import Request
from sentsift.selection.retrieval.collector import Collector
from sentsift.selection.retrieval.filters import Filters
from sentsift.selection.retrieval.rerank import Reranker
from sentsift.selection.retrieval.staging import Stage, stage_for
from sentsift.selection.rows import Rows
from sentsift.selection.task import Task


@dataclass(frozen=True)
class Candidates:
    """The rows that a retrieval found, before any teacher has seen them."""

    picks: Picks
    removed: dict[str, int]
    """How many rows each filter removed."""
    notes: list[str]
    """Warnings for the user."""


class Retrieval:
    """One request on one bank. Making it checks the request against the bank, and `find` does the search.

    `find` may be called again with a larger size, as a teacher's pool does. No row is then filtered twice.
    """

    def __init__(self, rows: Rows, request: Request, rerank_encoder: Encoder | None = None) -> None:
        self._request = request
        self._rows = rows
        self._scope = Scope(rows.store, request.source, request.skip_source, request.where)
        # The bank stores the lengths of sentences, which say nothing of their documents'.
        if (request.min_words or request.max_words) and not request.documents:
            self._scope.rule_out_lengths(Lengths(request.min_words, request.max_words))
        self.task = Task.from_request(request, rows.store)
        self._mode = make_mode(request, self.task, rows)
        self.filters = Filters(request, rows)
        self._reranker = Reranker(rerank_encoder, self._mode, request) if rerank_encoder else None

    def find(self, size: int | None) -> Candidates:
        """Find that many rows, or all that there are. With no size, find the neighbours of every example."""
        if size is None:
            return self._find_neighbours()
        quotas = self._quotas(size)
        rerank_quotas = quotas * self._reranker.pool_factor if self._reranker else quotas
        search_quotas = rerank_quotas * self._mode.pool_factor

        collector = Collector(self._scope, self.filters)
        queries = self._mode.queries(search_quotas)
        if stage := self._stage(search_quotas):
            self._collect(collector, stage.region, stage.confined(queries), search_quotas)
        if not collector.scope_is_used_up:
            self._collect(collector, self._scope, queries, search_quotas)
        notes = self._fall_back(collector, search_quotas)
        picks = self._mode.second_look(collector.picks, rerank_quotas)
        if self._reranker:
            picks = self._reranker.best(picks, quotas)
        return self._candidates(picks, collector, notes)

    def _find_neighbours(self) -> Candidates:
        collector = Collector(self._scope, self.filters)
        queries = self._mode.maker.every_example()
        collector.take_neighbours(partial(self._mode.ranking, self._scope), queries, self._request.neighbours or 0)
        notes = []
        if len(collector.picks) == 0:
            notes.append("No neighbour passed the filters. Loosen one, or ask for more neighbours.")
        return self._candidates(collector.picks, collector, notes)

    def _quotas(self, size: int) -> Ints:
        """(labels,): how many of the rows each label is to get."""
        if self._request.shares == "equal":
            return apportion(size, np.ones_like(self.task.counts))
        return apportion(size, self.task.counts)

    def _stage(self, quotas: Ints) -> Stage | None:
        """Where to search first. The whole scope is searched only for what that leaves missing."""
        guides = self._mode.guides()
        if guides is None:
            return None
        return stage_for(self._rows, self._scope, guides, quotas, self._request.exact)

    def _collect(self, collector: Collector, scope: Scope, queries: Queries, quotas: Ints) -> int:
        """Let these queries fill what is still missing from the quotas, and say how many rows they added."""
        count_before = len(collector.picks)
        if queries.have_labels:
            missing = quotas - np.bincount(collector.picks.groups, minlength=len(quotas))
        else:
            missing = np.array([quotas.sum() - count_before])
        if missing.any():
            collector.fill(self._mode.ranking(scope, queries), queries, missing)
        return len(collector.picks) - count_before

    def _fall_back(self, collector: Collector, quotas: Ints) -> list[str]:
        """Fill what the mode's own queries left open from its fallbacks. Give a note for each that added rows."""
        notes = []
        for queries in self._mode.fallback_queries():
            if collector.scope_is_used_up:
                break
            added = self._collect(collector, self._scope, queries, quotas)
            if added:
                average = "each label's average" if queries.have_labels else "the average of all examples"
                notes.append(f"The search reached its bound, so {counted(added, 'candidate')} came from {average}.")
        return notes

    def _candidates(self, picks: Picks, collector: Collector, notes: list[str]) -> Candidates:
        if self._mode.ranks_rows:
            picks = picks.best_first()
        return Candidates(picks, collector.removed(), [*self._mode.warnings(), *notes])


def make_mode(request: Request, task: Task, rows: Rows) -> Mode:
    """The request's mode, set up for its examples on this bank."""
    options = ModeOptions(
        size=request.size,
        seed=request.seed,
        center=request.center,
        exact=request.exact,
        like=request.like,
        unlike=request.unlike,
    )
    return MODES[request.mode](task, rows, options)
