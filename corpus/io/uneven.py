"""Putting together tables whose columns differ, as those of several files or of JSON records may."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile

import pyarrow as pa

from sentsift.corpus.io.cells import as_strings
from sentsift.corpus.io.write import needs_schema, write_rows


def joined(tables: list[pa.Table]) -> pa.Table:
    """One table with the columns of all."""
    schema = pa.schema([])
    for table in tables:
        schema = _widened(schema, table.schema)
    return pa.concat_tables(_conformed(table, schema) for table in tables)


def write_uneven_rows(path: Path, tables: Iterable[pa.Table]) -> None:
    """Like `write_rows`. A format that must know all columns at its start is written by way of a scratch file."""
    if not needs_schema(path):
        write_rows(path, pa.schema([]), tables)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=path.parent) as scratch:
        schema = pa.schema([])
        count = 0
        for table in tables:
            schema = _widened(schema, table.schema)
            with pa.ipc.new_stream(scratch, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as stream:
                stream.write_table(table)
            count += 1

        def read_again() -> Iterator[pa.Table]:
            scratch.seek(0)
            for _ in range(count):
                yield _conformed(pa.ipc.open_stream(scratch).read_all(), schema)

        write_rows(path, schema, read_again())


def _widened(schema: pa.Schema, other: pa.Schema) -> pa.Schema:
    """The columns of both. One whose two types have nothing in common becomes text."""
    types = dict(zip(schema.names, schema.types, strict=True))
    for field in other:
        both = [pa.schema([field]), pa.schema({field.name: types.get(field.name, pa.null())})]
        try:
            types[field.name] = pa.unify_schemas(both, promote_options="permissive").types[0]
        except pa.ArrowException:
            types[field.name] = pa.string()
        if "struct<>" in str(types[field.name]):  # Parquet cannot hold an object with no keys
            types[field.name] = pa.string()
    return pa.schema(types)


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = []
    for field in schema:
        column = table[field.name] if field.name in table.schema.names else pa.nulls(len(table), field.type)
        if column.type != field.type:
            column = as_strings(column) if field.type == pa.string() else column.cast(field.type, safe=False)
        columns.append(column)
    return pa.table(columns, schema=schema)
