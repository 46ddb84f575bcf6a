"""An opened bank, which gives the text, the vectors and the columns of rows by their ids."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import faiss
import numpy as np
import pyarrow as pa

from sentsift.arrays import Floats, Ints, Mask, bounded_slices, run_starts
from sentsift.encoders.protocol import Encoder
from sentsift.indexer.bank_files import checked_path
from sentsift.indexer.index.kinds import INDEX_KINDS
from sentsift.indexer.index.protocol import IndexKind
from sentsift.indexer.index.quantizer import Coder
from sentsift.indexer.placement import IN_MEMORY, Placement
from sentsift.indexer.storage.bank_encoder import load_bank_encoder
from sentsift.indexer.storage.budget import MemoryBudget
from sentsift.indexer.storage.manifest import Manifest, removed_ids
from sentsift.indexer.storage.shard import BATCH_BYTES, ENCODE_ROWS, Shard, shards_within
from sentsift.indexer.storage.summaries import BankInfo, BankStamp, SourceInfo
from sentsift.parallel import in_parallel, with_checkpoints

QUERY_SHIFT_ROWS = 128
"""How many rows are encoded both ways to learn how an encoder's query prompt moves a vector."""


class Store:
    """One generation of a bank. It never changes, and threads may share it."""

    def __init__(self, folder: Path, manifest: Manifest, placement: Placement = IN_MEMORY) -> None:
        self.folder = folder
        self.manifest = manifest
        self.placement = placement
        budget = None if placement.memory is None else MemoryBudget.for_process(placement.memory, manifest.shards)
        self.shards = shards_within(folder, manifest.shards, budget)
        self.sources = manifest.sources
        self.removed = removed_ids(manifest.removals)
        self.rows = manifest.next_id - len(self.removed)
        """How many rows have not been removed."""
        self._shard_starts = np.array([shard.first_id for shard in self.shards])
        self._source_starts = np.array([source.first_id for source in self.sources])

    @classmethod
    def open(cls, folder: Path, placement: Placement = IN_MEMORY) -> "Store":
        """Open the bank as it now stands. Its files' sizes are checked now, and their checksums as they are read."""
        manifest = Manifest.read(folder)
        for file in manifest.shard_files:
            checked_path(folder, file, size_only=True)
        return cls(folder.absolute(), manifest, placement)

    def reopened(self) -> "Store":
        """The bank as it now stands. Files and an encoder that have not changed are shared with this store."""
        return self._sharing_with(Store.open(self.folder, self.placement))

    def with_memory(self, memory: int) -> "Store":
        """This same generation under another budget."""
        return self._sharing_with(Store(self.folder, self.manifest, replace(self.placement, memory=memory)))

    def _sharing_with(self, store: "Store") -> "Store":
        old_shards = {(shard.entry.text, shard.entry.index): shard for shard in self.shards}
        for shard in store.shards:
            unchanged = old_shards.get((shard.entry.text, shard.entry.index))
            if unchanged:
                shard.share_open_files(unchanged)
        if store.manifest.encoder == self.manifest.encoder:
            store.encoder = self.encoder
        return store

    @cached_property
    def encoder(self) -> Encoder:
        on_gpu = any("cuda" in name for name in self.placement.devices)
        return load_bank_encoder(self.folder, self.manifest.encoder, "cuda" if on_gpu else "cpu")

    @cached_property
    def index(self) -> IndexKind:
        spec = self.manifest.index_spec
        return INDEX_KINDS[spec.name](self.folder, spec)

    @property
    def coder(self) -> Coder:
        return self.index.coder

    @cached_property
    def mean(self) -> Floats:
        """The mean vector of the rows that have not been removed."""
        return np.asarray(self.manifest.vector_sum / max(self.rows, 1), np.float32)

    @cached_property
    def query_mean(self) -> Floats:
        """What the mean would be if the rows were encoded as queries. It differs only if the encoder has prompts."""
        prompt = getattr(self.encoder, "prompt", None)
        if not prompt or prompt(query=True) == prompt(query=False):
            return self.mean
        ids = np.unique(np.linspace(0, self.manifest.next_id - 1, QUERY_SHIFT_ROWS).astype(np.int64))
        shifts = self.encoder.encode(self.texts(ids), query=True) - self.vectors(ids)
        return np.asarray(self.mean + shifts.mean(axis=0))

    def open_rows(self, ids: Ints) -> None:
        """Check and open the files that hold these rows, on every core. Reading them would do so one by one."""
        list(in_parallel(Shard.open_rows, (shard for shard, _ in self.by_shard(ids))))

    def texts(self, ids: Ints) -> list[str]:
        """The rows' texts. That of a removed row is empty."""
        texts = np.empty(len(ids), object)
        for shard, positions in self.by_shard(ids):
            texts[positions] = shard.text.texts(ids[positions] - shard.first_id)
        texts[self.removed.contains(ids)] = ""
        return texts.tolist()

    def sizes(self, ids: Ints) -> Ints:
        """How many bytes of text each row has stored. This is far quicker than reading them."""
        sizes = np.empty(len(ids), np.int64)
        for shard, positions in self.by_shard(ids):
            sizes[positions] = shard.text.sizes(ids[positions] - shard.first_id)
        return sizes

    def records(self, ids: Ints) -> pa.Array:
        """The records that start at these rows, as JSON. That of any other row, or of a removed one, is empty."""
        records = np.full(len(ids), "", object)
        for shard, positions in self.by_shard(ids):
            if shard.text.records is not None:
                records[positions] = shard.text.records.texts(ids[positions] - shard.first_id)
        records[self.removed.contains(ids)] = ""
        return pa.array(records, pa.string())

    def record_sizes(self, ids: Ints) -> Ints:
        sizes = np.zeros(len(ids), np.int64)
        for shard, positions in self.by_shard(ids):
            if shard.text.records is not None:
                sizes[positions] = shard.text.records.sizes(ids[positions] - shard.first_id)
        return sizes

    def vectors(self, ids: Ints) -> Floats:
        """The rows' unit vectors, as (rows, dimensions). They are encoded again, unless the bank stores them."""
        vectors = np.empty((len(ids), self.manifest.encoder.dimensions), np.float32)
        if not self.manifest.keeps_vectors:
            parts = bounded_slices(len(ids), ENCODE_ROWS, lambda part: self.sizes(ids[part]), BATCH_BYTES)
            for part in with_checkpoints(parts):
                vectors[part] = self.encoder.encode(self.texts(ids[part]))
            return vectors
        for shard, positions in self.by_shard(ids):
            assert shard.vectors is not None
            vectors[positions] = shard.vectors.take(ids[positions] - shard.first_id, axis=0)
        vectors[self.removed.contains(ids)] = 0
        faiss.normalize_L2(vectors)  # in place, and several times as fast as NumPy
        return vectors

    def column(self, name: str, ids: Ints, kind: pa.DataType) -> pa.Array:
        """The rows' values in a column other than the text. They are null where a shard lacks the column."""
        # Each list starts with an empty part, so that joining them works with no ids too.
        values = [pa.nulls(0, kind)]
        value_positions = [np.empty(0, np.int64)]
        for shard, positions in self.by_shard(ids):
            columns = shard.text.columns
            if name in columns.schema.names:
                values.append(columns[name].take(ids[positions] - shard.first_id).cast(kind))
            else:
                values.append(pa.nulls(len(positions), kind))
            value_positions.append(positions)
        order_of_ids = np.argsort(np.concatenate(value_positions))
        return pa.concat_arrays(values).take(order_of_ids)

    def source_of(self, ids: Ints) -> Ints:
        """For each row, the position of its source in `sources`."""
        return np.asarray(np.searchsorted(self._source_starts, ids, "right") - 1)

    def source_rows(self) -> Ints:
        """How many rows of each source have not been removed."""
        bounds = np.append(self._source_starts, self.manifest.next_id)
        return np.diff(bounds) - self.removed.counts_between(bounds)

    def live_mask(self, shard: Shard) -> Mask:
        """Which of a shard's rows have not been removed."""
        return ~self.removed.mask(shard.first_id, shard.rows)

    def by_shard(self, ids: Ints) -> Iterator[tuple[Shard, Ints]]:
        """Yield each shard that holds some of the ids, with the positions of those in `ids`."""
        if not len(ids):
            return
        shard_numbers = np.searchsorted(self._shard_starts, ids, "right") - 1
        order = np.argsort(shard_numbers, kind="stable")
        group_starts = np.flatnonzero(run_starts(shard_numbers[order]))
        for positions in np.split(order, group_starts[1:]):
            shard = self.shards[shard_numbers[positions[0]]]
            yield shard, positions
            shard.release_pages()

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
        index_facts = self.index.facts()
        source_rows = zip(self.sources, self.source_rows().tolist(), strict=True)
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
            records=manifest.records,
            multilingual=manifest.multilingual,
            vector_bytes=sum(shard.vectors.bytes for shard in manifest.shards if shard.vectors),
            fields=manifest.fields,
            index_bytes=sum(shard.index.bytes for shard in manifest.shards),
            text_bytes=sum(shard.text.bytes for shard in manifest.shards),
            index=self.index.spec.name,
            code_bytes=self.coder.code_bytes,
            lists=index_facts.lists,
            tuning=index_facts.tuning,
            gpu_search=index_facts.gpu_search,
            sources=[SourceInfo(name=source.name, rows=rows) for source, rows in source_rows],
        )
