"""Staging: from sources to counted shards of text, with no row twice."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from sentsift.arrays import Ints, changes
from sentsift.corpus.io.lines import joined_bytes
from sentsift.corpus.io.sources import Source
from sentsift.indexer.build.deduplicate import number_rows
from sentsift.indexer.build.read_inputs import groups_of, spool_groups
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.storage.documents import REPEATS
from sentsift.indexer.storage.manifest import SourceEntry, TextShard
from sentsift.indexer.storage.shard import write_shard_file
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.textfile import serialised_text
from sentsift.indexer.storage.workspace import scratch

SHARD_BYTES = 128 << 20
"""A shard of long rows ends at about this much text, whatever --shard-rows says."""


class Staged:
    """Sources that have been read and numbered, to follow the rows of `earlier` if there is such a bank."""

    def __init__(self, bank: Path, sources: Sequence[Source], options: BuildOptions, earlier: Store | None) -> None:
        self._options = options
        self.first_id = earlier.manifest.next_id if earlier else 0
        self.spools = spool_groups(bank, list(groups_of(sources)), options)
        generation = earlier.manifest.generation if earlier else 0
        self.folder = scratch(bank, generation, options.recipe(), [spool.folder.name for spool in self.spools])
        """For the markers of the steps that follow."""
        counts = [rows for spool in self.spools for rows in spool.tally.rows]
        self.spooled = sum(counts)
        self._numbers = (
            number_rows(self.folder, self.spools, earlier, options.workers) if self.spooled else np.empty(0, int)
        )
        self.sources, self.rows = [], 0
        for source, numbers in zip(sources, np.split(self._numbers, np.cumsum(counts)), strict=False):
            first_id = self.first_id + self.rows
            rows = max(0, int(numbers.max(initial=-1)) + 1 - first_id)
            self.sources.append(
                SourceEntry(name=source.name, path=source.path, stamp=source.stamp, first_id=first_id, rows=rows)
            )
            self.rows += rows

    def shards(self) -> Iterator[tuple[int, pa.Table]]:
        """Give each shard's first id and rows. On a split bank, a shard goes on to its last document's end."""
        first_id, held, rows, size = self.first_id, [], 0, 0
        for batch in self._kept():
            while len(batch):
                piece = batch[: self._cut(batch, self._options.shard_rows - rows)]
                held.append(piece)
                batch, rows = batch[len(piece) :], rows + len(piece)
                size += pc.sum(pc.binary_length(piece["text"])).as_py()
                if rows >= self._options.shard_rows or size >= SHARD_BYTES:
                    yield first_id, pa.Table.from_batches(held)
                    first_id, held, rows, size = first_id + rows, [], 0, 0
        if held:
            yield first_id, pa.Table.from_batches(held)

    def _cut(self, batch: pa.RecordBatch, room: int) -> int:
        if room >= len(batch):
            return len(batch)
        lines = batch["line"].to_numpy()
        return int(np.searchsorted(lines, lines[room - 1], "right"))

    def _kept(self) -> Iterator[pa.RecordBatch]:
        position = 0
        for spool in self.spools:
            for batch in spool.batches():
                numbers = np.asarray(self._numbers[position : position + len(batch)])
                position += len(batch)
                kept = batch if numbers.min() >= 0 else batch.filter(numbers >= 0)
                yield kept.append_column("repeats", _repeats(batch, numbers)) if self._options.split else kept


def write_text_shard(bank: Path, first_id: int, rows: pa.Table) -> TextShard:
    text = write_shard_file(bank, first_id, "arrow", serialised_text(rows))
    return TextShard(first_id=first_id, rows=len(rows), digest=digest(rows), text=text)


def digest(rows: pa.Table) -> str:
    """Hash the rows' texts, places and fields. Unlike a file's checksum, this outlives a new version of zstd."""
    hasher = xxhash.xxh3_128()
    for column in rows.columns:
        if column.type == pa.string():
            column = column.fill_null("") if column.null_count else column
            for chunk in filter(len, column.chunks):
                hasher.update(joined_bytes(chunk))
            column = pc.binary_length(column)
        if pa.types.is_integer(column.type):
            hasher.update(column.to_numpy().astype("<i8").tobytes())
    return hasher.hexdigest()


def _repeats(batch: pa.RecordBatch, numbers: Ints) -> pa.Array:
    """For each kept row that is the first of its document, list the document's sentences that were not."""
    document = np.cumsum(changes(batch["line"].to_numpy()))
    homes = document[numbers >= 0]
    repeated = np.flatnonzero((numbers < 0) & np.isin(document, homes))
    counts = np.bincount(np.searchsorted(homes, document[repeated]), minlength=len(homes))
    values = [~numbers[repeated], batch["start"].take(repeated), batch["gap"].take(repeated)]
    entries = pa.StructArray.from_arrays(values, fields=list(REPEATS.value_type))
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(counts)).astype(np.int32), entries)
