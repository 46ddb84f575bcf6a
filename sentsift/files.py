"""Files that are either whole or absent, and their checksums."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

import xxhash

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write under a temporary name, then sync and rename. On any failure `path` stays as it was."""
    temporary = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
        _sync_folder(path.parent)
    finally:
        temporary.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes | memoryview) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def locked(folder: Path, refusal: Exception) -> Iterator[None]:
    """Hold a folder's lock, or refuse at once."""
    import filelock

    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise refusal from None
    try:
        yield
    finally:
        lock.release()


def checksum(*paths: Path) -> str:
    """The XXH3-128 hash of the files' bytes, one after the other."""
    digest = xxhash.xxh3_128()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def printable(path: StrPath) -> str:
    """A file's name need not be Unicode, but what is stored and exported must be."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def cache_folder() -> Path:
    """For what can be made again."""
    if folder := os.environ.get("SENTSIFT_CACHE"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sentsift"


def short_names(paths: Sequence[str]) -> list[str]:
    """Without the suffixes that they all share, and without folders unless those tell them apart."""
    tails = [path.rpartition("/")[2] for path in paths]
    if len(set(tails)) < len(set(paths)) or not all(tails):
        tails = ["/".join(parts) for parts in _trimmed([path.split("/") for path in paths])]
    stems = _trimmed([tail.split(".")[::-1] for tail in tails])
    return [".".join(parts[::-1]) or path for parts, path in zip(stems, paths, strict=True)]


def _trimmed(lists: list[list[str]]) -> list[list[str]]:
    """Without the start that they all share. None is left empty."""
    columns = zip(*(own[:-1] for own in lists), strict=False)
    shared = sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, columns))
    return [own[shared:] for own in lists]
