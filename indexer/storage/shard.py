"""One shard's files: writing them, and opening them when first needed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from sentsift.errors import BankError
from sentsift.files import checksum, write_whole
from sentsift.indexer.index.rotation import read_inner_index
from sentsift.indexer.search.placement import Budget, hand_back
from sentsift.indexer.storage.manifest import SHARDS, File, ShardEntry
from sentsift.indexer.storage.textfile import TextFile

ENCODE_ROWS = 4096
"""The vectors of this many rows stay in the processor's cache."""
REMEDY = (
    "If the bank was purged or reindexed since it was opened, open it again. "
    "Otherwise run the index command that built it again, which mends the shard."
)


class Shard:
    """A file is checked against its checksum whenever it is opened. Safe to share between threads."""

    def __init__(self, bank: Path, entry: ShardEntry, budget: Budget | None = None, place: int = 0) -> None:
        self.entry, self._budget = entry, budget
        self.streams = budget is not None and place >= budget.held
        self.first_id, self.rows = entry.first_id, entry.rows
        self._bank = bank
        self._lock = threading.Lock()
        self._text: TextFile | None = None
        self._vectors: NDArray[np.int8] | None = None
        self._index: Any = None

    def take_over(self, same: "Shard") -> None:
        """Share what another generation has opened of the same files."""
        self._text, self._vectors = same._text, same._vectors
        self._index = None if self.streams else same._index

    @property
    def text(self) -> TextFile:
        with self._lock:
            if self._text is None:
                self._text = TextFile(sound_path(self._bank, self.entry.text))
            return self._text

    @property
    def index(self) -> Any:
        """It is kept, unless the shard streams."""
        if self.streams:
            return self.read_index()
        with self._lock:
            if self._index is None:
                self._index = self.read_index()
            return self._index

    @contextmanager
    def slot(self) -> Iterator[None]:
        """Wait until there is room for the index."""
        with self._budget.slots if self._budget and self.streams else nullcontext():
            yield

    @property
    def vectors(self) -> NDArray[np.int8] | None:
        """Those of a slow encoder, mapped."""
        with self._lock:
            if self._vectors is None and self.entry.vectors:
                self._vectors = np.load(sound_path(self._bank, self.entry.vectors), mmap_mode="r")
            return self._vectors

    def read_index(self) -> Any:
        return read_inner_index(sound_path(self._bank, self.entry.index))

    def rest(self) -> None:
        """Under a budget, let go of the text and the vectors that were just read."""
        if self._budget and self._text is not None:
            hand_back(self._text.mapping.address, self._text.mapping.size)
        if self._budget and self._vectors is not None:
            hand_back(self._vectors.ctypes.data, self._vectors.nbytes)


def write_shard_file(bank: Path, owner: int | str, suffix: str, content: memoryview) -> File:
    """A file is named for its shard's first id and its content, so writing one never disturbs another in use."""
    digest = xxhash.xxh3_128_hexdigest(content)
    name = f"{SHARDS}/{f'{owner:012d}' if isinstance(owner, int) else owner}-{digest[:12]}.{suffix}"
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


def sound_path(bank: Path, file: File, thorough: bool = True, remedy: str = REMEDY) -> Path:
    if problem := fault(bank, file, thorough):
        raise BankError(f"{problem}. {remedy}")
    return bank / file.name
