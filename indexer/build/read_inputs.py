"""Staging, first pass: read, split and clean a group of sources into a scratch file, and hash the rows."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from sentsift.arrays import Mask
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import NOTED_PLACES, NotTextError, Reading
from sentsift.corpus.io.sources import Source
from sentsift.corpus.text.clean import mostly_words, redact
from sentsift.corpus.text.normalise import as_mask, spacing_hashes, trim
from sentsift.corpus.text.split import split_sentences
from sentsift.corpus.text.words import word_counts
from sentsift.corpus.where import Condition, satisfying
from sentsift.files import replacing
from sentsift.indexer.cluster import each
from sentsift.indexer.options import BuildOptions
from sentsift.indexer.storage.workspace import once, scratch
from sentsift.parallel import cores
from sentsift.progress import Advance, progress

TALLY = "tally.json"
GROUP_BYTES = 2 << 20
"""Small files are read in groups of about this size, which share a scratch file."""


class Tally(BaseModel):
    """What became of a group's records."""

    rows: list[int] = []
    """For each source, the rows that were spooled."""
    records: int = 0
    dropped: Counter[str] = Counter()
    damage: list[str] = []
    skipped: list[str] = []


@dataclass(frozen=True)
class Spool:
    folder: Path
    tally: Tally

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The rows in order. A record's sentences are all in one batch, and a batch is from one source."""
        with pa.OSFile(str(self.folder / "rows.arrows")) as file:
            yield from pa.ipc.open_stream(file)

    @property
    def hashes(self) -> Path:
        return self.folder / "hashes.u64"


def spool_groups(bank: Path, groups: Sequence[list[Source]], options: BuildOptions) -> list[Spool]:
    """Spool every group, taking up those that an interrupted build, or another rank, has finished."""
    sizes = [source.size for group in groups for source in group]
    known = [size for size in sizes if size is not None]
    streams = len(known) < len(sizes)  # which only this process can read
    work, scheduler = partial(_spool, bank.absolute(), options), None if streams else options.scheduler
    # One thread more than cores, since each waits for the disk when it ends a file.
    threads = options.workers or cores() + 1
    with progress("Reading", None if streams else sum(known), "B") as advance:
        return each(work, groups, size_of, advance, bank.absolute(), scheduler, threads)


def is_spooled(bank: Path, group: list[Source], options: BuildOptions) -> bool:
    return (_folder(bank, group, options) / TALLY).exists()


def size_of(group: list[Source]) -> int:
    return sum(source.size or 0 for source in group)


def _folder(bank: Path, group: list[Source], options: BuildOptions) -> Path:
    recipe = options.model_copy(update={"encoder": None, "shard_rows": 1}).recipe()
    return scratch(bank, recipe, options.strict, [(source.name, source.path, source.stamp) for source in group])


def _spool(bank: Path, options: BuildOptions, group: list[Source], advance: Advance) -> Spool:
    folder, read_bytes = _folder(bank, group, options), 0

    def count(amount: int) -> None:
        nonlocal read_bytes
        read_bytes += amount
        advance(amount)

    try:
        tally = once(folder / TALLY, Tally, lambda: _write(folder, group, options, count))
    except BaseException:
        if not (folder / TALLY).exists():  # a second run of this rank may have finished it
            shutil.rmtree(folder, ignore_errors=True)
        raise
    advance(max(0, size_of(group) - read_bytes))
    return Spool(folder, tally)


def groups_of(sources: Sequence[Source]) -> Iterator[list[Source]]:
    group: list[Source] = []
    size = 0
    for source in sources:
        group.append(source)
        size += max(source.size or GROUP_BYTES, GROUP_BYTES // 1000)
        if size >= GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _write(folder: Path, group: list[Source], options: BuildOptions, advance: Advance) -> Tally:
    tally, schema = Tally(), _schema(options)
    conditions = list(map(Condition.parse, options.where))
    fields = [*options.keep_field, *(condition.field for condition in conditions)]
    with (
        replacing(folder / "rows.arrows") as file,
        replacing(folder / "hashes.u64") as hashes,
        pa.ipc.new_stream(file, schema) as writer,
    ):
        for source in group:
            reading = Reading(
                source.name, options, fields, strict=options.strict, skip_oversized=options.skip_oversized
            )
            spooled = 0
            try:
                for records in read(source, reading, advance):
                    rows = _clean(records, options, conditions, tally)
                    if len(rows):
                        writer.write_table(rows.select(schema.names).cast(schema).combine_chunks())
                        hashes.write(spacing_hashes(rows["text"]).tobytes())
                        spooled += len(rows)
            except NotTextError as error:
                if not source.in_folder or options.strict:
                    raise
                tally.skipped.append(str(error))
            tally.rows.append(spooled)
            tally.records += reading.dropped.total()
            tally.dropped += reading.dropped
            tally.damage = [*tally.damage, *reading.damage][:NOTED_PLACES]
    return tally


def _schema(options: BuildOptions) -> pa.Schema:
    places = {"start": pa.int32(), "gap": pa.int8()} if options.split else {}
    fields = {FIELD_PREFIX + name: pa.string() for name in options.keep_field}
    return pa.schema({"text": pa.string(), "line": pa.int64(), **places, **fields})


def _clean(rows: pa.Table, options: BuildOptions, conditions: list[Condition], tally: Tally) -> pa.Table:
    def keep(passed: Mask, reason: str) -> pa.Table:
        tally.dropped[reason] += len(passed) - int(passed.sum())
        return rows if passed.all() else rows.filter(passed)

    tally.records += len(rows)
    trimmed = trim(rows["text"])
    rows = rows if options.split else rows.set_column(0, "text", trimmed)
    rows = keep(as_mask(pc.not_equal(trimmed, "")), "blank")
    if conditions:
        rows = keep(satisfying(conditions, lambda field: rows[FIELD_PREFIX + field]), "where")
    if options.split and len(rows):
        text, record, start, gap = split_sentences(rows["text"])
        rows = rows.drop_columns("text").take(record).add_column(0, "text", text)
        rows = rows.append_column("start", [start]).append_column("gap", [gap])
    if options.redact:
        rows = rows.set_column(0, "text", redact(rows["text"]))
    if options.min_words or options.max_words:
        words = word_counts(rows["text"].to_pylist())
        rows = keep((words >= (options.min_words or 0)) & (words <= (options.max_words or np.inf)), "length")
    if options.drop_non_words:
        rows = keep(mostly_words(rows["text"]), "non_words")
    return rows
