"""A mode's search for each label's quota of rows, which can go on from where it stopped."""

import math

import numpy as np

from sentsift.arrays import NO_IDS, Ints
from sentsift.errors import counted
from sentsift.indexer.search.scope import Scope
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.queries import Queries
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import apportion
from sentsift.selection.retrieval.collector import Collector
from sentsift.selection.retrieval.rerank import Reranker
from sentsift.selection.retrieval.staging import stage_for
from sentsift.selection.retrieval.teams import MANY_LABELS, Teams, kept_shallow

PASSED_IN_A_STEP = 1_000_000
"""Each candidate may be in the lists of all the other labels too. A guided search takes a step for so many of those."""
MOST_STEPS = 8
"""Each step scans the scope and compares its rows with all the earlier ones, so beyond this the steps grow instead."""
STEPPED_SHARE = 0.25
"""The least share of the scope that is worth steps. With less, the labels' lists overlap less, and scans cost more."""


class Rounds:
    """Most selections take one round. A mixture takes as many as it needs.

    Attributes:
        shares: The proportions of the parts that `next` takes quotas for. Those are the labels, or if the mode's
            queries have none, one part for all.
    """

    def __init__(
        self, mode: Mode, scope: Scope, collector: Collector, label_shares: Ints, reranker: Reranker | None
    ) -> None:
        self._mode = mode
        self._scope = scope
        self._collector = collector
        self._label_shares = label_shares
        self._reranker = reranker
        self._fallback_rows = {True: 0, False: 0}
        """By whether the queries that found them have labels."""
        self.shares = label_shares if mode.has_label_shares else np.ones(1, np.int64)

    def next(self, quotas: Ints, earlier_ids: Ints = NO_IDS, barred_sources: Ints = NO_IDS) -> Picks:
        """Each part's quota of rows, or all that are left, in the order in which the mode prefers them.

        None is one of the earlier rows, or a near-copy of one.
        """
        mode = self._mode
        if not mode.has_label_shares:
            quotas = apportion(int(quotas.sum()), self._label_shares)
        rerank_quotas = quotas * self._reranker.pool_factor if self._reranker else quotas
        search_quotas = rerank_quotas * mode.pool_factor

        scope = self._scope.without_sources(mode.rows.store, barred_sources)
        self._collector.start_over(scope, earlier_ids)
        self._search(scope, search_quotas, depths=search_quotas + apportion(len(earlier_ids), self._label_shares))
        picks = mode.second_look(self._collector.picks, rerank_quotas)
        return self._reranker.best(picks, quotas) if self._reranker else picks

    def in_final_order(self, picks: Picks) -> Picks:
        return picks.best_first() if self._mode.ranks_rows else picks

    def removed(self) -> dict[str, int]:
        """How many rows each filter has removed."""
        return self._collector.removed()

    def notes(self) -> list[str]:
        """Warnings for the user."""
        notes = self._mode.warnings()
        for have_labels, rows in self._fallback_rows.items():
            if rows:
                average = "each label's average" if have_labels else "the average of all examples"
                notes.append(f"The search reached its bound, so {counted(rows, 'candidate')} came from {average}.")
        return notes

    def _search(self, scope: Scope, quotas: Ints, depths: Ints) -> None:
        """Search a region first, then the whole scope for what is missing, and then with the mode's fallbacks.

        `depths` are the quotas with the rows of earlier rounds, which the queries must pass.
        """
        mode = self._mode
        guides = mode.guides()
        if guides is None:
            self._collect(scope, mode.queries(depths), quotas)
        elif len(guides) > MANY_LABELS:
            self._search_in_teams(scope, guides, quotas, depths)
        else:
            if stage := stage_for(mode.rows, scope, guides, depths, mode.options.exact):
                self._collect(stage.region, stage.confined(mode.queries(depths)), quotas)
            if self._missing(quotas).any():
                self._collect_in_steps(quotas, depths)
        for fallback in mode.fallback_queries():
            self._fallback_rows[fallback.have_labels] += self._collect(self._collector.scope, fallback, quotas)

    def _collect_in_steps(self, quotas: Ints, depths: Ints) -> None:
        """Fill a part of what is missing at a time, so that no label's list holds all the rows that the others took."""
        collector = self._collector
        missing = self._missing(quotas)
        taken = quotas - missing
        steps = self._step_count(int(missing.sum()))
        for step in range(1, steps + 1):
            if steps > 1:
                collector.leave_taken_rows_behind()
            queries = self._mode.queries(np.ceil(depths / steps).astype(np.int64))
            quotas_so_far = taken + missing * step // steps
            self._collect(collector.scope, queries, quotas_so_far)

    def _step_count(self, candidates: int) -> int:
        # A document's other sentences would stay in the scope, so steps would save nothing.
        if self._mode.rows.are_documents or candidates <= STEPPED_SHARE * self._collector.scope.rows:
            return 1
        passed = candidates * (len(self._label_shares) - 1)
        return int(np.clip(math.ceil(passed / PASSED_IN_A_STEP), 1, MOST_STEPS))

    def _search_in_teams(self, scope: Scope, averages: Queries, quotas: Ints, depths: Ints) -> None:
        """Each label takes its nearest rows, and its team finds the rest: in a region first, and then anywhere."""
        mode = self._mode
        teams = Teams(averages, mode.rows)
        own_queries = kept_shallow(averages, depths)
        if stage := stage_for(mode.rows, scope, teams.queries, teams.totals(depths), mode.options.exact):
            self._collect(stage.region, stage.confined(own_queries), quotas, is_shallow=True)
            self._collect_for_teams(stage.region, teams, stage.confined(teams.queries), quotas)
        else:
            self._collect(scope, own_queries, quotas, is_shallow=True)
        self._collect_for_teams(scope, teams, teams.queries, quotas)

    def _collect_for_teams(self, scope: Scope, teams: Teams, queries: Queries, quotas: Ints) -> None:
        collector = self._collector
        earlier = collector.picks
        missing = self._missing(quotas)
        self._fill(scope, queries, teams.totals(missing))
        found = collector.picks[len(earlier) :]
        if len(found) > 0:
            collector.picks = earlier + teams.shared_out(found, missing)

    def _collect(self, scope: Scope, queries: Queries, quotas: Ints, is_shallow: bool = False) -> int:
        """Let these queries fill what is still missing from the quotas, and say how many rows they added."""
        count_before = len(self._collector.picks)
        missing = self._missing(quotas) if queries.have_labels else np.array([quotas.sum() - count_before])
        self._fill(scope, queries, missing, is_shallow)
        return len(self._collector.picks) - count_before

    def _fill(self, scope: Scope, queries: Queries, missing: Ints, is_shallow: bool = False) -> None:
        if missing.any() and not self._collector.scope_is_used_up:
            self._collector.fill(self._mode.ranking(scope, queries), queries, missing, is_shallow)

    def _missing(self, quotas: Ints) -> Ints:
        return np.asarray(quotas - self._collector.picks.group_sizes(len(quotas)))
