"""The rows of a bank that keeps its records, each with its record, and the choice among the kinds of rows."""

from itertools import chain

import numpy as np
import pyarrow as pa

from sentsift.arrays import Ints, Mask
from sentsift.corpus.io.records import RECORD, parsed_records, strings_in
from sentsift.corpus.io.turns import spoken_text, turns_of
from sentsift.errors import InputError
from sentsift.indexer.storage.store import Store
from sentsift.selection.rows import RESERVED, DocumentRows, Rows, RowTexts


class RecordRows(Rows):
    """Has the column `record`, in JSON. Since a record is written whole, the filters read all of it."""

    has_parts = True
    reserved = RESERVED | {RECORD}

    def read(self, ids: Ints) -> RowTexts:
        searched = super().read(ids)
        records = parsed_records(self.store.records(ids))
        strings = [list(strings_in(record)) for record in records]
        bodies = [
            spoken_text(turns, ["assistant"]) if (turns := turns_of(record)) and len(turns) > 1 else text
            for record, text in zip(records, searched.texts, strict=True)
        ]
        string_rows = np.repeat(np.arange(len(ids)), list(map(len, strings)))
        return RowTexts(
            texts=searched.texts,
            wholes=list(map("\n".join, strings)),
            bodies=bodies,
            parts=[*searched.parts, *chain.from_iterable(strings)],
            part_rows=np.concatenate([searched.part_rows, string_rows]),
        )

    def texts(self, ids: Ints) -> list[str]:
        # A removed record may have had sentences that another still holds.
        return ["" if is_lost else text for text, is_lost in zip(super().texts(ids), self.lost_text(ids), strict=True)]

    def sizes(self, ids: Ints) -> Ints:
        return super().sizes(ids) + self.store.record_sizes(ids)

    def lost_text(self, ids: Ints) -> Mask:
        return self.store.removed.contains(ids)

    def provenance(self, ids: Ints) -> dict[str, pa.Array]:
        return super().provenance(ids) | {RECORD: self.store.records(ids)}


class SplitRecordRows(RecordRows, DocumentRows):
    """The records of a split bank, which are found as its documents are."""


def rows_of(store: Store, documents: bool, records: bool = False) -> Rows:
    """Return a bank's rows as whole records, as whole documents, or as the sentences that it stores."""
    if records and not store.manifest.records:
        raise InputError("--records needs a bank that was built with --records. Build it so, or leave this out.")
    if records:
        return SplitRecordRows(store) if store.manifest.split else RecordRows(store)
    return DocumentRows(store) if documents else Rows(store)
