"""A selection, as programs see it."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from sentsift.corpus.io.records import RECORD, parsed_records
from sentsift.errors import InputError, counted
from sentsift.files import StrPath
from sentsift.indexer.storage.store import Store
from sentsift.selection.contents import SelectionContents
from sentsift.selection.export import write_export
from sentsift.selection.record import Record
from sentsift.selection.record_rows import rows_of
from sentsift.selection.replay import replay_record


class Selection:
    """The rows that `Bank.select` or `Client.select` chose, best first.

    A bank's selection holds only ids and scores. It fetches the text when it is read or written, a part at a time.

    Attributes:
        request: What was asked.
        summary: The rows of each label, what the filters removed, and the reason for any shortfall.
        schema: The columns, as a `pyarrow.Schema`.

    Example:
        >>> selection = sentsift.Bank.open("bank").select("train.jsonl", size=10)
        >>> len(selection), selection.request.size, selection.summary.shortfall
        (10, 10, None)
        >>> selection.schema.names
        ['id', 'text', 'score', 'query_label', 'source', 'line']
    """

    def __init__(self, contents: SelectionContents) -> None:
        self.contents = contents
        """For sentsift's other packages. It is no part of the public interface."""
        self.request = contents.request
        self.summary = contents.summary
        self.schema: pa.Schema = contents.schema()

    @classmethod
    def replay(cls, manifest: StrPath, bank: StrPath | None = None, *, skip_removed: bool = False) -> "Selection":
        """Fetch an export's rows again, without searching.

        Args:
            manifest: The manifest that `write` left, or the file beside which it lies.
            bank: The bank's folder, if it is no longer where the manifest says.
            skip_removed: Leave out, with a warning, rows that have been removed from the bank since.

        Returns:
            The selection that was written.

        Raises:
            BankError: The bank is missing or is another one, or rows were removed and `skip_removed` is off.

        Example:
            >>> selection = sentsift.Bank.open("bank").select("train.jsonl", size=10)
            >>> manifest = selection.write("selected.txt")
            >>> sentsift.Selection.replay(manifest).table == selection.table
            True
        """
        record = Record.read(Path(manifest))
        folder = Path(bank) if bank else record.bank.find(Path(manifest))
        origin = rows_of(Store.open(folder), record.request.documents, record.request.records)
        return cls(replay_record(record, origin, skip_removed))

    def __len__(self) -> int:
        return len(self.contents)

    def __repr__(self) -> str:
        return f"<Selection of {counted(len(self), 'row')}, mode {self.summary.mode}>"

    @cached_property
    def table(self) -> pa.Table:
        """All the rows in memory, as a `pyarrow.Table`.

        Its columns are id, text, score, query_label, source and line, then start in a split bank, then any kept
        fields. Records add record, as JSON. A teacher adds label, confidence and probabilities.

        Example:
            >>> selection = sentsift.Bank.open("bank").select("train.jsonl", size=10)
            >>> len(selection.table["text"].to_pylist())
            10
        """
        return pa.concat_tables([self.schema.empty_table(), *self.batches()])

    def batches(self) -> Iterator[pa.Table]:
        """Read the rows a part at a time, so that a large selection need not fit in memory.

        Returns:
            An iterator of tables that have the columns of `schema`, and together make up `table`.

        Example:
            >>> selection = sentsift.Bank.open("bank").select("train.jsonl", size=10)
            >>> sum(len(batch) for batch in selection.batches())
            10
        """
        return self.contents.batches()

    def records(self) -> Iterator[dict[str, Any]]:
        """Read the input's own records, if they were selected with `records=True`.

        Returns:
            An iterator of dicts, in the order of `table`.

        Example:
            >>> chats = [{"id": 7, "messages": [{"role": "user", "content": "Cookba cookde."}]}]
            >>> bank = sentsift.Bank.from_texts(chats, "chats", records=True, encoder="encoder")
            >>> list(bank.select(["Cookfi."], size=1, records=True).records()) == chats
            True
        """
        if not self.request.records:
            raise InputError("This selection has no records. Select with records=True.")
        return (record for batch in self.batches() for record in parsed_records(batch[RECORD]))

    def write(self, path: StrPath, *, shard_rows: int | None = None) -> Path:
        """Stream the rows to a file, and write a manifest beside it.

        Args:
            path: A name that ends in .parquet, .jsonl, .csv or .txt. A .txt file holds only the texts. Records go
                to .jsonl, .jsonl.gz, .jsonl.zst or .parquet, which then holds nothing else.
            shard_rows: Write files of at most so many rows, named as in selected-00000-of-00003.jsonl.

        Returns:
            The path of the manifest, from which `replay` fetches the same rows.

        Example:
            >>> selection = sentsift.Bank.open("bank").select("train.jsonl", size=10)
            >>> selection.write("selected.parquet").name
            'selected.parquet.manifest.json'
        """
        return write_export(self.contents, Path(path), self.contents.origin.bank, shard_rows)
