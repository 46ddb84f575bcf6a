"""Staging: from sources to shards of text in which no row comes twice."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from sentsift.arrays import NO_IDS, Hashes, Ints, Mask, run_starts
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.corpus.io.lines import joined_bytes
from sentsift.corpus.io.records import RECORD
from sentsift.corpus.io.source import Source
from sentsift.indexer.bank_files import write_shard_file
from sentsift.indexer.build.clean_rows import on_first_rows
from sentsift.indexer.build.deduplicate import NUMBERS_FILE, number_rows
from sentsift.indexer.build.read_inputs import group_sources, spool_folder, spool_groups
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.storage.documents import REPEATS
from sentsift.indexer.storage.manifest import SourceEntry, TextShard
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.textfile import DICTIONARIES, serialise_text
from sentsift.indexer.storage.workspace import scratch_folder

SHARD_BYTES = 128 << 20
"""A shard of long rows ends at about this much text, whatever --shard-rows says."""


class ShardRows(NamedTuple):
    first_id: int
    rows: pa.Table
    hashes: Hashes
    """The rows' `spacing_hashes`."""


def staging_folder(bank: Path, sources: Sequence[Source], options: BuildOptions, existing: Store | None) -> Path:
    """The scratch folder for the steps that follow reading. The text shards are the same with any encoder."""
    generation = existing.manifest.generation if existing else 0
    spool_names = [spool_folder(bank, group, options).name for group in group_sources(sources)]
    return scratch_folder(bank, generation, options.recipe() | {"encoder": None}, spool_names)


class StagedRows:
    """Reads the sources and gives their rows ids, which follow those of the `existing` bank if there is one."""

    def __init__(self, bank: Path, sources: Sequence[Source], options: BuildOptions, existing: Store | None) -> None:
        self._options = options
        self._first_id = existing.manifest.next_id if existing else 0
        self.spools = spool_groups(bank, group_sources(sources), options)
        self.folder = staging_folder(bank, sources, options, existing)
        self._numbers = NO_IDS
        """For each spooled row its id, or a negative number if it is a repeat: see `deduplicate`."""
        if any(spool.rows for spool in self.spools):
            self._numbers = number_rows(self.folder, self.spools, existing, options.workers)
        self.sources = self._source_entries(sources)
        self.rows = sum(source.rows for source in self.sources)
        """How many rows are kept."""

    def shards(self) -> Iterator[ShardRows]:
        """Yield the kept rows, shard by shard. On a split bank, a shard goes on to the end of its last document."""
        shard_rows = self._options.shard_rows
        first_id = self._first_id
        pieces = []
        hash_pieces = []
        held_rows = 0
        held_bytes = 0
        for batch, hashes in self._kept_batches():
            while len(batch):
                piece_rows = _rows_to_take(batch, shard_rows - held_rows)
                piece = batch[:piece_rows]
                batch = batch[piece_rows:]
                pieces.append(piece)
                hash_pieces.append(hashes[:piece_rows])
                hashes = hashes[piece_rows:]
                held_rows += piece_rows
                held_bytes += _text_bytes(piece)
                if held_rows >= shard_rows or held_bytes >= SHARD_BYTES:
                    yield ShardRows(first_id, pa.Table.from_batches(pieces), np.concatenate(hash_pieces))
                    first_id += held_rows
                    pieces = []
                    hash_pieces = []
                    held_rows = 0
                    held_bytes = 0
        if pieces:
            yield ShardRows(first_id, pa.Table.from_batches(pieces), np.concatenate(hash_pieces))

    def close(self) -> None:
        """Free the disk space that the rows' numbers take. After this, `shards` cannot be used."""
        self._numbers = NO_IDS  # unmaps the file
        (self.folder / NUMBERS_FILE).unlink(missing_ok=True)

    def _source_entries(self, sources: Sequence[Source]) -> list[SourceEntry]:
        spooled_counts = [count for spool in self.spools for count in spool.tally.rows]
        entries = []
        position = 0
        first_id = self._first_id
        for source, spooled in zip(sources, spooled_counts, strict=True):
            # Ids rise and the numbers of repeats are negative, so a source's largest number is its last id.
            last_id = int(self._numbers[position : position + spooled].max(initial=first_id - 1))
            rows = last_id + 1 - first_id
            entries.append(
                SourceEntry(name=source.name, path=source.path, stamp=source.stamp, first_id=first_id, rows=rows)
            )
            position += spooled
            first_id += rows
        return entries

    def _kept_batches(self) -> Iterator[tuple[pa.RecordBatch, Hashes]]:
        position = 0
        for spool in self.spools:
            for batch, hashes in spool.batches():
                numbers = np.asarray(self._numbers[position : position + len(batch)])
                position += len(batch)
                is_kept = numbers >= 0
                kept = batch if is_kept.all() else batch.filter(is_kept)
                if self._options.split and self._options.records and not is_kept.all():
                    records = on_first_rows(batch[RECORD], batch["line"].to_numpy(), kept["line"].to_numpy())
                    kept = kept.set_column(kept.schema.get_field_index(RECORD), RECORD, records)
                if self._options.split:
                    kept = kept.append_column("repeats", _repeats_column(batch, numbers))
                yield kept, hashes[is_kept]


def write_text_shard(bank: Path, first_id: int, rows: pa.Table) -> TextShard:
    file = write_shard_file(bank, first_id, "arrow", serialise_text(rows))
    return TextShard(first_id=first_id, rows=len(rows), digest=rows_digest(rows), text=file)


def rows_digest(rows: pa.Table) -> str:
    """Hash the rows' texts, places and fields. Unlike a file's checksum, this outlives a new version of zstd."""
    hasher = xxhash.xxh3_128()

    def add_integers(integers: pa.ChunkedArray) -> None:
        hasher.update(integers.to_numpy().astype("<i8").tobytes())

    for column in rows.columns:
        if column.type == pa.string():
            strings = column.fill_null("") if column.null_count else column
            for chunk in strings.chunks:
                if len(chunk):
                    hasher.update(joined_bytes(chunk))
            add_integers(pc.binary_length(strings))
        elif pa.types.is_integer(column.type):
            add_integers(column)
    return hasher.hexdigest()


def with_rows_erased(rows: pa.Table, is_erased: Mask) -> pa.Table:
    """The rows as a purge leaves them: those in the mask have an empty text and record, and null fields."""
    for position, name in enumerate(rows.schema.names):
        if name in DICTIONARIES or name.startswith(FIELD_PREFIX):
            blank = pa.scalar("" if name in DICTIONARIES else None, pa.string())
            rows = rows.set_column(position, name, pc.if_else(is_erased, blank, rows[name].cast(pa.string())))
    return rows


def _text_bytes(rows: pa.RecordBatch) -> int:
    return sum(pc.sum(pc.binary_length(rows[name])).as_py() for name in DICTIONARIES if name in rows.schema.names)


def _rows_to_take(batch: pa.RecordBatch, room: int) -> int:
    """How many of a batch's rows go into a shard that has `room` for so many: those, and the rest of their record."""
    if room >= len(batch):
        return len(batch)
    lines = batch["line"].to_numpy()
    return int(np.searchsorted(lines, lines[room - 1], "right"))


def _repeats_column(batch: pa.RecordBatch, numbers: Ints) -> pa.Array:
    """A list for each kept row. That of a document's first kept row holds the document's repeats; others are empty."""
    is_kept = numbers >= 0
    document_of_row = np.cumsum(run_starts(batch["line"].to_numpy()))
    document_of_kept_row = document_of_row[is_kept]
    # A document that is made only of repeats has no row to list them on, and is gone.
    repeats = np.flatnonzero(~is_kept & np.isin(document_of_row, document_of_kept_row))
    listing_row = np.searchsorted(document_of_kept_row, document_of_row[repeats])
    list_lengths = np.bincount(listing_row, minlength=len(document_of_kept_row))
    offsets = np.append(0, np.cumsum(list_lengths)).astype(np.int32)
    original_ids = ~numbers[repeats]
    columns = [original_ids, batch["start"].take(repeats), batch["gap"].take(repeats)]
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns, fields=list(REPEATS.value_type)))
