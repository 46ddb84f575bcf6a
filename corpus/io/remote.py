"""The sources that a URL stands for. web.py reads http and https, and fsspec every other store."""

import glob
import hashlib
import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, BinaryIO, cast

from sentsift.corpus.io.dataset_folders import CARD_BYTES, data_files
from sentsift.corpus.io.http_status import status_behind
from sentsift.corpus.io.source import Source, is_passed_over
from sentsift.corpus.io.urls import is_web_url, source_name, without_secrets
from sentsift.errors import InputError, cut

MAX_CAUSE_CHARACTERS = 300

# What the various stores call the details that change with a file's content. Banks hold stamps that were made of all
# those in the first list, so it cannot grow. The second is for stores that have none of them.
_STAMP_KEYS = ("ETag", "etag", "generation", "LastModified", "last_modified", "mtime", "created")
_OTHER_STAMP_KEYS = ("blob_id", "sha", "CRC", "Last-Modified", "modify", "modificationTime")


def remote_sources(url: str) -> list[Source]:
    """The files of a URL, or else of a pattern. Here and while they are read, any failure is an `InputError`."""
    if is_web_url(url):
        from sentsift.corpus.io.web import web_sources  # httpx is slow to import

        sources = web_sources(url)
    else:
        with _explaining(url, "listed"):
            sources = list(_store_sources(url))
    if not sources:
        raise InputError(f"{without_secrets(url)} matches no file. Check the path or the pattern.")
    return sources


def _store_sources(url: str) -> Iterator[Source]:
    import fsspec

    store, pattern = fsspec.core.url_to_fs(url)
    store.invalidate_cache()  # fsspec keeps a store and its listings for as long as the process lives
    for path, details in _matches(store, pattern).items():
        if details["type"] == "directory":
            yield from _folder_sources(store, path)
        else:
            yield _source(store, path, details)


def _matches(store: Any, pattern: str) -> dict[str, Mapping[str, Any]]:
    """The details of a path, or else of each match of a pattern. A store's `exists` would hide a refusal."""
    try:
        return {pattern: store.info(pattern)}
    except Exception as error:
        paths = sorted(store.glob(pattern)) if glob.has_magic(pattern) else []
        if not paths and not _is_only_missing(error):
            raise
    return {path: store.info(path) for path in paths}


def _is_only_missing(error: Exception) -> bool:
    """Some stores also say "not found" of what they were refused. The status of the cause then tells."""
    return isinstance(error, FileNotFoundError) and status_behind(error) in (None, 404)


def _folder_sources(store: Any, folder: str) -> Iterator[Source]:
    found = store.find(folder, detail=True)
    paths = {}
    for path in sorted(found):
        name = path.removeprefix(folder).lstrip("/")
        is_folder_marker = path.endswith("/")  # S3's console makes a folder as an empty object
        if not is_folder_marker and not any(map(is_passed_over, name.split("/"))):
            paths[name] = path

    def start_of(name: str) -> bytes:
        return bytes(store.head(paths[name], CARD_BYTES))

    data = data_files(without_secrets(store.unstrip_protocol(folder)), list(paths), start_of)
    for name in data.names:
        yield data.as_found(_source(store, paths[name], found[paths[name]]))


def _source(store: Any, path: str, details: Mapping[str, Any]) -> Source:
    name = source_name(store.unstrip_protocol(path))
    opener = _Opener(name, store, path)
    marks = [details[key] for key in _STAMP_KEYS if key in details]
    if not marks:
        marks = [details[key] for key in _OTHER_STAMP_KEYS if details.get(key)]
    if not marks:
        with store.open(path, "rb") as file:
            marks = [hashlib.file_digest(cast(Any, _StoreFile(name, file)), "sha256").hexdigest()]
    size = details.get("size")
    return Source(name, name, size=size, stamp="-".join(map(str, [size, *marks])), open=opener)


@dataclass(frozen=True)
class _Opener:
    """A class and not a closure, since the source may be sent to a worker."""

    name: str
    store: Any = field(repr=False)
    path: str = field(repr=False)

    @contextmanager
    def __call__(self) -> Iterator[BinaryIO]:
        with _explaining(self.name, "read"):
            file = self.store.open(self.path, "rb")
        with file:
            yield cast(BinaryIO, _StoreFile(self.name, file))


class _StoreFile(io.BufferedIOBase):
    """A store's open file, whose failures are told as the store's and not taken for damage to the file."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self._name = name
        self._file = file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._file.seekable()

    def tell(self) -> int:
        return self._file.tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _explaining(self._name, "read"):
            return self._file.seek(offset, whence)

    def read(self, size: int | None = -1) -> bytes:
        with _explaining(self._name, "read"):
            return self._file.read(-1 if size is None else size)


@contextmanager
def _explaining(url: str, verb: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # boto, the hub and aiohttp share no base class
        cause = cut(without_secrets(" ".join(str(error).split())), MAX_CAUSE_CHARACTERS).rstrip(".")
        status = status_behind(error)
        kind = type(error).__name__ if status is None else f"status {status}"
        message = f"{without_secrets(url)} cannot be {verb} ({kind}: {cause}). {_remedy(error, status)}."
        raise InputError(message) from None


def _remedy(error: Exception, status: int | None) -> str:
    if isinstance(error, ImportError):
        return "Install that package"
    if status in (401, 403):
        return "Check the URL, and that your credentials for that store may read it"
    if status is not None and (status == 429 or status >= 500):
        return "The store is busy or failing: run the same command later"
    return "Check the URL, your credentials for that store, and the network"
