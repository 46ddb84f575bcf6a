"""Writing a batch in the format that its file's suffix names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from sentsift.corpus.io.write import check_writable, write_rows
from sentsift.errors import InputError
from sentsift.labelling.exchange.label_studio import write_tasks
from sentsift.labelling.exchange.sheets import write_sheet
from sentsift.labelling.models import BatchRow

SUFFIXES = (".xlsx", ".csv", ".jsonl", ".json")
COLUMNS = pa.schema({"id": pa.int64(), "text": pa.string(), "suggestion": pa.string(), "label": pa.string()})


def check_batch_destination(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} cannot hold a batch. End its name in .xlsx, .csv, .jsonl, or .json for Label Studio.")
    check_writable(path)


def as_dicts(rows: Sequence[BatchRow]) -> list[dict[str, Any]]:
    return [{"id": row.id, "text": row.text, "suggestion": row.suggestion, "label": ""} for row in rows]


def write_batch(path: Path, rows: Sequence[BatchRow], choices: Sequence[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    match path.suffix.lower():
        case ".xlsx":
            write_sheet(path, rows, choices)
        case ".json":
            write_tasks(path, rows, choices)
        case _:
            write_rows(path, COLUMNS, [pa.Table.from_pylist(as_dicts(rows), COLUMNS)])
