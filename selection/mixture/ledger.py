"""Keeping count of what a mixture has taken, and of which candidates it still has room for.

A row's *weight* is its tokens, or 1 if the selection is counted in rows.
"""

from dataclasses import dataclass, field

import numpy as np

from sentsift.arrays import NO_IDS, Ints, Mask, run_starts
from sentsift.parallel import checkpoint
from sentsift.selection.picks import Picks

UNLIMITED = 1 << 62


@dataclass(frozen=True)
class Weighed:
    """Candidates, best first. Each array has the shape (rows,)."""

    picks: Picks = field(default_factory=Picks)
    weights: Ints = field(default_factory=lambda: NO_IDS)
    parts: Ints = field(default_factory=lambda: NO_IDS)
    """Whose share each would fill."""
    sources: Ints = field(default_factory=lambda: NO_IDS)
    documents: Ints = field(default_factory=lambda: NO_IDS)

    def __len__(self) -> int:
        return len(self.picks)

    def __getitem__(self, rows: Mask) -> "Weighed":
        return Weighed(self.picks[rows], self.weights[rows], self.parts[rows], self.sources[rows], self.documents[rows])

    def __add__(self, other: "Weighed") -> "Weighed":
        return Weighed(
            self.picks + other.picks,
            np.concatenate([self.weights, other.weights]),
            np.concatenate([self.parts, other.parts]),
            np.concatenate([self.sources, other.sources]),
            np.concatenate([self.documents, other.documents]),
        )


class Ledger:
    """Takes candidates in their order, as long as their part, their source and their document have room.

    Args:
        source_count: How many sources there are.
        source_cap: The most weight that one source may have.
        document_cap: The most rows that one document may have.
    """

    def __init__(self, source_count: int, source_cap: int | None, document_cap: int | None) -> None:
        self.taken = Weighed()
        self.source_rooms = np.full(source_count, UNLIMITED if source_cap is None else source_cap)
        self._document_cap = document_cap
        self.full_sources = self.source_rooms == 0
        """Whether each source has had to turn a candidate away, or has no room at all."""
        self.capped = {"source_cap": 0, "document_cap": 0}
        """How many candidates each cap has turned away."""

    @property
    def weight(self) -> int:
        return int(self.taken.weights.sum())

    def take(self, candidates: Weighed, rooms: Ints) -> Weighed:
        """Take what fits into each part's room, and lower `rooms` by that. Return those that only their room kept out.

        A row that does not fit is passed over for later ones that do.
        """
        while True:
            checkpoint()
            candidates = self._within_caps(candidates)
            is_taken = candidates.weights <= rooms[candidates.parts]
            if not is_taken.any():
                return candidates
            # Each limit in turn keeps the rows that it has room for. The very first always stays.
            if self._document_cap is not None:
                document_rooms = self._document_cap - self._rows_taken_of(candidates.documents)
                is_taken &= _running_totals(is_taken.astype(np.int64), candidates.documents) <= document_rooms
            for groups, limits in (candidates.sources, self.source_rooms), (candidates.parts, rooms):
                is_taken &= _running_totals(candidates.weights * is_taken, groups) <= limits[groups]

            taken = candidates[is_taken]
            np.subtract.at(rooms, taken.parts, taken.weights)
            np.subtract.at(self.source_rooms, taken.sources, taken.weights)
            self.taken += taken
            candidates = candidates[~is_taken]

    def _within_caps(self, candidates: Weighed) -> Weighed:
        fits_source = candidates.weights <= self.source_rooms[candidates.sources]
        # One very long row does not show that a source is full.
        is_ordinary = candidates.weights <= 2 * np.median(candidates.weights) if len(candidates) else fits_source
        self.full_sources[candidates.sources[~fits_source & is_ordinary]] = True
        self.full_sources |= self.source_rooms == 0
        self.capped["source_cap"] += int(np.count_nonzero(~fits_source))
        candidates = candidates[fits_source]
        if self._document_cap is None:
            return candidates
        fits_document = self._rows_taken_of(candidates.documents) < self._document_cap
        self.capped["document_cap"] += int(np.count_nonzero(~fits_document))
        return candidates[fits_document]

    def _rows_taken_of(self, documents: Ints) -> Ints:
        taken = np.sort(self.taken.documents)
        return np.asarray(np.searchsorted(taken, documents, "right") - np.searchsorted(taken, documents))


def _running_totals(weights: Ints, groups: Ints) -> Ints:
    """For each row, its weight and that of the earlier rows of its group."""
    order = np.argsort(groups, kind="stable")
    totals = np.cumsum(weights[order])
    before_group = np.maximum.accumulate(np.where(run_starts(groups[order]), totals - weights[order], 0))
    running = np.empty_like(totals)
    running[order] = totals - before_group
    return running
