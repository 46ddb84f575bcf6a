"""Reading a bank's rows by id, or at random."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from sentsift.arrays import Ints
from sentsift.clients.wire import Ids, Neighbour, Sentence, SentenceAnswer
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.documents import around
from sentsift.indexer.storage.store import Store
from sentsift.selection.origin import batches_of
from sentsift.selection.record_rows import rows_of
from sentsift.selection.rows import Rows
from sentsift.service.errors import NotFoundError
from sentsift.service.request_limits import sentences_in
from sentsift.service.row_stream import RowStream


def random_sample(store: Store, size: int, source: str | None, seed: int) -> RowStream:
    scope = Scope(store, [source] if source else [])
    return _stream(Rows(store), scope.sample(size, seed), size)


def rows_by_id(store: Store, wanted: Ids) -> RowStream:
    """Give rows in the order of their ids in the request. The text of a row that was removed is empty."""
    rows = rows_of(store, wanted.documents, wanted.records)
    ids = np.array(wanted.ids, np.int64)
    if not rows.has(ids):
        raise NotFoundError(f"The bank has no sentence {ids.max()}. Take the ids from a selection of this bank.")
    stream = _stream(rows, ids, sentences_in(len(ids), wanted.documents or wanted.records))
    return replace(stream, has_records=wanted.records)


def sentence_in_context(store: Store, row_id: int, context: int) -> SentenceAnswer:
    """Give one sentence, and up to `context` sentences on either side of it."""
    ids = np.array([row_id])
    if row_id >= store.manifest.next_id or store.removed.contains(ids)[0]:
        raise NotFoundError(f"The bank has no sentence {row_id}, or it was removed. Take an id from a selection.")
    ids_before, ids_after = around(store, row_id, context)
    (row,) = _table(Rows(store), ids).to_pylist()
    return SentenceAnswer(
        sentence=Sentence.model_validate(row),
        before=_neighbours(store, ids_before),
        after=_neighbours(store, ids_after),
    )


def _neighbours(store: Store, ids: Ints) -> list[Neighbour]:
    return [Neighbour(id=row_id, text=text) for row_id, text in zip(ids.tolist(), store.texts(ids), strict=True)]


def _stream(rows: Rows, ids: Ints, sentences: int) -> RowStream:
    schema = _table(rows, ids[:0]).schema
    tables = (_table(rows, ids[part]) for part in batches_of(rows, ids))
    return RowStream(schema, tables, sentences, {"bank": rows.stamp()})


def _table(rows: Rows, ids: Ints) -> pa.Table:
    texts = pa.array(rows.texts(ids), pa.string())
    return pa.table({"id": ids, "text": texts, **rows.provenance(ids)})
