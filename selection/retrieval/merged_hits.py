"""The queries' lists, merged by how far into its label's quota each entry comes.

There are several entries for each row that is returned, so what is kept of each decides a large selection's memory.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, changes, falling, narrowed, slices
from sentsift.indexer.search.search import Hits
from sentsift.selection.modes.queries import Queries
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import draft

CHUNK = 1 << 18


@dataclass(frozen=True)
class Offer:
    queries: Queries
    hits: list[Hits]
    starts: Ints
    """Where each query's list starts, if all are laid end to end."""
    places: Ints
    """Each entry's place there."""
    labels: NDArray[np.int16]
    rows: Ints
    """Each entry's place in `distinct`."""
    distinct: Ints
    """The ids already picked, and then the others by their first entry."""

    @classmethod
    def merge(cls, hits: list[Hits], queries: Queries, quotas: Ints, picked: Ints) -> "Offer":
        sizes = [len(found.ids) for found in hits]
        starts = np.cumsum([0, *sizes])
        # A stable sort merges lists that are each in order quickly.
        places = narrowed(np.argsort(_keys(hits, starts, queries.paces, quotas[queries.labels]), kind="stable"))
        labels = np.repeat(queries.labels.astype(np.int16), sizes)[places]
        ids = np.concatenate([narrowed(picked), np.concatenate([narrowed(found.ids) for found in hits])[places]])
        numbered = pa.array(ids).dictionary_encode()
        rows, distinct = np.asarray(numbered.indices)[len(picked) :], np.asarray(numbered.dictionary, np.int64)
        return cls(queries, hits, starts, places, labels, rows, distinct)

    def take(self, quotas: Ints, free: Mask) -> tuple[Ints, Floats]:
        """Draft free rows. Give the entries taken, and the turn at which each label was full (inf if never)."""
        lists = self._lists(len(quotas))
        places = draft([self.rows[entries] for entries in lists], quotas, free)
        taken = [entries[chosen] for entries, chosen in zip(lists, places, strict=True)]
        full = [
            self._turns(got).max(initial=0) if len(got) == quota else np.inf
            for got, quota in zip(taken, quotas, strict=True)
        ]
        return np.sort(np.concatenate(taken)), np.array(full)

    def picks(self, entries: Ints) -> Picks:
        scores = np.concatenate([found.scores for found in self.hits])[self.places[entries]]
        return Picks(self.distinct[self.rows[entries]], scores, self.queries.groups[self._query(entries)])

    def reached(self, full_at: Floats) -> Mask:
        """Which of `distinct` were offered to a label before it was full."""
        reached = np.zeros(len(self.distinct), bool)
        for part in slices(len(self.rows), CHUNK):
            reached[self.rows[part][self._turns(part) <= full_at[self.labels[part]]]] = True
        return reached

    def _lists(self, labels: int) -> list[Ints]:
        """Each label's entries, without those that offer it a row again."""
        pieces: list[list[Ints]] = [[narrowed(NO_IDS)] for _ in range(labels)]
        for part in slices(len(self.rows), CHUNK):
            entries = narrowed(np.argsort(self.labels[part], kind="stable") + part.start)
            for own in np.split(entries, np.flatnonzero(changes(self.labels[entries])))[1:]:
                pieces[self.labels[own[0]]].append(own)
        lists, first = [], np.empty(len(self.distinct), self.places.dtype)
        while pieces:
            own = np.concatenate(pieces.pop(0))
            first[rows := self.rows[own]] = len(self.rows)
            np.minimum.at(first, rows, own)
            lists.append(own[first[rows] == own])
        return lists

    def _query(self, entries: Ints | slice) -> Ints:
        return np.asarray(np.searchsorted(self.starts, self.places[entries], "right") - 1)

    def _turns(self, entries: Ints | slice) -> Floats:
        query = self._query(entries)
        return np.asarray((self.places[entries] - self.starts[query] + 0.5) / self.queries.paces[query])


def _keys(hits: list[Hits], starts: Ints, paces: Floats, quotas: Ints) -> Ints:
    """They rise with an entry's turn over its quota, and among equals as its score falls."""
    keys = np.empty(starts[-1], np.int64)
    for found, own, pace, quota in zip(hits, np.split(keys, starts[1:-1]), paces, quotas, strict=True):
        own[:] = ((np.arange(len(own)) + 0.5) / pace / quota).astype(np.float32).view(np.int32)
        own <<= 32
        own += falling(found.scores)
    return keys
