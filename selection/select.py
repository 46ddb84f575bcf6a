"""The main path: from a request to exactly as many rows as it asks for."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from sentsift.corpus.text.split import split_sentences
from sentsift.corpus.text.words import copy_keys
from sentsift.encoders.protocol import Encoder
from sentsift.errors import InputError, counted
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.selection.contents import SelectionContents
from sentsift.selection.labelled import labels_of
from sentsift.selection.request import MAX_SIZE, Request
from sentsift.selection.result import Selection
from sentsift.selection.retrieval.auto import choose_mode
from sentsift.selection.retrieval.filters import Filters
from sentsift.selection.retrieval.retrieval import Candidates, Retrieval
from sentsift.selection.rows import rows_of
from sentsift.selection.summary import FILTERS, Summary
from sentsift.selection.task import Task, redacted
from sentsift.selection.teachers.protocol import MatchedTeacher
from sentsift.selection.teachers.pseudo_labels import PseudoLabelledPool, teach


def select(
    store: Store, request: Request, get_teacher: Callable[[], object] | None = None, reranker: Encoder | None = None
) -> Selection:
    """The teacher is got only once the request has proved usable, since that may mean training it."""
    request = redacted(request) if store.manifest.redacted else request
    rows = rows_of(store, request.documents)
    choice = choose_mode(rows, request) if request.mode == "auto" else None
    mode = choice.mode if choice else request.mode
    retrieval = Retrieval(rows, request.model_copy(update={"mode": mode}), reranker)
    task, size, taught = retrieval.task, size_of(request, retrieval.task.examples), None
    if get_teacher:
        teacher = MatchedTeacher.of(get_teacher(), labels_of(request.examples), request.teacher_label)
        taught = teach(retrieval.find, size, teacher, rows.texts, request)
    found = taught.found if taught else retrieval.find(size)

    added, picks = _added_examples(request, retrieval.filters), found.picks
    counts = np.bincount(picks.groups + 1, minlength=len(task.labels) + 1)[1:].tolist()
    by_query = {label: count for label, count in zip(task.labels, counts, strict=True) if label and any(counts)}
    fields: dict[str, Any] = {"labels": by_query, **outcome(request, size, found, taught, store.rows)}
    summary = Summary(
        mode=mode,
        auto=choice,
        added_examples=len(added),
        examples=task.examples,
        examples_left_out=task.left_out,
        warnings=[*task.warnings, *found.notes],
        **fields,
    )
    return Selection(
        SelectionContents(rows, request, summary, picks, task.labels, added, taught.pseudo if taught else None)
    )


def check(store: Store, request: Request) -> None:
    """Refuse, without searching, a request that this bank cannot answer."""
    rows_of(store, request.documents)
    Scope(store, request.source, request.skip_source, request.where)
    size_of(request, Task.from_request(request, store).examples)


def outcome(
    request: Request, size: int | None, found: Candidates, taught: PseudoLabelledPool | None, bank_rows: int
) -> dict[str, Any]:
    """The fields of a summary that a teacher has a say in."""
    rows = len(found.picks)
    shortfall = _shortfall(rows, size, bank_rows, found.removed, taught) if size and rows < size else None
    fields: dict[str, Any] = {"requested": size, "rows": rows, "removed": found.removed, "shortfall": shortfall}
    if taught:
        fields |= {"teacher": request.teacher, "pool": taught.pool}
        fields |= {"labels": taught.pseudo.counts(), "short_labels": taught.short_labels}
    return fields


def size_of(request: Request, examples: int) -> int | None:
    if request.searches_neighbours:
        return None
    size = request.size or (request.neighbours or 0) * examples
    if size > MAX_SIZE:
        raise InputError(f"That is {size:,} rows, and the limit is {MAX_SIZE:,}. Ask for fewer neighbours.")
    return size


def _added_examples(request: Request, filters: Filters) -> list[int]:
    """Which examples go into the export: all but the blank ones, and those that hold an excluded text."""
    texts = [example.text for example in request.examples] if request.with_examples else []
    sentences = split_sentences(pa.array(texts, pa.large_string()))
    allowed = ~filters.excluded.blocks(copy_keys(texts)) & np.isin(np.arange(len(texts)), sentences.record)
    allowed[sentences.record[filters.excluded.blocks(copy_keys(sentences.text.to_pylist()))]] = False
    return list(np.flatnonzero(allowed).tolist())


def _shortfall(rows: int, size: int, bank_rows: int, removed: dict[str, int], taught: PseudoLabelledPool | None) -> str:
    only = f"Only {rows:,} of {counted(size, 'row')}"
    if taught and taught.pool >= size:
        return (
            f"{only}: the teacher was less confident than --min-confidence of the other candidates among "
            f"{taught.pool:,}. Lower it, or ask for fewer."
        )
    causes = ", ".join(f"{count:,} {FILTERS[name]}" for name, count in removed.items() if count)
    used_up = f"{only}: the bank is used up. It has {counted(bank_rows, 'row')}"
    if not causes:
        return f"{used_up}. Index more text, or ask for fewer."
    return f"{used_up}, and the filters removed {causes}. Loosen a filter, index more text, or ask for fewer."
