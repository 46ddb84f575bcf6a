"""Filling a mixture. How many rows that takes is not known at first, so the search goes on in rounds."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sentsift.arrays import NO_IDS, Floats, Ints, Mask
from sentsift.corpus.io.records import parsed_records
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer
from sentsift.errors import InputError
from sentsift.indexer.storage.documents import Documents
from sentsift.parallel import in_parallel
from sentsift.progress import progress
from sentsift.selection.mixture.ledger import Ledger, Weighed
from sentsift.selection.origin import batches_of
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import NO_LABEL, apportion
from sentsift.selection.request import MAX_SIZE, Request
from sentsift.selection.retrieval.retrieval import Candidates, Retrieval
from sentsift.selection.retrieval.rounds import Rounds
from sentsift.selection.rows import Rows
from sentsift.selection.summary import Amount, Mixture

TRIAL_ROWS = 300
"""A trial of so many rows shows how long they are. A mode chooses best if it is asked for all its rows at once."""
SLACK = 1.05
SPARE_ROWS = 8
MISFITS = 4
MAX_GROWTH = 8
"""A round that follows one with a poor yield asks for at most this many times what a full yield would take."""
TOLERANCE = 0.001
"""A budget of tokens is met if no more than this share of it is left."""
CLOSING_ROUNDS = (200, 1000)
"""If more is left and no candidate fits, rounds of so many rows look for shorter ones."""


@dataclass(frozen=True)
class Mixed:
    candidates: Candidates
    mixture: Mixture
    is_full: bool
    """Whether no more is left than the tolerance, or than the shortest candidate would take."""
    is_used_up: bool
    """Whether a search ran out of rows."""
    full_sources: list[str]
    """Those that have all that their cap allows."""


class Mixer:
    """Fills one request's mixture: first the rows that are like the examples, and then the random ones."""

    def __init__(self, rows: Rows, request: Request, retrieval: Retrieval, tokenizer: TrainerTokenizer | None) -> None:
        self._rows = rows
        self._request = request
        self._retrieval = retrieval
        self._tokenizer = tokenizer
        self._total = request.tokens or request.size or 0
        # A file that was edited and added again is two sources of one name, which share a cap.
        self._source_names, self._name_of_source = np.unique(
            [source.name for source in rows.store.sources], return_inverse=True
        )
        source_cap = None if request.max_source_share is None else int(round(request.max_source_share * self._total, 6))
        self._ledger = Ledger(len(self._source_names), source_cap, request.max_per_document)
        self._documents = Documents(rows.store)
        self._offered = NO_IDS
        """Every row that a round has given."""
        self._is_used_up = False
        self._lightest = 0
        """The least weight of a row that there was no room for."""

    def mix(self) -> Mixed:
        random_total = round((self._request.random_share or 0) * self._total)
        rounds = self._retrieval.rounds()
        self._fill(rounds, self._total - random_total)
        like_examples = self._ledger.taken
        if random_total:
            self._fill(self._retrieval.rounds(at_random=True), self._total - self._ledger.weight)
        at_random = self._ledger.taken[np.arange(len(self._ledger.taken)) >= len(like_examples)]

        picks = rounds.in_final_order(like_examples.picks) + at_random.picks
        left_over = self._total - self._ledger.weight
        capped = {name: count for name, count in self._ledger.capped.items() if count}
        return Mixed(
            candidates=Candidates(picks, rounds.removed() | capped, rounds.notes()),
            mixture=self._amounts(at_random),
            is_full=self._is_met(left_over) or (left_over < self._lightest and len(picks) > 0),
            is_used_up=self._is_used_up,
            full_sources=self._source_names[self._ledger.full_sources].tolist(),
        )

    def _fill(self, rounds: Rounds, total: int) -> None:
        """Give each part its share of the total. What they leave, since rows are not cut, goes to any row that fits."""
        rooms = apportion(total, rounds.shares)
        waiting = Weighed()
        row_weights = self._typical_weights(rounds)
        worth = 1.0
        self._is_used_up = False
        while (is_open := _may_take_more(rooms, waiting)).any() and not self._is_used_up:
            found = self._next(rounds, self._rows_to_ask(rooms * is_open, row_weights, worth))
            weight_before = self._ledger.weight + int(waiting.weights.sum())
            waiting = self._ledger.take(waiting + found, rooms)
            if len(found):
                if len(found) > TRIAL_ROWS:
                    row_weights = self._mean_weights(found, len(rooms))
                gained = self._ledger.weight + int(waiting.weights.sum()) - weight_before
                worth = min(1.0, max(worth / MAX_GROWTH, gained / int(found.weights.sum())))

        room = np.array([rooms.sum()])
        waiting = self._ledger.take(_as_one_part(waiting), room)
        for row_count in CLOSING_ROUNDS:
            if not self._is_met(int(room[0])) and not self._is_used_up:
                found = self._next(rounds, apportion(row_count, rounds.shares))
                waiting += self._ledger.take(_as_one_part(found), room)
        self._lightest = int(waiting.weights.min()) if len(waiting) >= MISFITS else 0

    def _typical_weights(self, rounds: Rounds) -> Floats:
        """(parts,)"""
        if self._tokenizer is not None:
            trial = self._search(rounds, apportion(TRIAL_ROWS, rounds.shares) + (rounds.shares > 0))
            if len(trial):
                return self._mean_weights(trial, len(rounds.shares))
        return np.ones(len(rounds.shares))

    def _mean_weights(self, found: Weighed, parts: int) -> Floats:
        """(parts,) Each part's rows are counted with one of average weight, which stands in where it has none."""
        could_fit = found.weights <= self._total
        if could_fit.any():  # One that never could says nothing of how many rows are needed.
            found = found[could_fit]
        totals = np.bincount(found.parts, found.weights, parts) + found.weights.mean()
        return np.asarray(totals / (np.bincount(found.parts, minlength=parts) + 1))

    def _rows_to_ask(self, rooms: Ints, row_weights: Floats, worth: float) -> Ints:
        """(parts,) `worth` is the share of the last round's weight that the caps let through."""
        if self._tokenizer is None and worth == 1:
            return rooms
        wanted = np.where(rooms > 0, np.ceil(SLACK * rooms / (row_weights * worth)) + SPARE_ROWS, 0)
        if len(self._ledger.taken) + min((rooms / row_weights).sum(), self._rows.store.rows) > MAX_SIZE:
            raise InputError(f"That takes more than {MAX_SIZE:,} rows, which is the limit. Ask for fewer tokens.")
        return np.minimum(wanted, self._rows.store.rows + 1).astype(np.int64)

    def _next(self, rounds: Rounds, quotas: Ints) -> Weighed:
        found = self._search(rounds, quotas)
        self._offered = np.concatenate([self._offered, found.picks.ids])
        self._is_used_up = len(found) < quotas.sum()
        return found

    def _search(self, rounds: Rounds, quotas: Ints) -> Weighed:
        full_sources = np.flatnonzero(self._ledger.full_sources[self._name_of_source])
        picks = rounds.next(quotas, self._offered, full_sources)
        return Weighed(
            picks=picks,
            weights=self._weights(picks.ids),
            parts=_parts_of(picks, quotas),
            sources=self._name_of_source[self._rows.store.source_of(picks.ids)],
            documents=self._documents.spans(picks.ids)[0] if self._request.max_per_document else picks.ids,
        )

    def _weights(self, ids: Ints) -> Ints:
        tokenizer = self._tokenizer
        if tokenizer is None:
            return np.ones(len(ids), np.int64)

        def count(batch: Ints) -> Ints:
            records = parsed_records(self._rows.store.records(batch)) if self._request.records else None
            counts = tokenizer.counts(self._rows.texts(batch), records)
            advance(len(batch))
            return counts

        with progress("Counting tokens", len(ids)) as advance:
            counts = in_parallel(count, (ids[part] for part in batches_of(self._rows, ids)))
            return np.concatenate([NO_IDS, *counts]).clip(min=1)

    def _is_met(self, left_over: int) -> bool:
        return left_over <= (math.floor(TOLERANCE * self._total) if self._tokenizer else 0)

    def _amounts(self, at_random: Weighed) -> Mixture:
        taken = self._ledger.taken
        labels = self._retrieval.task.labels
        by_label = self._amounts_by(taken.picks.groups, taken.weights)
        by_source = self._amounts_by(taken.sources, taken.weights)
        return Mixture(
            budget=self._request.tokens,
            total=self._amount(len(taken), self._ledger.weight),
            labels={label: by_label[group] for group, label in enumerate(labels) if label and group in by_label},
            random=self._amount(len(at_random), int(at_random.weights.sum())) if self._request.random_share else None,
            sources={str(self._source_names[source]): amount for source, amount in by_source.items()},
        )

    def _amounts_by(self, groups: Ints, weights: Ints) -> dict[int, Amount]:
        """The heaviest comes first."""
        distinct, places, rows = np.unique(groups, return_inverse=True, return_counts=True)
        totals = np.bincount(places, weights, len(distinct))
        heaviest_first = np.argsort(-totals, kind="stable")
        return {int(distinct[at]): self._amount(int(rows[at]), int(totals[at])) for at in heaviest_first}

    def _amount(self, rows: int, weight: int) -> Amount:
        return Amount(rows=rows, tokens=weight if self._tokenizer else None)


def _may_take_more(rooms: Ints, waiting: Weighed) -> Mask:
    """(parts,) A part is full once several rows have not fitted. One alone may just be very long."""
    return np.asarray((rooms > 0) & (np.bincount(waiting.parts, minlength=len(rooms)) < MISFITS))


def _parts_of(picks: Picks, quotas: Ints) -> Ints:
    """A row's part is its label. Rows that no label's query found go to the labels that got too few."""
    parts = picks.groups.copy()
    has_no_label = parts == NO_LABEL
    missing = np.maximum(quotas - np.bincount(parts[~has_no_label], minlength=len(quotas)), 0)
    turns = np.searchsorted(np.cumsum(missing), np.arange(np.count_nonzero(has_no_label)), "right")
    parts[has_no_label] = turns
    return parts


def _as_one_part(candidates: Weighed) -> Weighed:
    return replace(candidates, parts=np.zeros_like(candidates.parts))
