"""Pulling rows from a search, through the filters, until every label has its quota."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, firsts, ranges, slices
from sentsift.indexer.scope import Scope
from sentsift.indexer.search import Hits
from sentsift.progress import progress
from sentsift.selection.filters import Filters, Verdict, Verdicts
from sentsift.selection.queries import MAX_QUERIES, Queries
from sentsift.selection.quotas import draft
from sentsift.selection.rows import Ranking, Rows


@dataclass(frozen=True)
class Picks:
    """Rows in order of preference, each with the score and the label of the query that found it."""

    ids: Ints = field(default_factory=lambda: NO_IDS)
    scores: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    groups: Ints = field(default_factory=lambda: NO_IDS)

    @classmethod
    def from_hits(cls, hits: list[Hits], groups: Ints) -> "Picks":
        sizes = [len(found.ids) for found in hits]
        ids, scores = map(np.concatenate, zip(*hits, strict=True))
        return cls(ids, scores, np.repeat(groups, sizes))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | Mask) -> "Picks":
        return Picks(self.ids[rows], self.scores[rows], self.groups[rows])

    def __add__(self, other: "Picks") -> "Picks":
        return Picks(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def best_first(self) -> "Picks":
        return self[np.lexsort((self.ids, -self.scores))]


class Collector:
    """Gathers picks over one or more searches, and remembers what the filters turned away."""

    def __init__(self, scope: Scope, filters: Filters) -> None:
        self._scope, self._filters = scope, filters
        self.picks = Picks()
        self.used_up = False
        """Whether a search went through the whole scope and still fell short."""
        self._rejected: list[tuple[Ints, Verdicts]] = [(NO_IDS, np.empty(0, np.int8))]

    def fill(self, ranking: Ranking, queries: Queries, quotas: Ints) -> None:
        """Search ever deeper until the quotas are met, the queries reach their limits or the scope is used up."""
        labels = np.maximum(queries.groups, 0)
        limits = np.minimum(queries.limits, self._scope.rows)
        # The first guess allows for a few filtered rows, and for overlap between the queries' lists.
        turns = np.where(quotas > 0, 1.15 * quotas + 10, 0) / np.bincount(labels, queries.paces) ** 0.7
        while True:
            depths = np.minimum(np.ceil(turns[labels] * queries.paces), limits).astype(np.int64)
            offered, owners = _take_turns(ranking.best(depths), queries, quotas)
            taken, rejected = self._draft(offered, owners, quotas)
            counts = np.bincount(owners[taken], minlength=len(quotas))
            short = counts < quotas
            if short.any() and (depths == self._scope.rows)[short[labels]].any():
                self.used_up = True
            if not (depths < limits)[short[labels]].any():
                break
            turns *= np.where(short, np.clip(1.15 * quotas / np.maximum(counts, 1), 1.25, 8), 1)
        self.picks += offered[taken]
        self._rejected.append(rejected)

    def union(self, rows: Rows, vectors: Floats, groups: Ints, depth: int, exact: bool) -> None:
        """Take what passes of every query's best rows. A row goes to the query that scores it highest."""
        found = Picks()
        with progress("Finding neighbours", len(vectors), " examples") as advance:
            for part in slices(len(vectors), max(1, min(MAX_QUERIES, 500_000 // depth))):
                hits = rows.search(self._scope, vectors[part], exact).best(np.full(len(vectors[part]), depth))
                found = (found + Picks.from_hits(hits, groups[part])).best_first()
                found = found[firsts(found.ids)]
                advance(len(hits))
        verdicts = self._filters.judge(found.ids)
        self.picks = found[verdicts == Verdict.PASSED]
        self._rejected.append((found.ids, verdicts))

    def removed(self) -> dict[str, int]:
        """How many rows each filter removed."""
        ids, verdicts = map(np.concatenate, zip(*self._rejected, strict=True))
        counts = Counter(verdicts[firsts(ids)].tolist())
        return self._scope.ruled_out | {verdict.name.lower(): counts[verdict] for verdict in Verdict if verdict}

    def _draft(self, offered: Picks, owners: Ints, quotas: Ints) -> tuple[Ints, tuple[Ints, Verdicts]]:
        """The places in `offered` of the rows that are taken, and the rejected rows that stood before them."""
        ids = np.concatenate([self.picks.ids, offered.ids])
        distinct = ids[firsts(ids)]
        verdicts = self._filters.judge(distinct)
        free = verdicts == Verdict.PASSED
        free[: len(self.picks)] = False
        order = np.argsort(distinct)
        rows = order[np.searchsorted(distinct[order], offered.ids)]

        once = firsts(rows * len(quotas) + owners)
        once = once[np.argsort(owners[once], kind="stable")]
        lists = np.split(once, np.cumsum(np.bincount(owners[once], minlength=len(quotas)))[:-1])
        places = draft([rows[entries] for entries in lists], quotas, free)
        taken = np.concatenate([entries[chosen] for entries, chosen in zip(lists, places, strict=True)])
        passed_over = np.concatenate(
            [
                entries[: chosen[-1] if 0 < len(chosen) == quota else None]
                for entries, chosen, quota in zip(lists, places, quotas, strict=True)
            ]
        )
        failed = rows[passed_over][verdicts[rows[passed_over]] != Verdict.PASSED]
        return np.sort(taken), (distinct[failed], verdicts[failed])


def _take_turns(hits: list[Hits], queries: Queries, quotas: Ints) -> tuple[Picks, Ints]:
    """Merge the queries' lists by how far into its label's quota each row comes. Also give each row's label."""
    offered = Picks.from_hits(hits, queries.groups)
    sizes = np.array([len(found.ids) for found in hits])
    owners = np.maximum(offered.groups, 0)
    turns = (ranges(np.zeros_like(sizes), sizes) + 0.5) / (np.repeat(queries.paces, sizes) * quotas[owners])
    order = np.lexsort((-offered.scores, turns))
    return offered[order], owners[order]
