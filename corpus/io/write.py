"""Writing rows, a batch at a time, in the format that a file's suffix names."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pydantic_core import to_json

from sentsift.corpus.io.columns import as_strings
from sentsift.errors import InputError
from sentsift.files import replacing

Writer = Callable[[BinaryIO, pa.Schema, Iterable[pa.Table]], None]

_LINE_BREAKS = "[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+"


def check_destination(path: Path) -> None:
    """Refuse, before any work is done, a file that could not be written after it."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"The format of {path} is not known. End its name in {', '.join(_WRITERS)}.")
    check_writable(path)


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    folder = next(folder for folder in path.absolute().parents if folder.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path} cannot be written in {folder}. Check the path and its permissions.")


def write_rows(path: Path, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
    check_destination(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        _WRITERS[path.suffix.lower()](file, schema, batches)


def _write_parquet(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(batch)


def write_json_lines(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
    for batch in batches:
        data = b"\n".join([*map(to_json, batch.to_pylist()), b""])
        for character in "\x85\u2028\u2029":  # JSON allows these, but some readers end a line at them
            data = data.replace(character.encode(), b"\\u%04x" % ord(character))
        file.write(data)


def _write_csv(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
    def inert(column: pa.Array) -> pa.Array:
        """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
        if column.type != pa.string():
            return column
        guarded = pc.replace_substring_regex(column, r"^('*[=+\-@\t\r])", r"'\1")
        return pc.if_else(pc.match_substring_regex(column, r"^-[0-9]+(\.[0-9]+)?$"), column, guarded)

    def cells(batch: pa.Table) -> pa.Table:
        flat = (as_strings(column) if pa.types.is_nested(column.type) else column for column in batch.columns)
        return pa.table(list(map(inert, flat)), inert(pa.array(schema.names)).to_pylist())

    with pyarrow.csv.CSVWriter(file, cells(schema.empty_table()).schema) as writer:
        for batch in batches:
            writer.write_table(cells(batch))


def _write_lines(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.Table]) -> None:
    for batch in batches:
        lines = pc.replace_substring_regex(batch["text"], _LINE_BREAKS, " ")
        file.write("\n".join([*lines.to_pylist(), ""]).encode())


_WRITERS: dict[str, Writer] = {
    ".parquet": _write_parquet,
    ".jsonl": write_json_lines,
    ".csv": _write_csv,
    ".txt": _write_lines,
}
