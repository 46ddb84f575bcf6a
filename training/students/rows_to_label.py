"""The rows that `predict` labels: those of files, of data in memory, or of a bank."""

import os
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.corpus.options import ExampleOptions
from sentsift.errors import InputError
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.selection.inputs import is_bank, whole_row_batches
from sentsift.selection.local_backend import LocalBackend
from sentsift.selection.record_rows import rows_of
from sentsift.selection.selector import Selector


def rows_to_label(given: object, options: ExampleOptions) -> tuple[Iterator[pa.Table], int | None]:
    """Batches shaped like those of `whole_row_batches`, and how many rows they hold if that is known."""
    if isinstance(given, Selector):
        if not isinstance(given.backend, LocalBackend):
            raise InputError("A service does not hand out its whole bank. Name the bank's folder, or an export.")
        store = given.backend.store
    elif isinstance(given, str | os.PathLike) and is_bank(given):
        store = Store.open(Path(given))
    else:
        return whole_row_batches(given, options, "texts"), None
    if store.rows == 0:
        raise InputError("The bank has no rows to label. Index some text into it.")
    return _bank_batches(store), store.rows


def _bank_batches(store: Store) -> Iterator[pa.Table]:
    rows = rows_of(store, False)
    for ids in Scope(store).batches():
        provenance = {"id": ids, **rows.provenance(ids)}
        lines = provenance.pop("line")
        fields = {FIELD_PREFIX + name: column for name, column in provenance.items()}
        yield pa.table({"text": pa.array(rows.texts(ids), pa.string()), "line": lines, **fields})
