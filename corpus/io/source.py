"""One thing to be read, wherever it lies."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, BinaryIO

import pyarrow as pa

Opener = Callable[[], AbstractContextManager[BinaryIO]]

MANIFEST_SUFFIX = ".manifest.json"
# Dot files, the markers of Spark and Hadoop, and the lock files of office programs.
_HIDDEN_PREFIXES = (".", "_SUCCESS", "_temporary", "_metadata", "_common_metadata", "~$")


@dataclass(frozen=True)
class Source:
    """One file, pipe or Python object that holds texts."""

    name: str
    """As the user wrote it. Rows carry this name."""
    path: str
    """The absolute path or the URL."""
    size: int | None = None
    """In bytes. A pipe has none, and can be read only once."""
    stamp: str = ""
    """Changes when the content does. It is random where that cannot be known."""
    open: Opener | None = None
    """Opens the file. It is None if there is `data` instead."""
    data: Any = None
    """A Python object that is read in place of a file."""
    in_folder: bool = False
    """Whether it was found in a folder, and not named. If it is then empty or no text, it is skipped with a warning."""
    several_splits: str | None = None
    """If that folder holds several splits of a data set, the message that says so."""

    @property
    def is_stream(self) -> bool:
        """Whether it is a file that can be read only once."""
        return self.open is not None and self.size is None

    @classmethod
    def from_data(cls, data: Any, name: str) -> "Source":
        return cls(name, name, stamp=random_stamp(), data=data)


def rereadable(source: Source) -> Source:
    """The source, or if it can be read only once, a copy of it in memory."""
    if isinstance(source.data, pa.RecordBatchReader):
        return replace(source, data=source.data.read_all())
    if isinstance(source.data, Iterator):
        return replace(source, data=list(source.data))
    if source.open is None or not source.is_stream:
        return source
    with source.open() as stream:
        content = stream.read()
    return replace(source, size=len(content), open=lambda: BytesIO(content))


def is_passed_over(name: str) -> bool:
    """Whether a file of this name in a folder is no data. A selection's manifest holds its test set."""
    return name.startswith(_HIDDEN_PREFIXES) or name.endswith(MANIFEST_SUFFIX)


def random_stamp() -> str:
    return secrets.token_hex(8)
