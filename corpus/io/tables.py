"""Taking batches from Arrow tables, whether they come from a file or from memory."""

import json
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.io.columns import Columns, with_inner_names
from sentsift.corpus.io.encoding import BLOCK_BYTES
from sentsift.corpus.io.reading import Reading

BATCH_ROWS = 1 << 15
"""The most rows in a batch that is cut from a table or a list."""
FEATURES = b"huggingface"
"""The key in a schema's metadata under which `datasets` describes the columns."""


def table_columns(schema: pa.Schema, reading: Reading) -> Columns:
    """Find the wanted columns of a table, and note in the reading what its classes are called."""
    columns = Columns.find(_nested_names(schema), reading)
    reading.features = (schema.metadata or {}).get(FEATURES)
    if columns.label is not None:
        reading.class_names = _class_names(schema, columns.label)
    return columns


def table_batches(tables: Iterable[pa.RecordBatch | pa.Table], columns: Columns) -> Iterator[pa.Table]:
    """Cut tables into batches of the wanted columns. A row's `line` is its position, counting from 1."""
    first_line = 1
    for table in tables:
        step = rows_per_batch(len(table), table.nbytes)
        for start in range(0, len(table), step):
            part = table.slice(start, step)
            values = {name: nested_column(part, name) for name in columns.names}
            batch = columns.batch(values, first_line + np.arange(len(part)))
            batch.validate(full=True)  # a file's strings may not be UTF-8
            first_line += len(part)
            yield batch


def rows_per_batch(rows: int, total_bytes: int) -> int:
    """How many rows make a batch of about `BLOCK_BYTES`, given that `rows` of them take `total_bytes`."""
    fitting = rows * BLOCK_BYTES // max(total_bytes, 1)
    return int(np.clip(fitting, 1, BATCH_ROWS))


def _nested_names(schema: pa.Schema) -> list[str]:
    """A table's columns, and those one level down as "meta.url"."""
    structs = [field for field in schema if pa.types.is_struct(field.type)]
    return with_inner_names(schema.names, (f"{outer.name}.{inner.name}" for outer in structs for inner in outer.type))


def _class_names(schema: pa.Schema, column: str) -> list[str]:
    """The names of a ClassLabel, or of a list of them, from the metadata that `datasets` writes."""
    try:
        feature = json.loads((schema.metadata or {})[FEATURES])["info"]["features"]
        for key in [column] if column in feature else column.split("."):
            feature = feature[key]
    except (ValueError, LookupError, TypeError):
        return []
    match feature:
        case {"names": list(names)} | {"feature": {"names": list(names)}} | [{"names": list(names)}]:
            return [str(name).strip() for name in names]
    return []


def nested_column(table: pa.Table, name: str) -> pa.ChunkedArray:
    """The column with this name, which may be one level down, as "meta.url" is."""
    if name in table.schema.names:
        return table[name]
    outer, _, inner = name.partition(".")
    return pc.struct_field(table[outer], inner)
