"""The main path: from a request to exactly as many rows as it asks for."""

from collections.abc import Callable

from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer
from sentsift.encoders.protocol import Encoder
from sentsift.errors import InputError
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.selection.bank_search import BankSearch
from sentsift.selection.exclusion_room import with_room_for
from sentsift.selection.record_rows import rows_of
from sentsift.selection.request import MAX_SIZE, Request
from sentsift.selection.result import Selection
from sentsift.selection.retrieval.retrieval import label_shares
from sentsift.selection.task import Task, redacted
from sentsift.selection.teaching import select_with_teacher


def select(
    store: Store,
    request: Request,
    get_teacher: Callable[[], object] | None = None,
    reranker: Encoder | None = None,
    tokenizer: TrainerTokenizer | None = None,
) -> Selection:
    """Select the rows that a request asks for.

    `get_teacher` may have to train a model, so it is called only once the request has proved usable.
    """
    store = with_room_for(request, store)
    if store.manifest.redacted:
        request = redacted(request)
    rows = rows_of(store, request.documents, request.records)  # sentences, documents or records
    search = BankSearch(rows, request, reranker, tokenizer)  # settles the mode, and encodes the examples
    if request.is_mixture:
        return Selection(search.mix())
    size = size_of(request, search.usable_examples)
    if get_teacher is None:
        return Selection(search.find(size))  # makes queries, searches, filters, and fills each label's quota
    return Selection(select_with_teacher(search.find, size, request, get_teacher()))


def check(store: Store, request: Request) -> None:
    """Refuse, without searching, a request that this bank cannot answer."""
    # Each of these raises an InputError where the request does not suit the bank.
    rows_of(store, request.documents, request.records)
    Scope(store, request.source, request.skip_source, request.where)
    task = Task.from_request(request, store)
    size_of(request, task.examples)
    if not request.teacher:
        label_shares(request, task.labels, task.counts)


def size_of(request: Request, usable_examples: int) -> int | None:
    """Return how many rows a request asks for, or None if it asks for the union of its examples' neighbours."""
    if request.searches_neighbours:
        return None
    size = request.size or (request.neighbours or 0) * usable_examples
    if size > MAX_SIZE:
        raise InputError(f"That is {size:,} rows, and the limit is {MAX_SIZE:,}. Ask for fewer neighbours.")
    return size
