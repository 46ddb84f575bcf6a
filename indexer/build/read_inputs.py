"""Staging, first pass: read and clean each group of sources into a scratch folder, which is called its spool."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from sentsift.arrays import Hashes
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import NOTED_PLACES, NotTextError, Reading
from sentsift.corpus.io.source import Source
from sentsift.corpus.text.normalise import spacing_hashes
from sentsift.files import replacing
from sentsift.indexer.build.clean_rows import RowCleaner
from sentsift.indexer.build.tally import ReadTally
from sentsift.indexer.cluster import map_here_or_on_cluster
from sentsift.indexer.layout import WORK
from sentsift.indexer.markers import once
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.storage.workspace import scratch_folder
from sentsift.parallel import cores
from sentsift.progress import Advance, progress

GROUP_BYTES = 2 << 20
"""Small files are read in groups of about this size, which share a spool."""
MAX_GROUP_FILES = 1000
SPOOL_COMPRESSION_LEVEL = 1
HASHES_AT_ONCE = 1 << 21

_ROWS = "rows.arrows"
_HASHES = "hashes.u64"
_TALLY = "tally.json"
"""The spool's marker."""

SourceGroup = list[Source]


@dataclass(frozen=True)
class Spool:
    """The cleaned rows of one group of sources, repeats included, and a hash of each."""

    folder: Path
    tally: ReadTally

    @property
    def rows(self) -> int:
        return sum(self.tally.rows)

    def hashes(self) -> Iterator[Hashes]:
        """Yield the rows' hashes in order, many at a time."""
        with (self.folder / _HASHES).open("rb") as file:
            while len(hashes := np.fromfile(file, np.uint64, HASHES_AT_ONCE)):
                yield hashes

    def batches(self) -> Iterator[tuple[pa.RecordBatch, Hashes]]:
        """Yield the rows and their hashes in order. A batch is from one source, and has all of a record's sentences."""
        with pa.OSFile(str(self.folder / _ROWS)) as rows_file, (self.folder / _HASHES).open("rb") as hashes_file:
            for batch in pa.ipc.open_stream(rows_file):
                yield batch, np.fromfile(hashes_file, np.uint64, len(batch))


def group_sources(sources: Sequence[Source]) -> list[SourceGroup]:
    """Cut the sources into runs of about `GROUP_BYTES`. A source of unknown size ends its group."""
    groups = []
    group: SourceGroup = []
    weight = 0
    for source in sources:
        group.append(source)
        weight += max(source.size or GROUP_BYTES, GROUP_BYTES // MAX_GROUP_FILES)
        if weight >= GROUP_BYTES:
            groups.append(group)
            group = []
            weight = 0
    if group:
        groups.append(group)
    return groups


def group_bytes(group: SourceGroup) -> int:
    return sum(source.size or 0 for source in group)


def spool_groups(bank: Path, groups: Sequence[SourceGroup], options: BuildOptions) -> list[Spool]:
    """Spool every group, but use the spools that an interrupted build, or another rank, has finished."""
    bank = bank.absolute()  # a worker has another working folder
    has_stream = any(source.size is None for group in groups for source in group)
    total_bytes = None if has_stream else sum(map(group_bytes, groups))
    with progress("Reading", total_bytes, "B") as advance:
        return map_here_or_on_cluster(
            partial(_spool_group, bank, options),
            groups,
            weight=group_bytes,
            advance=advance,
            bank=bank,
            scheduler=None if has_stream else options.scheduler,  # only this process can read a stream
            threads=options.workers or cores() + 1,  # one more, since a thread waits for the disk as it ends a file
        )


def is_spooled(bank: Path, group: SourceGroup, options: BuildOptions) -> bool:
    return (spool_folder(bank, group, options) / _TALLY).exists()


def has_any_spool(bank: Path) -> bool:
    return any(bank.glob(f"{WORK}/*/{_TALLY}"))


def discard_spools(bank: Path, groups: Sequence[SourceGroup], options: BuildOptions) -> None:
    for group in groups:
        folder = spool_folder(bank, group, options)
        (folder / _TALLY).unlink(missing_ok=True)  # first, so that it does not outlive the files that it vouches for
        shutil.rmtree(folder, ignore_errors=True)


def spool_folder(bank: Path, group: SourceGroup, options: BuildOptions) -> Path:
    # A spool depends on neither the encoder nor the shards' size, so a change of those does not read the inputs again.
    recipe = options.model_copy(update={"encoder": None, "shard_rows": 1}).recipe()
    inputs = [(source.name, source.path, source.stamp) for source in group]
    return scratch_folder(bank, recipe, options.strict, inputs)


def _spool_group(bank: Path, options: BuildOptions, group: SourceGroup, advance: Advance) -> Spool:
    folder = spool_folder(bank, group, options)
    bytes_read = 0

    def advance_and_count(amount: int) -> None:
        nonlocal bytes_read
        bytes_read += amount
        advance(amount)

    try:
        tally = once(folder / _TALLY, ReadTally, lambda: _write_spool(folder, group, options, advance_and_count))
    except BaseException:
        if not (folder / _TALLY).exists():  # a second run of this rank may have finished it meanwhile
            shutil.rmtree(folder, ignore_errors=True)
        raise
    advance(max(0, group_bytes(group) - bytes_read))  # what was skipped, or spooled before, counts as read
    return Spool(folder, tally)


def _write_spool(folder: Path, group: SourceGroup, options: BuildOptions, advance: Advance) -> ReadTally:
    tally = ReadTally()
    cleaner = RowCleaner(options, tally)
    codec = pa.Codec("zstd", SPOOL_COMPRESSION_LEVEL)
    compressed = pa.ipc.IpcWriteOptions(compression=codec, use_threads=False)
    with (
        replacing(folder / _ROWS) as rows_file,
        replacing(folder / _HASHES) as hashes_file,
        pa.ipc.new_stream(rows_file, cleaner.schema, options=compressed) as writer,
    ):
        for source in group:
            reading = Reading(
                source.name,
                options,
                cleaner.needed_fields,
                strict=options.strict,
                skip_oversized=options.skip_oversized,
                with_records=options.records,
            )
            source_rows = 0
            try:
                for records in read(source, reading, advance):
                    rows = cleaner.clean(records)
                    if len(rows):
                        writer.write_table(rows)
                        hashes_file.write(spacing_hashes(rows["text"].chunk(0)).tobytes())
                        source_rows += len(rows)
            except NotTextError as error:
                # A folder may hold pictures and the like, but a file that the user named must be text.
                if not source.in_folder or options.strict:
                    raise
                tally.skipped.append(str(error))
            tally.rows.append(source_rows)
            tally.records += reading.dropped.total()
            tally.dropped += reading.dropped
            tally.damage = [*tally.damage, *reading.damage][:NOTED_PLACES]
    return tally
