"""Reading Python objects as if they were files."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from sentsift.corpus.io.cells import as_string
from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.tables import BATCH_ROWS, table_batches, table_columns
from sentsift.errors import InputError


def read_data(data: Any, reading: Reading) -> Iterator[pa.Table]:
    """Read a pandas, Arrow or `datasets` object, a dict of columns, or any iterable of rows."""
    # pandas and `datasets` need not be installed, so their objects are known by their module's name.
    library = type(data).__module__.partition(".")[0]
    is_data_frame = library == "pandas" and hasattr(data, "columns")
    if library == "datasets" and isinstance(data, Mapping):
        raise InputError(f"{reading.name} has splits ({', '.join(data)}). Pass one of them.")
    if library == "datasets" and hasattr(data, "with_format"):
        return _read_dataset(data, reading)
    if isinstance(data, Mapping) or is_data_frame:
        return _read_columns(data, reading)
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return _read_arrow(pa.table({"text": data}), reading)
    if library != "pandas" and hasattr(data, "__arrow_c_stream__"):
        return _read_arrow(data, reading)
    if isinstance(data, Iterable) and not isinstance(data, str | bytes):
        return _read_rows(iter(data), reading)
    raise InputError(f"{reading.name} cannot be read from {type(data).__name__}. Pass a list or a table.")


def _read_dataset(dataset: Any, reading: Reading) -> Iterator[pa.Table]:
    tables = dataset.with_format("arrow").iter(BATCH_ROWS)
    first = next(tables, None)
    if first is not None:
        # Only the data set's own features are sure to know the names of its classes.
        features = dataset.features
        columns = table_columns(features.arrow_schema if features else first.schema, reading)
        yield from table_batches(chain([first], tables), columns)


def _read_arrow(data: Any, reading: Reading) -> Iterator[pa.Table]:
    reader = pa.RecordBatchReader.from_stream(data)
    return table_batches(reader, table_columns(reader.schema, reading))


def _read_columns(data: Any, reading: Reading) -> Iterator[pa.Table]:
    """Read a data frame, or a mapping from each column's name to its values."""
    columns = Columns.find(map(str, data), reading)
    wanted = {str(name): data[name] for name in data if str(name) in columns.names}
    if any(isinstance(values, str) or not hasattr(values, "__len__") for values in wanted.values()):
        raise InputError(f"{reading.name} must map each column's name to a list. Put one row in a list.")
    if len({len(values) for values in wanted.values()}) > 1:
        raise InputError(f"The columns of {reading.name} differ in length. Give each row every column.")
    table = pa.table({name: _as_array(values) for name, values in wanted.items()})
    return table_batches([table], columns)


def _read_rows(items: Iterator[Any], reading: Reading) -> Iterator[pa.Table]:
    """Read texts, (text, label) pairs, dicts, or objects with a `text`."""
    first_line = 1
    while rows := list(islice(items, BATCH_ROWS)):
        lines = first_line + np.arange(len(rows))
        first_line += len(rows)
        if set(map(type, rows)) == {str}:  # the commonest case needs no dict for each row
            yield Columns.find(["text"], reading).batch({"text": _as_array(rows)}, lines)
        else:
            records = [_as_record(row, reading) for row in rows]
            keys = dict.fromkeys(map(str, chain.from_iterable(records)))
            yield Columns.find(keys, reading).batch_of_records(records, lines)


def _as_record(row: Any, reading: Reading) -> Mapping[str, Any]:
    if isinstance(row, Mapping):
        return row
    if hasattr(row, "text"):
        return {"text": row.text, "label": getattr(row, "label", None)}
    if not isinstance(row, tuple | list):
        return {"text": row}
    if len(row) != 2:
        raise InputError(f"A row of {reading.name} has {len(row)} values. Give (text, label) or a dict.")
    return {"text": row[0], "label": row[1]}


def _as_array(values: Any) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # the values are of mixed types
        return pa.array([as_string(value) for value in values], pa.large_string())
