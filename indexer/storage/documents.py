"""The documents of a split bank, put together again from their sentences."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Floats, Ints, changes, ranges, unit
from sentsift.corpus.text.split import GAPS
from sentsift.indexer.storage.store import Store

REPEATS = pa.list_(pa.struct({"id": pa.int64(), "start": pa.int32(), "gap": pa.int8()}))
"""On a document's first row: its sentences that are stored as other rows, because they were seen before."""


class Documents:
    """A document goes by the id of its first row, and never spans two shards."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._bounds: dict[int, Ints] = {}

    def spans(self, ids: Ints) -> tuple[Ints, Ints]:
        """The first id and the count of rows of the document that each row is in."""
        first, rows = np.empty_like(ids), np.empty_like(ids)
        for shard, positions in self._store.by_shard(ids):
            if shard.first_id not in self._bounds:
                every = np.arange(shard.first_id, shard.first_id + shard.rows)
                opens = changes(shard.text.columns["line"].to_numpy()) | changes(self._store.source_of(every))
                self._bounds[shard.first_id] = np.append(every[opens], every[-1] + 1)
            bounds = self._bounds[shard.first_id]
            after = np.searchsorted(bounds, ids[positions], "right")
            first[positions], rows[positions] = bounds[after - 1], bounds[after] - bounds[after - 1]
        return first, rows

    def sentences(self, ids: Ints) -> tuple[Ints, Ints, Ints]:
        """Every live sentence of the documents in reading order: its document's place, its id and its gap."""
        first, rows = self.spans(ids)
        own = ranges(first, rows)
        repeats = self._store.column("repeats", first, REPEATS)

        def gathered(name: str) -> Ints:
            stored = own if name == "id" else pc.fill_null(self._store.column(name, own, pa.int64()), 0)
            return np.concatenate([stored, pc.struct_field(repeats.flatten(), name)], dtype=np.int64)

        document = np.concatenate([np.repeat(np.arange(len(ids)), rows), pc.list_parent_indices(repeats)])
        sentence = gathered("id")
        order = np.lexsort((gathered("start"), document))
        order = order[~self._store.removed.contains(sentence[order])]
        return document[order], sentence[order], gathered("gap")[order]

    def texts(self, ids: Ints) -> list[str]:
        document, sentence, gap = self.sentences(ids)
        gap[changes(document)] = 0
        text = pa.large_string()
        pieces = pc.binary_join_element_wise(
            pa.array(GAPS, text).take(gap), pa.array(self._store.texts(sentence), text), pa.scalar("", text)
        )
        grouped = pa.LargeListArray.from_arrays(np.searchsorted(document, np.arange(len(ids) + 1)), pieces)
        joined: list[str] = pc.binary_join(grouped, pa.scalar("", text)).to_pylist()
        return joined

    def vectors(self, ids: Ints) -> Floats:
        """The unit mean of each document's sentence vectors, so that all of a long one counts."""
        document, sentence, _ = self.sentences(ids)
        vectors = self._store.vectors(sentence)
        starts = np.flatnonzero(changes(document))
        sums = np.zeros((len(ids), vectors.shape[1]), np.float32)
        sums[document[starts]] = np.add.reduceat(vectors, starts)
        return unit(sums)


def around(store: Store, row: int, count: int) -> tuple[Ints, Ints]:
    """Up to `count` rows before and after one: in its document, or if the bank is not split in its source."""
    if store.manifest.split:
        near = Documents(store).sentences(np.array([row]))[1]
    else:
        source = store.sources[store.source_of(np.array([row]))[0]]
        near = np.arange(max(source.first_id, row - count), min(source.first_id + source.rows, row + count + 1))
        near = near[~store.removed.contains(near)]
    place = int(np.argmax(near == row))
    return near[max(0, place - count) : place], near[place + 1 : place + 1 + count]
