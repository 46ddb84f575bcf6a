"""From a request to its rows: make the mode's queries, search, filter, and fill each label's quota."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sentsift.arrays import Ints, Mask
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer
from sentsift.encoders.protocol import Encoder
from sentsift.errors import InputError, cut, listed
from sentsift.indexer.search.scope import Lengths, Scope
from sentsift.selection.modes.base import Mode
from sentsift.selection.modes.inputs import ModeOptions
from sentsift.selection.modes.table import BASELINE_MODE, MODES
from sentsift.selection.picks import Picks
from sentsift.selection.quotas import apportion
from sentsift.selection.request import Request
from sentsift.selection.retrieval.collector import Collector
from sentsift.selection.retrieval.filters import Filters
from sentsift.selection.retrieval.rerank import Reranker
from sentsift.selection.retrieval.rounds import Rounds
from sentsift.selection.rows import Rows
from sentsift.selection.shares import weights_of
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

    def __init__(
        self,
        rows: Rows,
        request: Request,
        rerank_encoder: Encoder | None = None,
        tokenizer: TrainerTokenizer | None = None,
    ) -> None:
        self._request = request
        self._rows = rows
        self._scope = Scope(rows.store, request.source, request.skip_source, request.where)
        # The bank stores the lengths of sentences, which say nothing of their documents'.
        if (request.min_words or request.max_words) and not rows.are_documents:
            self._scope.rule_out_lengths(Lengths(request.min_words, request.max_words))
        self.task = Task.from_request(request, rows.store)
        self._mode = make_mode(request, self.task, rows, tokenizer)
        # Without labels on the examples, stated shares are those of a teacher's labels.
        is_for_teacher = request.teacher and self.task.labels == [None]
        self._shares = self.task.counts if is_for_teacher else label_shares(request, self.task.labels, self.task.counts)
        self.filters = Filters(request, rows)
        self._reranker = Reranker(rerank_encoder, self._mode, request) if rerank_encoder else None

    def find(self, size: int | None) -> Candidates:
        """Find that many rows, or all that there are. With no size, find the neighbours of every example."""
        if size is None:
            return self._above_min_score(self._find_neighbours())
        rounds = self.rounds()
        picks = rounds.next(apportion(size, rounds.shares))
        return self._above_min_score(Candidates(rounds.in_final_order(picks), rounds.removed(), rounds.notes()))

    def rounds(self, at_random: bool = False) -> Rounds:
        """Start a search that can go on: in the request's mode, or for random rows that pass the same filters."""
        collector = Collector(self._scope, self.filters)
        if not at_random:
            return Rounds(self._mode, self._scope, collector, self._shares, self._reranker)
        mode = make_mode(self._request.model_copy(update={"mode": BASELINE_MODE}), self.task, self._rows)
        return Rounds(mode, self._scope, collector, self._shares, None)

    def _above_min_score(self, found: Candidates) -> Candidates:
        if self._request.min_score is None:
            return found
        scores = found.picks.rounded_scores()
        picks = found.picks[scores >= self._request.min_score]
        notes = list(found.notes)
        if len(picks) == 0 and len(scores) > 0:
            notes.append(f"No row reaches --min-score. The best scores {scores.max():.3f}.")
        return Candidates(picks, found.removed | {"low_score": len(scores) - len(picks)}, notes)

    def _find_neighbours(self) -> Candidates:
        collector = Collector(self._scope, self.filters)
        queries = self._mode.maker.every_example()
        collector.take_neighbours(partial(self._mode.ranking, self._scope), queries, self._request.neighbours or 0)
        notes = self._mode.warnings()
        if len(collector.picks) == 0:
            notes.append("No neighbour passed the filters. Loosen one, or ask for more neighbours.")
        return Candidates(collector.picks.best_first(), collector.removed(), notes)


def label_shares(request: Request, labels: Sequence[str | None], counts: Ints) -> Ints:
    """(labels,): the proportions that the labels are to have, given how many examples each has."""
    if request.shares == "equal":
        counts = np.ones_like(counts)
    if request.share:
        counts = np.array(weights_of(request.share, labels, counts.tolist()))
    is_kept = kept_labels(request, labels)
    shares = counts * is_kept
    return shares if shares.any() else is_kept.astype(np.int64)


def kept_labels(request: Request, labels: Sequence[str | None]) -> Mask:
    """(labels,): those that --keep-label names, or without it all."""
    if unknown := [label for label in request.keep_label if label not in labels]:
        known = listed(filter(None, labels))
        remedy = f"Name one of: {known}" if known else "Give the examples labels, or pass --teacher"
        raise InputError(f'--keep-label names "{cut(unknown[0], 60)}", which is no label. {remedy}.')
    return np.array([not request.keep_label or label in request.keep_label for label in labels])


def make_mode(request: Request, task: Task, rows: Rows, tokenizer: TrainerTokenizer | None = None) -> Mode:
    """The request's mode, set up for its examples on this bank."""
    options = ModeOptions(
        size=request.expected_rows,
        seed=request.seed,
        center=request.center,
        exact=request.exact,
        like=request.like,
        unlike=request.unlike,
        tokenizer=tokenizer,
    )
    return MODES[request.mode](task, rows, options)
