"""The queries' lists, merged by how far into its label's quota each entry comes.

There are several entries for each row that is returned, so these arrays decide a large selection's memory.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, Places, falling, firsts
from sentsift.indexer.search import Hits
from sentsift.selection.picks import Picks
from sentsift.selection.queries import Queries
from sentsift.selection.quotas import draft


@dataclass(frozen=True)
class Offer:
    scores: Floats
    groups: Places
    turns: Floats
    rows: Places
    """Each entry's place in `distinct`."""
    distinct: Ints
    """The ids already picked, and then the others by their first entry."""

    @classmethod
    def merge(cls, hits: list[Hits], queries: Queries, quotas: Ints, picked: Ints) -> "Offer":
        sizes = [len(found.ids) for found in hits]
        turns = np.concatenate(
            [(np.arange(size) + 0.5) / pace for size, pace in zip(sizes, queries.paces, strict=True)]
        )
        scores = np.concatenate([found.scores for found in hits])
        order = _order(turns / np.repeat(quotas[queries.labels], sizes), scores)
        turns, scores, groups = turns[order], scores[order], np.repeat(queries.groups.astype(np.int16), sizes)[order]
        ids = np.concatenate([found.ids for found in hits])[order]
        del hits, order
        numbered = pa.array(np.concatenate([picked, ids]) if len(picked) else ids).dictionary_encode()
        return cls(scores, groups, turns, np.asarray(numbered.indices)[len(picked) :], np.asarray(numbered.dictionary))

    @property
    def labels(self) -> Places:
        return np.maximum(self.groups, 0)

    def take(self, quotas: Ints, free: Mask) -> tuple[Ints, Floats]:
        """Draft free rows. Give the entries taken, and the turn at which each label was full (inf if never)."""
        labels = self.labels
        lists = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels, minlength=len(quotas)))[:-1])
        lists = [entries[firsts(self.rows[entries])] if len(entries) else NO_IDS for entries in lists]
        places = draft([self.rows[entries] for entries in lists], quotas, free)
        taken = [entries[chosen] for entries, chosen in zip(lists, places, strict=True)]
        full = [
            self.turns[got].max(initial=0) if len(got) == quota else np.inf
            for got, quota in zip(taken, quotas, strict=True)
        ]
        return np.sort(np.concatenate(taken)), np.array(full)

    def picks(self, entries: Ints) -> Picks:
        return Picks(self.distinct[self.rows[entries]], self.scores[entries], self.groups[entries].astype(np.int64))

    def reached(self, full_at: Floats) -> Mask:
        """Which of `distinct` were offered to a label before it was full."""
        reached = np.zeros(len(self.distinct), bool)
        reached[self.rows[self.turns <= full_at[self.labels]]] = True
        return reached


def _order(shares: Floats, scores: Floats) -> Ints:
    """By rising share, and then by falling score. A stable sort merges lists that are each in order quickly."""
    keys = np.left_shift(shares.astype(np.float32).view(np.int32), 32, dtype=np.int64)
    del shares
    keys += falling(scores)
    return np.argsort(keys, kind="stable")
