"""Putting together tables whose columns differ, as those of several files or of JSON records may."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from sentsift.corpus.io.cells import as_strings
from sentsift.corpus.io.spooled import SpooledArrays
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
    with SpooledArrays(path.parent) as spooled:
        schema = pa.schema([])
        for table in tables:
            schema = _widened(schema, table.schema)
            spooled.add(table.to_struct_array().combine_chunks())
        write_rows(path, schema, (_conformed(pa.Table.from_struct_array(rows), schema) for rows in spooled))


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
