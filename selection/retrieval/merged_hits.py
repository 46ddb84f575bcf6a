"""The hits of all queries, merged into the order in which the labels are offered them.

An *entry* is one hit of one query, and it *offers* its row to that query's label. A query's *pace* is how many rows
it offers in a *turn*, so its hit of rank r, counted from 0, comes in turn (r + 0.5) / pace.

Say that the labels A and B each have a quota of 2. A has one query, of pace 1, which finds the rows 7, 3 and 5. B has
two queries, of pace 0.5, of which one finds 3 and 9, and the other 4 and 7. `MergedHits.merge` gives seven entries:

    entry   0     1     2     3     4     5     6
    turn    0.5   1     1     1.5   2.5   3     3
    label   A     B     B     A     A     B     B
    row     7     3     4     3     5     9     7

A label's *wish list* is its rows in that order: 7, 3, 5 for A, and 3, 4, 9, 7 for B. In `allocate`, the labels take
rows from their lists in rounds. First A takes 7 and B takes 3. Then A finds 3 gone and takes 5, and B takes 4. So the
`Allocation` has the entries 0, 1, 2 and 4, with A full in turn 2.5 and B in turn 1. Row 9 is the only one that was
not offered to a label that still had room.

A row has an entry for each query that found it, so there are several entries for each row that is returned. What is
stored for each entry therefore decides the memory of a large selection, which is why the arrays here are narrow and
are worked through in chunks.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import NO_IDS, Floats, Ints, Mask, descending_keys, narrowed, run_starts, slices
from sentsift.indexer.search.search import Hits
from sentsift.parallel import checkpoint, with_checkpoints
from sentsift.selection.modes.queries import Queries
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import take_in_rounds

CHUNK = 1 << 18


@dataclass(frozen=True)
class Allocation:
    """What the labels took of some merged hits."""

    entries: Ints
    """The entries that were taken, in ascending order."""
    counts: Ints
    """(labels,): how many each label took."""
    full_at: Floats
    """(labels,): the turn in which each label reached its quota, or infinity if it did not."""

    @property
    def is_short(self) -> Mask:
        """(labels,): whether each label got less than its quota."""
        return np.asarray(np.isinf(self.full_at))


@dataclass(frozen=True)
class MergedHits:
    """Entries are sorted by their turn as a share of their label's quota, so that all labels fill at the same rate."""

    queries: Queries
    hits: list[Hits]
    """Each query's list."""
    list_starts: Ints
    """(queries + 1,): where each list starts, if all lists are laid end to end."""
    entry_places: Ints
    """(entries,): each entry's place in those joined lists."""
    entry_labels: NDArray[np.int16]
    """(entries,): whose quota each entry would fill."""
    entry_rows: Ints
    """(entries,): each entry's row, as a place in `distinct_ids`."""
    distinct_ids: Ints
    """The rows that earlier searches picked, and then the others in the order of their first entries."""
    picked_before: int
    """How many of `distinct_ids` earlier searches picked."""

    @classmethod
    def merge(cls, hits: list[Hits], queries: Queries, quotas: Ints, picked_ids: Ints) -> "MergedHits":
        lengths = [len(query_hits.ids) for query_hits in hits]
        list_starts = np.cumsum([0, *lengths])
        entry_places = _merged_order(hits, list_starts, queries.paces, quotas[queries.quota_places])
        checkpoint()
        entry_labels = np.repeat(queries.quota_places.astype(np.int16), lengths)[entry_places]

        ids = np.concatenate([narrowed(query_hits.ids) for query_hits in with_checkpoints(hits)])[entry_places]
        ids = np.concatenate([narrowed(picked_ids), ids])
        checkpoint()
        numbered = pa.array(ids).dictionary_encode()  # numbers the distinct ids in the order of their appearance
        return cls(
            queries=queries,
            hits=hits,
            list_starts=list_starts,
            entry_places=entry_places,
            entry_labels=entry_labels,
            entry_rows=np.asarray(numbered.indices)[len(picked_ids) :],
            distinct_ids=np.asarray(numbered.dictionary, np.int64),
            picked_before=len(picked_ids),
        )

    def allocate(self, quotas: Ints, allowed: Mask | None = None) -> Allocation:
        """Let each label take up to its quota of the rows that are not yet picked.

        `allowed` says which of `distinct_ids` may be taken. By default, all may.
        """
        free = np.arange(len(self.distinct_ids)) >= self.picked_before
        if allowed is not None:
            free &= allowed
        entries_by_label = self._entries_by_label(len(quotas))
        wish_lists = [self.entry_rows[entries] for entries in with_checkpoints(entries_by_label)]
        places_by_label = take_in_rounds(wish_lists, quotas, free)
        del wish_lists  # they are as large as the entries
        taken = [entries[places] for entries, places in zip(entries_by_label, places_by_label, strict=True)]

        counts = np.array([len(entries) for entries in taken])
        full_at = np.full(len(quotas), np.inf)
        for label in with_checkpoints(np.flatnonzero(counts == quotas).tolist()):
            full_at[label] = self._turns_of(taken[label]).max(initial=0)
        return Allocation(np.sort(np.concatenate(taken)), counts, full_at)

    def picks(self, allocation: Allocation) -> Picks:
        """The rows that were taken, each with the score and the label of the query whose entry it was."""
        joined_scores = np.concatenate([query_hits.scores for query_hits in self.hits])
        return Picks(
            ids=self.distinct_ids[self.entry_rows[allocation.entries]],
            scores=joined_scores[self.entry_places[allocation.entries]],
            groups=self.queries.groups[self._queries_of(allocation.entries)],
        )

    def offered_before_full(self, allocation: Allocation) -> Mask:
        """Which of `distinct_ids` were offered to some label while it still had room."""
        offered = np.zeros(len(self.distinct_ids), bool)
        for chunk in with_checkpoints(slices(len(self.entry_rows), CHUNK)):
            in_time = self._turns_of(chunk) <= allocation.full_at[self.entry_labels[chunk]]
            offered[self.entry_rows[chunk][in_time]] = True
        return offered

    def _entries_by_label(self, label_count: int) -> list[Ints]:
        """Each label's entries in order, without those that offer it a row for a second time."""
        pieces_by_label: list[list[Ints]] = [[narrowed(NO_IDS)] for _ in range(label_count)]
        for chunk in slices(len(self.entry_rows), CHUNK):
            entries = narrowed(chunk.start + np.argsort(self.entry_labels[chunk], kind="stable"))
            label_starts = np.flatnonzero(run_starts(self.entry_labels[entries]))
            for start, stop in with_checkpoints(pairwise([*label_starts.tolist(), len(entries)])):
                pieces_by_label[self.entry_labels[entries[start]]].append(entries[start:stop])

        entries_by_label = []
        first_entry_of_row = np.empty(len(self.distinct_ids), self.entry_places.dtype)
        for pieces in with_checkpoints(pieces_by_label):
            entries = np.concatenate(pieces)
            pieces.clear()  # frees their memory
            rows = self.entry_rows[entries]
            first_entry_of_row[rows] = len(self.entry_rows)  # later than any entry
            np.minimum.at(first_entry_of_row, rows, entries)
            entries_by_label.append(entries[first_entry_of_row[rows] == entries])
        return entries_by_label

    def _queries_of(self, entries: Ints | slice) -> Ints:
        """The query whose list each entry is from."""
        return np.asarray(np.searchsorted(self.list_starts, self.entry_places[entries], "right") - 1)

    def _turns_of(self, entries: Ints | slice) -> Floats:
        """The turn in which each entry is offered to its label."""
        queries = self._queries_of(entries)
        ranks = self.entry_places[entries] - self.list_starts[queries]
        return _turns(ranks, self.queries.paces[queries])


def _turns(ranks: Ints, paces: Floats | float) -> Floats:
    """When the hits of these ranks are offered. The half puts each in the middle of the turns that it stands for."""
    return np.asarray((ranks + 0.5) / paces)


def _merged_order(hits: list[Hits], list_starts: Ints, paces: Floats, quotas: Ints) -> Ints:
    """The order of the joined lists by turn over quota, and among equals by falling score.

    `paces` and `quotas` are (queries,). Both sort keys are packed into one integer, which sorts fastest.
    """
    keys = np.empty(list_starts[-1], np.int64)
    for query, query_hits in with_checkpoints(enumerate(hits)):
        query_keys = keys[list_starts[query] : list_starts[query + 1]]
        share_of_quota = _turns(np.arange(len(query_keys)), paces[query]) / quotas[query]
        # The bits of positive floats, read as integers, are in the same order as the floats.
        query_keys[:] = share_of_quota.astype(np.float32).view(np.int32)
        query_keys <<= 32
        query_keys += descending_keys(query_hits.scores)
    # A stable sort is quick to merge lists that are each in order.
    order = np.argsort(keys, kind="stable")
    del keys, query_keys  # before narrowing makes a copy
    return narrowed(order)
