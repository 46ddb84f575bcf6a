"""From what a user names (files, folders, patterns, URLs, standard input) to things that can be opened."""

import glob
import os
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import xxhash

from sentsift.errors import InputError
from sentsift.files import StrPath, printable

BANK_MARKER = ".sentsift"
"""Every bank's folder holds this file, which keeps a bank from being read as text."""


@dataclass(frozen=True)
class Source:
    name: str
    """As the user wrote it. Rows carry this name."""
    path: str
    """The absolute path or the URL."""
    size: int | None = None
    stamp: str = ""
    """Changes when the content does."""
    open: Callable[[], AbstractContextManager[BinaryIO]] | None = None
    data: Any = None
    """A Python object that is read in place of a file."""
    in_folder: bool = False
    """Found in a folder, not named: if it is empty or no text, it is skipped with a warning."""

    @classmethod
    def from_data(cls, data: Any, name: str) -> "Source":
        return cls(name, name, stamp=secrets.token_hex(8), data=data)


def find_sources(inputs: StrPath | Iterable[StrPath]) -> list[Source]:
    """Expand inputs in the order given, and each folder or pattern by name. A file counts once."""
    found: dict[str, Source] = {}
    for given in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        if not isinstance(given, str | os.PathLike):
            raise InputError(
                f"An input must be a path, not {type(given).__name__}. For text in memory use Bank.from_texts."
            )
        name = os.fspath(given)
        sources = list(_remote(name) if "://" in name else _local(name))
        if not sources:
            raise InputError(f"{printable(name)} matches no file. Check the path or the pattern.")
        for source in sources:
            found.setdefault(source.path, source)
    if not found:
        raise InputError("No input was given. Name at least one file, folder or pattern.")
    return list(found.values())


def _local(name: str) -> Iterator[Source]:
    if name == "-":
        yield Source("stdin", "stdin", None, secrets.token_hex(8), lambda: nullcontext(sys.stdin.buffer))
        return
    name = os.path.expanduser(name)  # noqa: PTH111 (Path would also rewrite the name)
    exists = os.path.exists(name)  # noqa: PTH110 (Path raises on a name that is too long)
    for match in [name] if exists else sorted(glob.glob(name, recursive=True)):  # noqa: PTH207
        path = Path(match)
        if (path / BANK_MARKER).exists():
            if exists:
                raise InputError(f"{name} is a bank, not text. Name the files that hold the text.")
        elif path.is_dir():
            yield from (replace(_file(inner), in_folder=True) for inner in _walk(path, {path.resolve()}))
        elif exists or not any((folder / BANK_MARKER).exists() for folder in path.absolute().parents):
            yield _file(path)


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _hidden(path.name):
            continue
        if path.is_file() or not path.exists():  # a broken link is reported when it is opened
            yield path
        elif path.is_dir() and path.resolve() not in seen and not (path / BANK_MARKER).exists():
            seen.add(path.resolve())
            yield from _walk(path, seen)


def _file(path: Path) -> Source:
    name, absolute, status = printable(path), printable(path.resolve()), path.stat()
    if not path.is_file():  # a pipe
        return Source(name, name, None, secrets.token_hex(8), lambda: path.open("rb"))
    stamp = f"{status.st_size}-{status.st_mtime_ns}"
    return Source(name, absolute, status.st_size, stamp, partial(_opened, path.absolute()))


def _opened(path: Path) -> BinaryIO:
    """Not a closure, as it may be sent to a worker."""
    return path.open("rb")


def _remote(url: str) -> Iterator[Source]:
    import fsspec

    try:
        store, pattern = fsspec.core.url_to_fs(url)
        for match in [pattern] if store.exists(pattern) else sorted(store.glob(pattern)):
            folder = store.isdir(match)
            files = store.find(match, detail=True) if folder else {match: store.info(match)}
            for path, details in sorted(files.items()):
                if folder and any(map(_hidden, path.removeprefix(match).split("/"))):
                    continue
                name, _, query = store.unstrip_protocol(path).partition("?")
                name += f"?{xxhash.xxh32_hexdigest(query.encode())}" if query else ""  # a query may hold a secret
                stamp = "-".join(str(details[key]) for key in _REMOTE_STAMP if key in details)
                opener = partial(store.open, path, "rb")
                yield Source(name, name, details.get("size"), stamp, opener, in_folder=folder)
    except (ImportError, ValueError, OSError) as error:
        raise InputError(f"{url} cannot be listed: {error}") from None


_REMOTE_STAMP = ("size", "ETag", "etag", "generation", "LastModified", "last_modified", "mtime", "created")


def _hidden(name: str) -> bool:
    """Dot files, the markers of Spark and Hadoop, and the lock files of office programs."""
    return name.startswith((".", "_SUCCESS", "_temporary", "_metadata", "_common_metadata", "~$"))
