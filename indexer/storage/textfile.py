"""A shard's text: an Arrow file with a row for each of the shard's, in which the texts and records are compressed."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.corpus.io.records import RECORD
from sentsift.corpus.text.bulk_counts import bulk_word_counts
from sentsift.indexer.mapped import mapped
from sentsift.indexer.storage.frames import Frames, as_frames

WORDS = "words"
"""The column of word counts, which the shards of release 0.1 lack."""
DICTIONARIES = {"text": "dictionary", RECORD: "record_dictionary"}
"""For each column of frames, the key of its dictionary in the batch's metadata."""


class TextFile(Frames):
    """A shard's text file, mapped into memory. As `Frames`, it gives the rows' texts. Threads may share one."""

    def __init__(self, path: Path) -> None:
        self.mapping = mapped(path)
        batch, metadata = pa.ipc.open_file(self.mapping).get_batch_with_custom_metadata(0)
        super().__init__(batch["text"], metadata[DICTIONARIES["text"]])
        self.columns = batch
        """All columns as they are stored."""
        self.records = Frames(batch[RECORD], metadata[DICTIONARIES[RECORD]]) if RECORD in batch.schema.names else None
        """In a bank of records, each one's JSON. It is on its first row, and other rows have an empty text."""

    def as_staged(self) -> pa.Table:
        """All rows, with their texts and records decompressed."""
        rows = pa.table(self.columns)
        for name, frames in ("text", self), (RECORD, self.records):
            if frames is not None:
                rows = rows.set_column(rows.schema.get_field_index(name), name, pa.array(frames.texts(slice(None))))
        return rows

    def word_counts(self) -> NDArray[np.unsignedinteger[Any]] | None:
        """How many words each of the shard's rows has, or None if the file does not say. A purged row has 0.

        The array is read-only, and has the narrowest unsigned type that fits.
        """
        if WORDS not in self.columns.schema.names:
            return None
        return np.asarray(self.columns[WORDS])


def serialise_text(rows: pa.Table) -> memoryview:
    """The bytes of a text file, for rows that have the columns `text` and `line`, and perhaps more.

    The words are always counted anew, so that a purged row does not keep its count.
    """
    columns = {}
    dictionaries = {}
    for name in rows.schema.names:
        if name in DICTIONARIES:
            columns[name], dictionaries[DICTIONARIES[name]] = as_frames(rows[name])
        else:
            columns[name] = _compact(name, rows[name])
    columns[WORDS] = _compact(WORDS, _word_counts(rows["text"]))
    batch = pa.record_batch(columns)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, batch.schema) as writer:
        writer.write_batch(batch, custom_metadata=dictionaries)
    return memoryview(sink.getvalue())


def _word_counts(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array(map(bulk_word_counts, texts.chunks), pa.int64())


def _compact(name: str, column: pa.ChunkedArray) -> pa.Array:
    """A column in its smallest form: a kept field dictionary-encoded, and integers in the narrowest type."""
    array = column.combine_chunks()
    if name.startswith(FIELD_PREFIX):
        return array.cast(pa.string()).dictionary_encode()
    if pa.types.is_integer(array.type):
        narrowest = np.min_scalar_type(pc.max(array).as_py())
        return array.cast(pa.from_numpy_dtype(narrowest))
    return array
