"""Rows that a service sent, in the form in which a bank's own selection holds them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints, Mask
from sentsift.clients.wire import SelectionMetadata
from sentsift.corpus.io.records import RECORD
from sentsift.indexer.storage.row_cache import RowPositions
from sentsift.indexer.storage.summaries import BankStamp
from sentsift.selection.contents import SelectionContents
from sentsift.selection.picks import Picks
from sentsift.selection.request import Request
from sentsift.selection.teachers.pseudo_labels import PseudoLabels

_SELECTION_COLUMNS = {"id", "score", "query_label", "label", "confidence", "probabilities"}
"""A selection makes these columns itself. The others come from the bank."""


class FetchedRows:
    """An `Origin` that holds in memory the rows that a service sent. `Origin` says what each method does."""

    batch = 2000

    def __init__(self, url: str, stamp: BankStamp, table: pa.Table, documents: bool) -> None:
        self.bank = url
        self._stamp = stamp
        self._documents = documents
        self._positions = RowPositions(table["id"].to_numpy())
        self._types = {field.name: field.type for field in table.schema if field.name not in _SELECTION_COLUMNS}
        self._columns = {name: _in_one_chunk(table[name]) for name in self._types}
        long_columns = [self._columns[name] for name in ("text", RECORD) if name in self._columns]
        sizes = np.array([pc.binary_length(column).fill_null(0) for column in long_columns], np.int64)
        self._sizes: Ints = sizes.sum(axis=0)

    def stamp(self) -> BankStamp:
        return self._stamp

    def inputs(self) -> set[str]:
        return set()

    def has(self, ids: Ints) -> bool:
        return len(self._positions.missing(np.unique(ids))) == 0

    def texts(self, ids: Ints) -> list[str]:
        return list(self._column("text", ids).to_pylist())

    def sizes(self, ids: Ints) -> Ints:
        return self._sizes[self._positions.of(ids)]

    def lost_text(self, ids: Ints) -> Mask:
        if self._documents and self._stamp.removed > 0:
            return np.ones(len(ids), bool)  # any document may have lost a sentence
        return np.asarray(pc.equal(self._column("text", ids), ""))

    def provenance(self, ids: Ints) -> dict[str, pa.Array]:
        return {name: self._column(name, ids) for name in self._columns if name != "text"}

    def _column(self, name: str, ids: Ints) -> pa.Array:
        return self._columns[name].take(self._positions.of(ids)).cast(self._types[name])


def contents_of(url: str, request: Request, about: SelectionMetadata, table: pa.Table) -> SelectionContents:
    """Take apart a service's answer to `request`: the added examples, and after them the bank's rows."""
    added = about.summary.added_examples
    example_lines = table[:added]["line"].to_numpy()  # an example's line is its place, counted from one
    rows = table[added:]

    query_labels = sorted(pc.unique(rows["query_label"]).drop_null().to_pylist())
    groups = pc.index_in(rows["query_label"], pa.array(query_labels, pa.string())).fill_null(-1)
    picks = Picks(rows["id"].to_numpy(), np.asarray(rows["score"], np.float32), np.asarray(groups, np.int64))

    pseudo_labels = None
    if about.summary.teacher:
        probabilities = rows["probabilities"]
        teacher_labels = [field.name for field in probabilities.type]
        pseudo_labels = PseudoLabels(teacher_labels, np.column_stack(probabilities.flatten()))

    return SelectionContents(
        origin=FetchedRows(url, about.bank, rows, request.documents and not request.records),
        request=request,
        summary=about.summary,
        picks=picks,
        query_labels=query_labels,
        added_examples=(example_lines - 1).tolist(),
        pseudo_labels=pseudo_labels,
    )


def _in_one_chunk(column: pa.ChunkedArray) -> pa.Array:
    """Join a column's chunks once, since `take` would join them on every call."""
    if column.type == pa.string():
        column = column.cast(pa.large_string())  # one chunk of the smaller type holds at most 2 GB
    return column.combine_chunks()
