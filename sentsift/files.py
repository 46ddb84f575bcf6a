"""Files that are either whole or absent, and their checksums."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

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
    """Write a file so that a crash leaves either all of the new content or the old file."""
    with replacing(path) as file:
        file.write(content)


@contextmanager
def locked(folder: Path, refusal: Exception) -> Iterator[None]:
    """Hold a folder's lock. If another process has it, raise `refusal` at once."""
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


class FileVersion(NamedTuple):
    """Changes whenever a file is replaced or written to."""

    inode: int
    modified_ns: int
    size: int


NO_FILE = FileVersion(0, 0, 0)


def file_version(path: Path) -> FileVersion:
    try:
        status = path.stat()
    except OSError:
        return NO_FILE
    return FileVersion(status.st_ino, status.st_mtime_ns, status.st_size)


def checksum(*paths: Path) -> str:
    """The XXH3-128 hash of the files' bytes, one after the other."""
    digest = xxhash.xxh3_128()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def printable(path: StrPath) -> str:
    """A path as valid Unicode, for storing and exporting. Bytes of its name that are not UTF-8 become escapes."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def _sync_folder(folder: Path) -> None:
    """Make a rename in the folder survive a loss of power. Windows cannot open a folder to do so."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def cache_folder() -> Path:
    """The folder for files that can be made again, such as the default encoder. It may not exist yet."""
    if folder := os.environ.get("SENTSIFT_CACHE"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sentsift"


def short_names(paths: Sequence[str]) -> list[str]:
    """Name files briefly, for a table or a chart: "data/a.txt.gz" and "data/b.txt.gz" become "a" and "b".

    Folders are kept only if the names need them to differ, and suffixes only if they are not all the same.
    """
    names = [path.rpartition("/")[2] for path in paths]
    needs_folders = len(set(names)) < len(set(paths)) or "" in names
    if needs_folders:
        folders_and_names = _without_shared_start([path.split("/") for path in paths])
        names = ["/".join(parts) for parts in folders_and_names]
    last_suffix_first = _without_shared_start([name.split(".")[::-1] for name in names])
    stems = [".".join(reversed(parts)) for parts in last_suffix_first]
    return [stem or path for stem, path in zip(stems, paths, strict=True)]


def _without_shared_start(lists: list[list[str]]) -> list[list[str]]:
    """Remove the first items while they are the same in every list, but leave no list empty."""
    while all(len(items) > 1 for items in lists) and len({items[0] for items in lists}) == 1:
        lists = [items[1:] for items in lists]
    return lists
