"""One shard's files: writing them, and opening them when first needed."""

import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import xxhash
from numpy.typing import NDArray

from sentsift.errors import BankError
from sentsift.files import checksum, write_whole
from sentsift.indexer.manifest import SHARDS, File, ShardEntry
from sentsift.indexer.textfile import TextFile

ENCODE_ROWS = 4096
"""The vectors of this many rows stay in the processor's cache."""


class Shard:
    """A file is checked against its checksum when it is opened. Safe to share between threads."""

    def __init__(self, bank: Path, entry: ShardEntry, keeps_index: bool = True) -> None:
        self.entry, self._keeps_index = entry, keeps_index
        self.first_id, self.rows = entry.first_id, entry.rows
        self._bank = bank
        self._lock = threading.Lock()
        self._text: TextFile | None = None
        self._vectors: NDArray[np.int8] | None = None
        self._index: Callable[[], Any] = lambda: None

    @property
    def text(self) -> TextFile:
        with self._lock:
            if self._text is None:
                self._text = TextFile(sound_path(self._bank, self.entry.text))
            return self._text

    @property
    def index(self) -> Any:
        with self._lock:
            if (index := self._index()) is None:
                index = self.read_index()
                self._index = (lambda: index) if self._keeps_index else weakref.ref(index)
            return index

    @property
    def vectors(self) -> NDArray[np.int8] | None:
        """Those of a slow encoder, mapped."""
        with self._lock:
            if self._vectors is None and self.entry.vectors:
                self._vectors = np.load(sound_path(self._bank, self.entry.vectors), mmap_mode="r")
            return self._vectors

    def read_index(self) -> Any:
        # FAISS takes a path only as UTF-8, and a folder's name need not be that.
        with sound_path(self._bank, self.entry.index).open("rb") as file:
            return faiss.read_index(faiss.PyCallbackIOReader(file.read))


def write_shard_file(bank: Path, first_id: int, suffix: str, content: memoryview) -> File:
    """A file is named for its content, so writing one never disturbs another that is in use."""
    digest = xxhash.xxh3_128_hexdigest(content)
    name = f"{SHARDS}/{first_id:012d}-{digest[:12]}.{suffix}"
    (bank / SHARDS).mkdir(exist_ok=True)
    write_whole(bank / name, content)
    return File(name=name, bytes=content.nbytes, checksum=digest)


def fault(bank: Path, file: File, thorough: bool = True) -> str | None:
    """Say what is wrong with a file, if anything. Only a thorough check reads it."""
    path = bank / file.name
    try:
        if (size := path.stat().st_size) != file.bytes:
            return f"{path} has {size:,} bytes, not {file.bytes:,}"
        if thorough and checksum(path) != file.checksum:
            return f"{path} does not match its checksum"
    except FileNotFoundError:
        return f"{path} is missing"
    return None


def sound_path(bank: Path, file: File, thorough: bool = True) -> Path:
    if problem := fault(bank, file, thorough):
        raise BankError(
            f"{problem}. If rows were purged since the bank was opened, open it again. "
            "Otherwise run the index command that built it again, which mends the shard."
        )
    return bank / file.name
