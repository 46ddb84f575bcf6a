"""Estimating the work that a request asks for, to refuse it or to choose its lane."""

import pyarrow as pa

from sentsift.corpus.text.split import split_sentences
from sentsift.selection.modes.table import MODES
from sentsift.selection.request import Request
from sentsift.selection.retrieval.rerank import POOL as RERANK_POOL
from sentsift.selection.rows import SENTENCES_A_DOCUMENT
from sentsift.selection.teaching import DEFAULT_POOL as TEACHER_POOL
from sentsift.service.errors import OverLimitError
from sentsift.service.options import Limits

SMALL_ROWS = 10_000
"""A request that reads more sentences than this is a large one."""
SMALL_QUERIES = 256
"""And so is one that searches for more labels than this, or for the neighbours of more examples."""


def is_large(request: Request) -> bool:
    """Tell whether a selection is likely to take more than a second or two.

    Large requests run one at a time. Any request with a teacher is large, so no two use a teacher at once.
    """
    if request.teacher or request.rerank or request.exact or has_many_queries(request):
        return True
    return sentences_in(most_rows(request), request.documents or request.records) > SMALL_ROWS


def has_many_queries(request: Request) -> bool:
    """Each query is a pass over the bank's codes, however few rows it is to give."""
    if request.searches_neighbours:
        return len(request.examples) > SMALL_QUERIES
    has_label_queries = MODES[request.mode].has_label_shares
    return has_label_queries and len({example.label for example in request.examples}) > SMALL_QUERIES


def sentences_in(rows: int, documents: bool) -> int:
    """Estimate how many sentences must be read for so many rows, which may be whole documents."""
    return rows * SENTENCES_A_DOCUMENT if documents else rows


def most_rows(request: Request, bank_is_split: bool = False) -> int:
    """Count the rows that a request gives at most, or guess them from its tokens.

    In a split bank, each sentence of an example has neighbours.
    """
    if request.neighbours is None:
        return request.expected_rows or 0
    queries = len(request.examples)
    if bank_is_split and request.searches_neighbours:
        texts = pa.array([example.text for example in request.examples], pa.large_string())
        queries = len(split_sentences(texts).record)
    return request.neighbours * queries


def check_answer_size(request: Request, rows: int, limits: Limits) -> None:
    """Refuse a request for more rows, or a larger pool, than one answer may hold."""
    _check_size(request, rows, limits.max_rows, "max_rows", "For more, use /v1/exports.")


def check_export_size(request: Request, rows: int, limits: Limits) -> None:
    """Refuse a request for more rows, or a larger pool, than one export may hold."""
    _check_size(request, rows, limits.max_export_rows, "max_export_rows", "Ask for fewer.")


def _check_size(request: Request, rows: int, max_rows: int, limit_name: str, remedy: str) -> None:
    if rows > max_rows:
        message = f"That is up to {rows:,} rows, and this gives at most {max_rows:,} rows. {remedy}"
        raise OverLimitError(message, limit_name)

    pool = rows
    if request.teacher:
        pool *= request.pool or TEACHER_POOL
    if request.rerank:
        pool *= request.rerank_pool or RERANK_POOL
    max_pool = TEACHER_POOL * max_rows  # so that the largest size still works with a teacher's default pool
    if pool > max_pool:
        message = f"A teacher's or a reranker's pool may hold at most {max_pool:,} rows here. {remedy}"
        raise OverLimitError(message, limit_name)
