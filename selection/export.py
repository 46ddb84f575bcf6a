"""Writing a selection to a file, with a manifest beside it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from sentsift.corpus.io.records import RECORD
from sentsift.corpus.io.shards import Sharding, shards_named_like
from sentsift.corpus.io.write import check_destination, holds_only_texts, write_rows
from sentsift.corpus.io.write_records import check_record_destination, write_records
from sentsift.errors import InputError, warn
from sentsift.selection.contents import SelectionContents
from sentsift.selection.record import BankRecord, Record, text_checksums, version_for
from sentsift.version import VERSION


def write_export(
    contents: SelectionContents, path: Path, bank: Path | str, shard_rows: int | None = None, as_table: bool = False
) -> Path:
    """Stream the rows to `path`, and return the path of their manifest.

    `bank` is where the manifest says that the bank is. A service passes "", since its paths are its own affair. It
    also keeps a selection of records `as_table`, with all its columns.
    """
    replaced = shards_named_like(path) if shard_rows else [path]
    if overwritten := [file for file in replaced if str(file.resolve()) in contents.origin.inputs()]:
        raise InputError(f"{overwritten[0]} is a source of the bank, and would be overwritten. Name another file.")
    writes_records = contents.request.records and not as_table
    if contents.pseudo_labels is not None and holds_only_texts(path) and not writes_records:
        message = f"{path} holds only the texts. For the teacher's labels, replay it to .parquet, .jsonl or .csv."
        warn([message], depth=2)

    checksums: list[int] = []
    checked_column = RECORD if contents.request.records else "text"

    def batches_noting_checksums() -> Iterator[pa.Table]:
        for batch in contents.batches():
            checksums.extend(text_checksums(batch[checked_column].to_pylist()))
            yield batch

    schema = contents.schema()
    write_table(path, schema, batches_noting_checksums(), writes_records, Sharding.of(shard_rows, len(contents)))

    teacher_labels: list[str] = []
    probabilities: list[float] = []
    if contents.pseudo_labels is not None:
        teacher_labels = list(contents.pseudo_labels.labels)
        probabilities = contents.pseudo_labels.probabilities.ravel().tolist()
    record = Record(
        version=version_for(contents.request),
        sentsift=VERSION,
        bank=BankRecord.of(bank, contents.origin.stamp(), path),
        summary=contents.summary,
        request=contents.request,
        columns=schema.names,
        added_examples=list(contents.added_examples),
        labels=list(contents.query_labels),
        ids=contents.picks.ids.tolist(),
        scores=contents.picks.rounded_scores().tolist(),
        groups=contents.picks.groups.tolist(),
        checksums=checksums[len(contents.added_examples) :],
        teacher_labels=teacher_labels,
        probabilities=probabilities,
    )
    return record.write(path)


def write_table(
    path: Path, schema: pa.Schema, batches: Iterable[pa.Table], as_records: bool, sharding: Sharding | None = None
) -> None:
    """Write a selection's columns, or nothing but its records."""
    if as_records:
        check_record_destination(path)
        write_records(path, (batch[RECORD].combine_chunks() for batch in batches), sharding)
    else:
        write_rows(path, schema, batches, sharding)


def check_export_destination(path: Path, records: bool) -> None:
    """Refuse, before any work is done, a file that such a selection could not be written to."""
    if records:
        check_record_destination(path)
    else:
        check_destination(path)
