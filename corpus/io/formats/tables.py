"""Parquet, Arrow and xlsx files, and tables that are already in memory."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sentsift.corpus.io.columns import Columns, as_string, header_place, nested_column, nested_names
from sentsift.corpus.io.formats.delimited import HEADER_ROWS
from sentsift.corpus.io.lines import BLOCK_BYTES
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.streams import seekable
from sentsift.errors import InputError

BATCH_ROWS = 1 << 15


def read_parquet(stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
    with seekable(stream) as handle:
        # Buffered reading keeps one huge row group out of memory.
        file = pq.ParquetFile(handle, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
        columns = Columns.find(nested_names(file.schema_arrow), reading)
        size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        rows = _batch_rows(file.metadata.num_rows, size)
        # Repeated values take far more room once decoded than the file says.
        for probe in islice(file.iter_batches(64, columns=columns.names, use_threads=False), 1):
            rows = min(rows, _batch_rows(len(probe), probe.nbytes))
        yield from _batches(file.iter_batches(rows, columns=columns.names, use_threads=False), columns)


def read_arrow(stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
    with seekable(stream) as handle:
        is_file = handle.read(6) == b"ARROW1"
        handle.seek(0)
        reader = pa.ipc.open_file(handle) if is_file else pa.ipc.open_stream(handle)
        batches = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
        yield from _batches(batches, Columns.find(nested_names(reader.schema), reading))


def read_xlsx(stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
    """Read the first sheet that has a text column."""
    import openpyxl

    with seekable(stream) as handle:
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions
                book = openpyxl.load_workbook(handle, read_only=True, data_only=True)
            rows, names, line = _sheet_header(book, reading)
            columns = Columns.find(names, reading)
            while part := list(islice(rows, BATCH_ROWS)):
                padded = [dict(zip(names, row, strict=False)) for row in part]
                cells = {name: [row.get(name) for row in padded] for name in columns.names}
                yield columns.batch(cells, np.arange(len(part)) + line + 1)
                line += len(part)
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            raise InputError(f"{reading.name} is not a sound xlsx workbook ({error}). Save it again.") from None


def read_data(data: Any, reading: Reading) -> Iterator[pa.Table]:
    """Read a pandas, Arrow or `datasets` object, a dict of columns, or any iterable of rows."""
    kind = type(data).__module__.partition(".")[0]
    if kind == "datasets" and isinstance(data, Mapping):
        raise InputError(f"{reading.name} has splits ({', '.join(data)}). Pass one of them.")
    if kind == "datasets" and hasattr(data, "with_format"):
        tables = data.with_format("arrow").iter(BATCH_ROWS)
        if (first := next(tables, None)) is not None:
            yield from _batches(chain([first], tables), Columns.find(nested_names(first.schema), reading))
    elif isinstance(data, Mapping) or (kind == "pandas" and hasattr(data, "columns")):
        columns = Columns.find(map(str, data), reading)
        values = {str(name): data[name] for name in data if str(name) in columns.names}
        if any(isinstance(x, str) or not hasattr(x, "__len__") for x in values.values()):
            raise InputError(f"{reading.name} must map each column's name to a list. Put one row in a list.")
        if len(set(map(len, values.values()))) > 1:
            raise InputError(f"The columns of {reading.name} differ in length. Give each row every column.")
        yield from _batches([pa.table({name: _column(x) for name, x in values.items()})], columns)
    elif isinstance(data, pa.Array | pa.ChunkedArray):
        yield from read_data(pa.table({"text": data}), reading)
    elif kind != "pandas" and hasattr(data, "__arrow_c_stream__"):
        reader = pa.RecordBatchReader.from_stream(data)
        yield from _batches(reader, Columns.find(nested_names(reader.schema), reading))
    elif isinstance(data, Iterable) and not isinstance(data, str | bytes):
        yield from _rows(iter(data), reading)
    else:
        raise InputError(f"{reading.name} cannot be read from {type(data).__name__}. Pass a list or a table.")


def _rows(items: Iterator[Any], reading: Reading) -> Iterator[pa.Table]:
    """Rows are texts, (text, label) pairs or dicts."""
    done = 0
    while part := list(islice(items, BATCH_ROWS)):
        lines = np.arange(len(part)) + done + 1
        done += len(part)
        if set(map(type, part)) == {str}:
            yield Columns.find(["text"], reading).batch({"text": _column(part)}, lines)
            continue
        rows = [_as_dict(item, reading) for item in part]
        columns = Columns.find(dict.fromkeys(map(str, chain.from_iterable(rows))), reading)
        yield columns.batch({name: [row.get(name) for row in rows] for name in columns.names}, lines)


def _as_dict(item: Any, reading: Reading) -> Mapping[str, Any]:
    if isinstance(item, Mapping):
        return item
    if hasattr(item, "text"):
        return {"text": item.text, "label": getattr(item, "label", None)}
    if not isinstance(item, tuple | list):
        return {"text": item}
    if len(item) != 2:
        raise InputError(f"A row of {reading.name} has {len(item)} values. Give (text, label) or a dict.")
    return {"text": item[0], "label": item[1]}


def _column(values: Any) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # mixed types
        return pa.array(list(map(as_string, values)), pa.large_string())


def _batches(batches: Iterable[pa.RecordBatch | pa.Table], columns: Columns) -> Iterator[pa.Table]:
    done = 0
    for batch in batches:
        step = _batch_rows(len(batch), batch.nbytes)
        for start in range(0, len(batch), step):
            part = batch.slice(start, step)
            cells = {name: nested_column(part, name) for name in columns.names}
            table = columns.batch(cells, np.arange(len(part)) + done + 1)
            table.validate(full=True)
            done += len(part)
            yield table


def _batch_rows(rows: int, size: int) -> int:
    return int(np.clip(rows * BLOCK_BYTES // max(size, 1), 1, BATCH_ROWS))


def _sheet_header(book: Any, reading: Reading) -> tuple[Iterator[Any], list[str], int]:
    """The rows below the header, its names and its line. With no header, the widest row's names."""
    widest: list[str] = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record them wrongly
        rows = sheet.iter_rows(values_only=True)
        top = list(islice(rows, HEADER_ROWS))
        names = [[as_string(cell) or "" for cell in row] for row in top]
        if (place := header_place(names, reading)) is not None:
            return chain(top[place + 1 :], rows), names[place], place + 1
        widest = max([widest, *(list(filter(None, row)) for row in names)], key=len)
    return iter(()), widest, 0
