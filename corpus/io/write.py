"""Writing rows, a batch at a time, in the format that a file's suffix names."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pydantic_core import to_jsonable_python

from sentsift.corpus.io.cells import as_strings
from sentsift.corpus.io.records import as_json
from sentsift.corpus.io.shards import Sharding, write_in_shards
from sentsift.errors import InputError

Writer = Callable[[BinaryIO, pa.Schema, Iterable[pa.Table]], None]

_LINE_BREAKS = "[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+"
_LINE_BREAKS_ALLOWED_IN_JSON = "\x85\u2028\u2029"
_FORMULA_START = r"^('*[=+\-@\t\r])"
_NEGATIVE_NUMBER = r"^-[0-9]+(\.[0-9]+)?$"


def check_destination(path: Path) -> None:
    """Refuse, before any work is done, a file that could not be written after it."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"The format of {path} is not known. End its name in {', '.join(_WRITERS)}.")
    check_writable(path)


def check_writable(path: Path) -> None:
    """Refuse a path that is a folder, or whose nearest existing folder cannot be written in."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    folder = next(folder for folder in path.absolute().parents if folder.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path} cannot be written in {folder}. Check the path and its permissions.")


def holds_only_texts(path: Path) -> bool:
    """Whether a file of this name would get the column `text` and no other."""
    return _WRITERS.get(path.suffix.lower()) is _write_lines


def needs_schema(path: Path) -> bool:
    """Whether every batch for a file of this name must have the same columns."""
    return _WRITERS.get(path.suffix.lower()) in (_write_parquet, _write_csv)


def write_rows(path: Path, schema: pa.Schema, batches: Iterable[pa.Table], sharding: Sharding | None = None) -> None:
    """Write the batches to a file, which appears only once it is whole."""
    check_destination(path)
    write = _WRITERS[path.suffix.lower()]
    write_in_shards(path, batches, sharding, lambda file, part: write(file, schema, part))


def _write_parquet(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(batch)


def write_json_lines(file: BinaryIO, schema: pa.Schema | None, batches: Iterable[pa.Table]) -> None:
    """Write one object for each row to an open file. It needs no schema."""
    for batch in batches:
        file.write(as_lines(map(as_json, batch.to_pylist())))


def as_lines(json_values: Iterable[bytes]) -> bytes:
    data = b"\n".join([*json_values, b""])
    for character in _LINE_BREAKS_ALLOWED_IN_JSON:  # escaped, since some readers end a line at them
        data = data.replace(character.encode(), b"\\u%04x" % ord(character))
    return data


def _write_csv(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
    with pyarrow.csv.CSVWriter(file, _for_spreadsheets(schema.empty_table()).schema) as writer:
        for batch in batches:
            writer.write_table(_for_spreadsheets(batch))


def _for_spreadsheets(batch: pa.Table) -> pa.Table:
    """The batch with lists and objects as JSON, and with no cell or column name that would run as a formula."""
    columns = []
    for column in batch.columns:
        if pa.types.is_nested(column.type):
            column = as_strings(column)
        elif not _is_plain_cell(column.type):  # bytes, for one
            values = to_jsonable_python(column.to_pylist(), bytes_mode="base64", fallback=str)
            column = as_strings(values)
        if column.type == pa.string():
            column = _escape_formulas(column)
        columns.append(column)
    names = _escape_formulas(pa.array(batch.schema.names)).to_pylist()
    return pa.table(columns, names)


def _is_plain_cell(kind: pa.DataType) -> bool:
    return bool(kind == pa.string() or (pa.types.is_primitive(kind) and not pa.types.is_duration(kind)))


def _escape_formulas(cells: pa.Array) -> pa.Array:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    escaped = pc.replace_substring_regex(cells, _FORMULA_START, r"'\1")
    return pc.if_else(pc.match_substring_regex(cells, _NEGATIVE_NUMBER), cells, escaped)


def _write_lines(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
    """Write only the texts, each on one line."""
    for batch in batches:
        lines = pc.replace_substring_regex(batch["text"], _LINE_BREAKS, " ")
        file.write("\n".join([*lines.to_pylist(), ""]).encode())


_WRITERS: dict[str, Writer] = {
    ".parquet": _write_parquet,
    ".jsonl": write_json_lines,
    ".csv": _write_csv,
    ".txt": _write_lines,
}
