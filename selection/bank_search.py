"""Selections of a bank on this machine, before any teacher has seen them."""

import numpy as np
import pyarrow as pa

from sentsift.corpus.text.copies import copy_keys
from sentsift.corpus.text.split import split_sentences
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer
from sentsift.encoders.protocol import Encoder
from sentsift.selection.contents import SelectionContents
from sentsift.selection.mixture.mixer import Mixer
from sentsift.selection.picks import Picks
from sentsift.selection.request import Request
from sentsift.selection.retrieval.auto import choose_mode
from sentsift.selection.retrieval.filters import Filters
from sentsift.selection.retrieval.retrieval import Candidates, Retrieval
from sentsift.selection.rows import Rows, RowTexts
from sentsift.selection.shortfall import mixture_short, sources_full, used_up
from sentsift.selection.summary import Summary


class BankSearch:
    """Checks a request against a bank when it is made, and can then be asked for selections of several sizes."""

    def __init__(
        self, rows: Rows, request: Request, reranker: Encoder | None, tokenizer: TrainerTokenizer | None
    ) -> None:
        self._tokenizer = tokenizer
        self._rows = rows
        self._request = request
        self._choice = choose_mode(rows, request) if request.chooses_mode else None
        self._mode = self._choice.mode if self._choice else request.mode
        self._retrieval = Retrieval(rows, request.model_copy(update={"mode": self._mode}), reranker, tokenizer)
        self._added_examples = _examples_to_add(request, self._retrieval.filters)

    @property
    def usable_examples(self) -> int:
        """How many of the examples the bank's encoder can read."""
        return self._retrieval.task.examples

    def find(self, size: int | None) -> SelectionContents:
        """Select so many rows, or with no size the union of the examples' neighbours."""
        candidates = self._retrieval.find(size)
        shortfall = None
        if size is not None and len(candidates.picks) < size and self._request.min_score is None:
            shortfall = used_up(len(candidates.picks), size, self._rows.store.rows, candidates.removed)
        return self._contents(candidates, self._summary(candidates, size, shortfall))

    def mix(self) -> SelectionContents:
        """Select the request's mixture."""
        size = self._request.size
        mixed = Mixer(self._rows, self._request, self._retrieval, self._tokenizer).mix()
        candidates = mixed.candidates
        shortfall = None
        if not mixed.is_full and mixed.full_sources:
            shortfall = sources_full(mixed.mixture, size, mixed.full_sources)
        elif not mixed.is_full:
            shortfall = mixture_short(mixed.mixture, size, self._rows.store.rows, candidates.removed, mixed.is_used_up)
        summary = self._summary(candidates, size, shortfall).model_copy(update={"mixture": mixed.mixture})
        return self._contents(candidates, summary)

    def _contents(self, candidates: Candidates, summary: Summary) -> SelectionContents:
        return SelectionContents(
            origin=self._rows,
            request=self._request,
            summary=summary,
            picks=candidates.picks,
            query_labels=self._retrieval.task.labels,
            added_examples=self._added_examples,
        )

    def _summary(self, candidates: Candidates, size: int | None, shortfall: str | None) -> Summary:
        task = self._retrieval.task
        return Summary(
            mode=self._mode,
            auto=self._choice,
            requested=size,
            rows=len(candidates.picks),
            added_examples=len(self._added_examples),
            examples=task.examples,
            examples_left_out=task.left_out,
            labels=_rows_by_label(candidates.picks, task.labels),
            removed=candidates.removed,
            shortfall=shortfall,
            warnings=[*task.warnings, *candidates.notes],
        )


def _rows_by_label(picks: Picks, labels: list[str | None]) -> dict[str, int]:
    """Count the rows that each label's queries found. A mode whose queries have no labels gives no counts."""
    sizes = picks.group_sizes(len(labels))
    if not any(sizes):
        return {}
    return {label: size for label, size in zip(labels, sizes, strict=True) if label}


def _examples_to_add(request: Request, filters: Filters) -> list[int]:
    """Return the places of the examples that go before the selected rows.

    With `with_examples` that is all of them, but for those that are blank, are excluded, or hold an excluded sentence.
    """
    if not request.with_examples:
        return []
    texts = [example.text for example in request.examples]
    sentences = split_sentences(pa.array(texts, pa.large_string()))
    excluded_texts = filters.excluded.blocks(RowTexts.without_parts(texts), copy_keys(texts))
    excluded_sentences = filters.excluded.copies.blocks(copy_keys(sentences.text.to_pylist()))

    allowed = np.zeros(len(texts), bool)
    allowed[sentences.record] = True  # a blank example has no sentence
    allowed[excluded_texts] = False
    allowed[sentences.record[excluded_sentences]] = False
    return list(np.flatnonzero(allowed).tolist())
