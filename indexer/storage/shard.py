"""One shard of an opened bank, whose files are opened when they are first needed."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.files import NO_FILE, FileVersion, file_version
from sentsift.indexer.bank_files import FileEntry, path_to_search
from sentsift.indexer.index.open_index import OpenIndex
from sentsift.indexer.index.protocol import IndexKind
from sentsift.indexer.mapped import mapped, release_pages
from sentsift.indexer.storage.budget import MemoryBudget
from sentsift.indexer.storage.manifest import ShardEntry
from sentsift.indexer.storage.textfile import TextFile

ENCODE_ROWS = 4096
"""How many rows are encoded at once. The vectors of this many stay in the processor's cache."""
BATCH_BYTES = 1 << 20
"""About the most text that a thread reads at once. Batches of ordinary sentences stay below it."""

StoredVectors = NDArray[np.int8]
"""Vectors as (rows, dimensions), each row scaled so that its largest component is 127 or -127."""


class Shard:
    """A run of consecutive ids, with their text and their codes. Threads may share one.

    A file is checked when it is opened. A shard that `is_streamed` keeps no index, but reads it for every scan.
    """

    def __init__(
        self, bank: Path, entry: ShardEntry, budget: MemoryBudget | None = None, is_streamed: bool = False
    ) -> None:
        self.entry = entry
        self.first_id = entry.first_id
        self.rows = entry.rows
        self.is_streamed = is_streamed
        self._bank = bank
        self._budget = budget
        self._lock = threading.Lock()
        self._text: TextFile | None = None
        self._vectors: StoredVectors | None = None
        self._index: OpenIndex | None = None
        self._opened_versions: dict[FileEntry, FileVersion] = {}

    @property
    def text(self) -> TextFile:
        with self._lock:
            if self._text is None:
                self._text = TextFile(path_to_search(self._bank, self._noted(self.entry.text)))
            return self._text

    @property
    def vectors(self) -> StoredVectors | None:
        """The stored vectors, mapped from disk, or None if the bank keeps none."""
        with self._lock:
            if self._vectors is None and self.entry.vectors:
                self._vectors = _mapped_vectors(path_to_search(self._bank, self._noted(self.entry.vectors)))
            return self._vectors

    def index(self, kind: IndexKind) -> OpenIndex:
        """The index of the codes. Use it inside `slot`."""
        if self.is_streamed:
            return self.open_index(kind)
        with self._lock:
            if self._index is None:
                self._index = kind.open(self._noted(self.entry.index), self.rows)
            return self._index

    @property
    def holds_index(self) -> bool:
        return self._index is not None

    def open_rows(self) -> None:
        """Check and open the text and the vectors now. An open file can still be read after a purge has deleted it."""
        _ = self.text
        _ = self.vectors

    def open_index(self, kind: IndexKind) -> OpenIndex:
        """The index of the codes, opened anew and not kept."""
        return kind.open(self.entry.index, self.rows)

    def slot(self) -> AbstractContextManager[object]:
        """A context that waits until the budget has room for the index, and holds that room."""
        if self._budget and self.is_streamed:
            return self._budget.slots
        return nullcontext()

    def share_open_files(self, other: "Shard") -> None:
        """Use what another `Shard` has opened of the same files, so that nothing is read or held twice."""
        self._text = other._text
        self._vectors = other._vectors
        if not self.is_streamed:
            self._index = other._index
        self._opened_versions = dict(other._opened_versions)
        self.close_rewritten_files()

    def rewritten_files(self) -> list[FileEntry]:
        """The open files that have since been written to or replaced. One that was only deleted can still be read."""
        opened = list(self._opened_versions.items())
        return [file for file, version in opened if file_version(self._bank / file.name) not in (version, NO_FILE)]

    def close_rewritten_files(self) -> None:
        """Let go of them, so that they are checked and opened anew.

        A mended file has the name and the checksum that it had before, but its old mapping still shows the damage.
        """
        for file in self.rewritten_files():
            with self._lock:
                self._opened_versions.pop(file, None)
                if file == self.entry.text:
                    self._text = None
                elif file == self.entry.index:
                    self._index = None
                else:
                    self._vectors = None

    def release_pages(self) -> None:
        """Under a budget, let go of the text and the vectors that were just read."""
        if self._budget is None:
            return
        if self._text is not None:
            release_pages(self._text.mapping.address, self._text.mapping.size)
        if self._vectors is not None:
            release_pages(self._vectors.ctypes.data, self._vectors.nbytes)

    def _noted(self, file: FileEntry) -> FileEntry:
        """Remember which version of a file is about to be opened."""
        self._opened_versions[file] = file_version(self._bank / file.name)
        return file


def _mapped_vectors(path: Path) -> StoredVectors:
    """NumPy's own mapping would keep the file open, and a large bank has more shards than a process may have files."""
    content = mapped(path)
    header = pa.BufferReader(content)
    np.lib.format.read_magic(header)
    shape, _, _ = np.lib.format.read_array_header_1_0(header)
    return np.frombuffer(content, np.int8, offset=header.tell()).reshape(shape)


def shards_within(bank: Path, entries: Sequence[ShardEntry], budget: MemoryBudget | None) -> list[Shard]:
    """A `Shard` for each entry. Those that the budget has no room for are streamed."""
    held = budget.held_shards if budget else len(entries)
    return [Shard(bank, entry, budget, is_streamed=position >= held) for position, entry in enumerate(entries)]
