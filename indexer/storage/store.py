"""An opened bank: rows by id."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from sentsift.arrays import Floats, Ints, Mask, changes, unit
from sentsift.encoders.protocol import Encoder
from sentsift.indexer.index.ivf import Lists
from sentsift.indexer.index.quantizer import Coder, has_gpu_indexes
from sentsift.indexer.search.placement import IN_MEMORY, Budget, Placement
from sentsift.indexer.storage.bank_encoder import load_carried
from sentsift.indexer.storage.idset import IdSet
from sentsift.indexer.storage.manifest import Manifest
from sentsift.indexer.storage.shard import Shard, sound_path
from sentsift.indexer.storage.summaries import BankInfo, BankStamp, SourceInfo, Tuning

SHIFT_ROWS = 128


class Store:
    """One generation of a bank. It never changes, and is safe to share between threads."""

    def __init__(self, folder: Path, manifest: Manifest, placement: Placement = IN_MEMORY) -> None:
        self.folder, self.manifest, self.placement = folder, manifest, placement
        budget = None if placement.memory is None else Budget.within(placement.memory, manifest.shards)
        self.shards = [Shard(folder, entry, budget, place) for place, entry in enumerate(manifest.shards)]
        self.removed = IdSet.from_ranges(pair for removal in manifest.removals for pair in removal.ranges)
        self.rows = manifest.next_id - len(self.removed)
        self.sources = manifest.sources
        self._shard_starts = np.array([shard.first_id for shard in self.shards])
        self._source_starts = np.array([source.first_id for source in self.sources])

    @classmethod
    def open(cls, folder: Path, placement: Placement = IN_MEMORY) -> "Store":
        manifest = Manifest.read(folder)
        for shard in manifest.shards:
            for file in shard.files:
                sound_path(folder, file, thorough=False)
        return cls(folder.absolute(), manifest, placement)

    def reopened(self) -> "Store":
        """The bank as it now stands. What has not changed is shared, and not read or held twice."""
        store = Store.open(self.folder, self.placement)
        known = {(shard.entry.text, shard.entry.index): shard for shard in self.shards}
        for shard in store.shards:
            shard.take_over(known.get((shard.entry.text, shard.entry.index), shard))
        if store.manifest.encoder == self.manifest.encoder:
            store.encoder = self.encoder
        return store

    @cached_property
    def encoder(self) -> Encoder:
        on_gpu = any("cuda" in name for name in self.placement.devices)
        return load_carried(self.folder, self.manifest.encoder, "cuda" if on_gpu else "cpu")

    @cached_property
    def coder(self) -> Coder:
        return Coder(self.manifest.encoder.dimensions, self.manifest.halved)

    @cached_property
    def lists(self) -> Lists | None:
        return Lists(self.folder, self.manifest.lists) if self.manifest.lists else None

    @cached_property
    def mean(self) -> Floats:
        return np.asarray(self.manifest.vector_sum / max(self.rows, 1), np.float32)

    @cached_property
    def query_mean(self) -> Floats:
        """What the mean would be if the rows were encoded as queries."""
        prompt = getattr(self.encoder, "prompt", None)
        if not prompt or prompt(query=True) == prompt(query=False):
            return self.mean
        ids = np.unique(np.linspace(0, self.manifest.next_id - 1, SHIFT_ROWS).astype(np.int64))
        shifts = self.encoder.encode(self.texts(ids), query=True) - self.vectors(ids)
        return np.asarray(self.mean + shifts.mean(axis=0))

    def texts(self, ids: Ints) -> list[str]:
        """A row that has been removed is empty."""
        texts = np.empty(len(ids), object)
        for shard, positions in self.by_shard(ids):
            texts[positions] = shard.text.texts(ids[positions] - shard.first_id)
        texts[self.removed.contains(ids)] = ""
        return texts.tolist()

    def vectors(self, ids: Ints) -> Floats:
        if not self.manifest.encoder.keeps_vectors:
            return self.encoder.encode(self.texts(ids))
        vectors = np.empty((len(ids), self.manifest.encoder.dimensions), np.float32)
        for shard, positions in self.by_shard(ids):
            assert shard.vectors is not None
            vectors[positions] = shard.vectors[ids[positions] - shard.first_id]
        vectors[self.removed.contains(ids)] = 0
        return unit(vectors)

    def column(self, name: str, ids: Ints, kind: pa.DataType) -> pa.Array:
        """Values of a column other than the text. They are null in a shard that lacks it."""
        parts, order = [pa.nulls(0, kind)], [np.empty(0, np.int64)]
        for shard, positions in self.by_shard(ids):
            columns = shard.text.columns
            if name in columns.schema.names:
                parts.append(columns[name].take(ids[positions] - shard.first_id).cast(kind))
            else:
                parts.append(pa.nulls(len(positions), kind))
            order.append(positions)
        return pa.concat_arrays(parts).take(np.argsort(np.concatenate(order)))

    def source_of(self, ids: Ints) -> Ints:
        """Each row's place in `sources`."""
        return np.asarray(np.searchsorted(self._source_starts, ids, "right") - 1)

    def source_rows(self) -> Ints:
        """How many rows of each source have not been removed."""
        bounds = np.append(self._source_starts, self.manifest.next_id)
        return np.asarray(np.diff(bounds - self.removed.below(bounds)))

    def stamp(self) -> BankStamp:
        return BankStamp(
            generation=self.manifest.generation,
            fingerprint=self.manifest.encoder.fingerprint,
            rows=self.rows,
            removed=len(self.removed),
            redacted=self.manifest.redacted,
        )

    def info(self) -> BankInfo:
        manifest = self.manifest
        counts = zip(self.sources, self.source_rows().tolist(), strict=True)
        return BankInfo(
            rows=self.rows,
            removed=len(self.removed),
            shards=len(self.shards),
            format_version=manifest.version,
            generation=manifest.generation,
            encoder=manifest.encoder.name,
            dimensions=manifest.encoder.dimensions,
            fingerprint=manifest.encoder.fingerprint,
            split=manifest.split,
            redacted=manifest.redacted,
            multilingual=manifest.multilingual,
            vector_bytes=sum(shard.vectors.bytes for shard in manifest.shards if shard.vectors),
            fields=manifest.fields,
            index_bytes=sum(shard.index.bytes for shard in manifest.shards),
            text_bytes=sum(shard.text.bytes for shard in manifest.shards),
            index=manifest.index,
            code_bytes=self.coder.code_bytes,
            lists=manifest.lists.count if manifest.lists else None,
            tuning=[Tuning(**dict(rule)) for rule in manifest.lists.rules] if manifest.lists else [],
            gpu_search="faiss" if manifest.lists and has_gpu_indexes() else "pytorch",
            sources=[SourceInfo(name=source.name, rows=rows) for source, rows in counts],
        )

    def live(self, shard: Shard) -> Mask:
        return ~self.removed.mask(shard.first_id, shard.rows)

    def by_shard(self, ids: Ints) -> Iterator[tuple[Shard, Ints]]:
        """Give each shard that holds some of the ids, and their positions in `ids`."""
        owners = np.searchsorted(self._shard_starts, ids, "right") - 1
        order = np.argsort(owners, kind="stable")
        for positions in np.split(order, np.flatnonzero(changes(owners[order])))[1:]:
            yield (shard := self.shards[owners[positions[0]]]), positions
            shard.rest()
