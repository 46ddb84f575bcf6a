"""The documents of a split bank, put together again from their sentences."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Floats, Ints, ranges, run_starts, slices_by_weight, unit
from sentsift.corpus.text.split import GAPS
from sentsift.indexer.storage.shard import ENCODE_ROWS, Shard
from sentsift.indexer.storage.store import Store

REPEATS = pa.list_(pa.struct({"id": pa.int64(), "start": pa.int32(), "gap": pa.int8()}))
"""The type of the column `repeats`.

A bank stores each sentence once. So a document's first row lists the sentences that were seen before: the id of the
row that holds each, and where it stood in this document.
"""
NO_GAP = GAPS.index("")


class DocumentSentences(NamedTuple):
    """The sentences of some documents, in reading order. Each array has an entry for each sentence."""

    documents: Ints
    """The position of the sentence's document among those that were asked for."""
    ids: Ints
    gaps: Ints
    """What stood before the sentence, as a position in `GAPS`."""


class Documents:
    """Gives the document that a row is in. A document is known by its first row's id, and never spans two shards."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._bounds_by_shard: dict[int, Ints] = {}

    def spans(self, ids: Ints) -> tuple[Ints, Ints]:
        """For each row, the first id of its document and how many rows that document has."""
        first_ids = np.empty_like(ids)
        row_counts = np.empty_like(ids)
        for shard, positions in self._store.by_shard(ids):
            bounds = self._bounds(shard)
            following = np.searchsorted(bounds, ids[positions], "right")
            first_ids[positions] = bounds[following - 1]
            row_counts[positions] = bounds[following] - bounds[following - 1]
        return first_ids, row_counts

    def sentences(self, ids: Ints) -> DocumentSentences:
        """The sentences of each row's document, repeats included, but not those that have been removed."""
        first_ids, row_counts = self.spans(ids)
        own_ids = ranges(first_ids, row_counts)
        own_documents = np.repeat(np.arange(len(ids)), row_counts)
        repeat_lists = self._store.column("repeats", first_ids, REPEATS)
        repeats = repeat_lists.flatten()

        def own_then_repeated(name: str) -> Ints:
            own = pc.fill_null(self._store.column(name, own_ids, pa.int64()), 0)
            return np.concatenate([own, pc.struct_field(repeats, name)], dtype=np.int64)

        documents = np.concatenate([own_documents, pc.list_parent_indices(repeat_lists)])
        sentence_ids = np.concatenate([own_ids, pc.struct_field(repeats, "id")], dtype=np.int64)
        starts = own_then_repeated("start")
        gaps = own_then_repeated("gap")

        order = np.lexsort((starts, documents))
        order = order[~self._store.removed.contains(sentence_ids[order])]
        return DocumentSentences(documents[order], sentence_ids[order], gaps[order])

    def texts(self, ids: Ints) -> list[str]:
        """The whole text of each row's document."""
        sentences = self.sentences(ids)
        string = pa.large_string()
        no_separator = pa.scalar("", string)
        is_first = run_starts(sentences.documents)
        gap_texts = pa.array(GAPS, string).take(np.where(is_first, NO_GAP, sentences.gaps))
        sentence_texts = pa.array(self._store.texts(sentences.ids), string)
        pieces = pc.binary_join_element_wise(gap_texts, sentence_texts, no_separator)
        offsets = np.searchsorted(sentences.documents, np.arange(len(ids) + 1))
        texts: list[str] = pc.binary_join(pa.LargeListArray.from_arrays(offsets, pieces), no_separator).to_pylist()
        return texts

    def sizes(self, ids: Ints) -> Ints:
        """About how many bytes of text each row's document has."""
        sentences = self.sentences(ids)
        return np.bincount(sentences.documents, self._store.sizes(sentences.ids), len(ids)).astype(np.int64)

    def vectors(self, ids: Ints) -> Floats:
        """A unit vector for each row's document: the mean of its sentences', so that all of a long document counts."""
        sentences = self.sentences(ids)
        bounds = np.searchsorted(sentences.documents, np.arange(len(ids) + 1))
        sums = np.zeros((len(ids), self._store.manifest.encoder.dimensions), np.float32)
        # No document is cut in two, since the rounding of its sum would then depend on the others.
        for documents in slices_by_weight(np.diff(bounds), ENCODE_ROWS):
            part = slice(bounds[documents.start], bounds[documents.stop])
            owners = sentences.documents[part]
            starts = np.flatnonzero(run_starts(owners))
            sums[owners[starts]] = np.add.reduceat(self._store.vectors(sentences.ids[part]), starts)
        return unit(sums)

    def _bounds(self, shard: Shard) -> Ints:
        """The first id of each of a shard's documents, and then the id that follows the shard."""
        if shard.first_id not in self._bounds_by_shard:
            stop_id = shard.first_id + shard.rows
            ids = np.arange(shard.first_id, stop_id)
            new_line = run_starts(shard.text.columns["line"].to_numpy())
            new_source = run_starts(self._store.source_of(ids))
            self._bounds_by_shard[shard.first_id] = np.append(ids[new_line | new_source], stop_id)
        return self._bounds_by_shard[shard.first_id]


def around(store: Store, row_id: int, count: int) -> tuple[Ints, Ints]:
    """The ids of up to `count` rows before a row, and of as many after it.

    They come from the row's document, or from its source if the bank is not split.
    """
    row_ids = np.array([row_id])
    if store.manifest.split:
        nearby = Documents(store).sentences(row_ids).ids
    else:
        source = store.sources[store.source_of(row_ids)[0]]
        start = max(source.first_id, row_id - count)
        stop = min(source.first_id + source.rows, row_id + count + 1)
        nearby = np.arange(start, stop)
        nearby = nearby[~store.removed.contains(nearby)]
    position = int(np.argmax(nearby == row_id))
    before = nearby[max(0, position - count) : position]
    after = nearby[position + 1 : position + 1 + count]
    return before, after
