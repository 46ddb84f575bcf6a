"""Writing records as they came, into one file or into shards."""

import csv
import gzip
import io
import json
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

from sentsift.corpus.io.cells import as_string
from sentsift.corpus.io.records import json_records
from sentsift.corpus.io.shards import Sharding, write_in_shards
from sentsift.corpus.io.spooled import SpooledArrays
from sentsift.corpus.io.write import as_lines, check_writable
from sentsift.errors import InputError, cut, listed

Records: TypeAlias = pa.Array
"""A batch of records, as JSON or as structs."""

RECORD_SUFFIXES = (".jsonl", ".jsonl.gz", ".jsonl.zst", ".parquet")
"""These hold any record."""
FLAT_SUFFIXES = (".csv", ".tsv", ".txt")
"""These hold only records that came from such a file."""
GZIP_LEVEL = 3

_loads = partial(json.loads, strict=False)


def record_suffix(path: Path) -> str | None:
    return next((suffix for suffix in RECORD_SUFFIXES + FLAT_SUFFIXES if path.name.lower().endswith(suffix)), None)


def check_record_destination(path: Path) -> None:
    """Refuse, before any work is done, a file that could not hold any record."""
    if record_suffix(path) not in RECORD_SUFFIXES:
        raise InputError(f"{path} cannot hold whole records. End its name in {', '.join(RECORD_SUFFIXES)}.")
    check_writable(path)


def write_records(
    path: Path,
    batches: Iterable[Records],
    sharding: Sharding | None = None,
    features: dict[bytes, bytes] | None = None,
    with_header: bool = True,
) -> None:
    """Write records in the format that the suffix names. A Parquet file's metadata is `features`, once all is read."""
    suffix = record_suffix(path)
    if suffix == ".parquet":
        _write_parquet(path, batches, sharding, features)
    elif suffix in (".csv", ".tsv"):
        delimiter = "," if suffix == ".csv" else "\t"
        write_in_shards(
            path, batches, sharding, partial(_write_delimited, delimiter=delimiter, with_header=with_header)
        )
    elif suffix == ".txt":
        write_in_shards(path, batches, sharding, _write_texts)
    else:
        write_in_shards(path, batches, sharding, lambda file, part: _write_json_lines(file, part, path.suffix.lower()))


def _write_json_lines(file: BinaryIO, batches: Iterable[Records], last_suffix: str) -> None:
    with _compressing(file, last_suffix) as stream:
        for records in batches:
            stream.write(as_lines(json_records(records).cast(pa.binary()).to_pylist()))


def _compressing(file: BinaryIO, suffix: str) -> AbstractContextManager[Any]:
    if suffix == ".gz":
        return gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0)
    if suffix == ".zst":
        return zstandard.ZstdCompressor().stream_writer(file, closefd=False)
    return nullcontext(file)


def _write_texts(file: BinaryIO, batches: Iterable[Records]) -> None:
    for records in batches:
        file.write("\n".join([*records.field("text").to_pylist(), ""]).encode())


def _write_delimited(file: BinaryIO, batches: Iterable[Records], delimiter: str, with_header: bool) -> None:
    """The cells are written as they were read, so none is escaped for a spreadsheet."""
    header: list[str] = []
    for records in batches:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
        names = [field.name for field in records.type]
        if not header:
            header = names
            writer.writerows([header] if with_header else [])
        if set(names) != set(header):
            raise InputError(f"The inputs' columns differ ({listed(header)}; {listed(names)}). Write .jsonl instead.")
        writer.writerows([as_string(record[name]) for name in header] for record in records.to_pylist())
        file.write(text.getvalue().encode())


def _write_parquet(
    path: Path, batches: Iterable[Records], sharding: Sharding | None, features: dict[bytes, bytes] | None
) -> None:
    """All records are looked at first, since the file, and every shard alike, must know its columns at its start."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with SpooledArrays(path.parent) as spooled:
        schema = pa.schema([])
        try:
            for records in batches:
                if len(records) > 0 or pa.types.is_struct(records.type):
                    typed = records if pa.types.is_struct(records.type) else _as_structs(records)
                    schema = pa.unify_schemas([schema, pa.schema(typed.type)], promote_options="permissive")
                    spooled.add(typed)
            schema = schema.with_metadata(features or {})

            def write(file: BinaryIO, part: Iterable[Records]) -> None:
                with pq.ParquetWriter(file, schema, compression="zstd") as writer:
                    for records in part:
                        writer.write_batch(pa.RecordBatch.from_struct_array(records.cast(pa.struct(schema))))

            write_in_shards(path, spooled, sharding, write)
        except _TYPE_ERRORS as error:
            raise InputError(
                f"Parquet cannot hold these records unchanged, since it gives each field one type "
                f"({cut(str(error), 150)}). End the name of {path} in .jsonl."
            ) from None


class _MixedError(Exception):
    """A field holds values that Arrow would convert without a word."""


_TYPE_ERRORS = (
    pa.ArrowInvalid,
    pa.ArrowTypeError,
    pa.ArrowNotImplementedError,
    OverflowError,
    UnicodeError,
    _MixedError,
)


def _as_structs(records: Records) -> Records:
    parsed = [{"text": record} if isinstance(record, str) else record for record in map(_loads, records.to_pylist())]
    structs = pa.array(parsed)
    # Arrow makes 1.0 of true among numbers, and a list of a text's characters among lists.
    for record, stored in zip(parsed, structs.to_pylist(), strict=True):
        if not _is_kept(record, stored):
            raise _MixedError("a field's values are of several kinds")
    return structs


def _is_kept(value: Any, stored: Any) -> bool:
    """Whether a value is unchanged, but for null fields that other records have."""
    if isinstance(value, dict) and isinstance(stored, dict):
        return all(_is_kept(inner, stored[name]) for name, inner in value.items())
    if isinstance(value, list) and isinstance(stored, list):
        return len(value) == len(stored) and all(map(_is_kept, value, stored))
    both_are_nan = value != value and stored != stored
    return both_are_nan or (value == stored and isinstance(value, bool) == isinstance(stored, bool))
