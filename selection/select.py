"""The main path: from a request to exactly as many rows as it asks for."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sentsift.arrays import Floats, Ints
from sentsift.corpus.split import split_sentences
from sentsift.corpus.words import copy_keys
from sentsift.errors import InputError, counted
from sentsift.indexer.scope import Scope
from sentsift.indexer.search import Hits, cosines
from sentsift.indexer.store import Store
from sentsift.selection.candidates import Collector
from sentsift.selection.filters import Filters
from sentsift.selection.queries import Queries, QueryMaker
from sentsift.selection.quotas import apportion
from sentsift.selection.request import MAX_SIZE, Request
from sentsift.selection.result import Selection
from sentsift.selection.rows import Rows, rows_of
from sentsift.selection.summary import FILTERS, Summary
from sentsift.selection.task import NO_LABEL, Task, redacted
from sentsift.selection.wording import POOL, best_worded


def select(store: Store, request: Request) -> Selection:
    request = redacted(request) if store.manifest.redacted else request
    rows = rows_of(store, request.documents)
    scope = Scope(store, request.source, request.skip_source, request.where)
    task = Task.from_request(request, store)
    maker = QueryMaker(task, request, store)
    filters = Filters(request, rows)
    collector = Collector(scope, filters)

    size = None
    if request.neighbours and request.searches_neighbours:
        collector.union(rows, maker.every_example(), task.groups, request.neighbours, request.exact)
        picks = collector.picks
        notes = [] if picks else ["No neighbour passed the filters. Loosen one, or ask for more neighbours."]
    else:
        size = _size(request, task)
        quotas = apportion(size, task.counts if request.shares == "examples" else np.ones_like(task.counts))
        wanted = quotas * POOL if request.mode == "blend" else quotas
        notes = _collect(collector, maker.stages(wanted), wanted, rows, scope, request)
        picks = best_worded(collector.picks, quotas, task.texts, rows)
    picks = picks if request.mode == "random" else picks.best_first()

    added = _added_examples(request, filters)
    counts = np.bincount(picks.groups + 1, minlength=len(task.labels) + 1)[1:].tolist()
    removed = collector.removed()
    summary = Summary(
        mode=request.mode,
        requested=size,
        rows=len(picks),
        added_examples=len(added),
        examples=task.examples,
        examples_left_out=task.left_out,
        labels={label: count for label, count in zip(task.labels, counts, strict=True) if label and any(counts)},
        removed=removed,
        shortfall=_shortfall(len(picks), size, store, removed) if size and len(picks) < size else None,
        warnings=[*task.warnings, *maker.warnings(), *notes],
    )
    return Selection(rows, request, summary, picks, task.labels, added)


def _size(request: Request, task: Task) -> int:
    size = request.size or (request.neighbours or 0) * task.examples
    if size > MAX_SIZE:
        raise InputError(f"That is {size:,} rows, and the limit is {MAX_SIZE:,}. Ask for fewer neighbours.")
    return size


def _collect(
    collector: Collector, stages: list[Queries], quotas: Ints, rows: Rows, scope: Scope, request: Request
) -> list[str]:
    """Fill the quotas from each stage's queries in turn, and say if a later stage had to help."""
    notes = []
    for stage, queries in enumerate(stages):
        before = collector.picks
        if queries.groups[0] == NO_LABEL:
            missing = np.array([quotas.sum() - len(before)])
        else:
            missing = quotas - np.bincount(before.groups, minlength=len(quotas))
        if collector.used_up or not missing.any():
            break
        if request.mode == "random":
            collector.fill(_Shuffle(rows, scope, queries.vectors, request.seed), queries, missing)
        else:
            collector.fill(rows.search(scope, queries.vectors, request.exact), queries, missing)
        if stage and (filled := len(collector.picks) - len(before)):
            average = "the average of all examples" if queries.groups[0] == NO_LABEL else "each label's average"
            notes.append(f"The search reached its bound, so {counted(filled, 'candidate')} came from {average}.")
    return notes


@dataclass(frozen=True)
class _Shuffle:
    """A seeded random order, with the rows' cosines to the task for comparison."""

    rows: Rows
    scope: Scope
    query: Floats
    seed: int

    def roughly(self, counts: Ints) -> list[Hits]:
        ids = self.rows.containing(self.scope.sample(int(counts[0]), self.seed))
        return [Hits(ids, np.zeros(len(ids), np.float32))]

    def best(self, counts: Ints) -> list[Hits]:
        ids = self.roughly(counts)[0].ids
        return [Hits(ids, cosines(self.query, [ids], self.rows.vectors, self.rows.batch)[0])]


def _added_examples(request: Request, filters: Filters) -> list[int]:
    """Which examples go into the export: all but the blank ones, and those that hold an excluded text."""
    texts = [example.text for example in request.examples] if request.with_examples else []
    sentences = split_sentences(pa.array(texts, pa.large_string()))
    allowed = ~filters.excluded.blocks(copy_keys(texts)) & np.isin(np.arange(len(texts)), sentences.record)
    allowed[sentences.record[filters.excluded.blocks(copy_keys(sentences.text.to_pylist()))]] = False
    return list(np.flatnonzero(allowed).tolist())


def _shortfall(rows: int, size: int, store: Store, removed: dict[str, int]) -> str:
    causes = ", ".join(f"{count:,} {FILTERS[name]}" for name, count in removed.items() if count)
    used_up = f"Only {rows:,} of {counted(size, 'row')}: the bank is used up. It has {counted(store.rows, 'row')}"
    if not causes:
        return f"{used_up}. Index more text, or ask for fewer."
    return f"{used_up}, and the filters removed {causes}. Loosen a filter, index more text, or ask for fewer."
