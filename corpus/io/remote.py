"""The sources that a URL stands for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import xxhash

from sentsift.corpus.io.source import Source, is_hidden
from sentsift.errors import InputError

# What the various stores call the details that change with a file's content.
_REMOTE_STAMP_KEYS = ("size", "ETag", "etag", "generation", "LastModified", "last_modified", "mtime", "created")


def remote_sources(url: str) -> Iterator[Source]:
    import fsspec

    try:
        store, pattern = fsspec.core.url_to_fs(url)
        matches = [pattern] if store.exists(pattern) else sorted(store.glob(pattern))
        for match in matches:
            if store.isdir(match):
                yield from _remote_folder(store, match)
            else:
                yield _remote_file(store, match, store.info(match))
    except (ImportError, ValueError, OSError) as error:
        raise InputError(f"{url} cannot be listed: {error}") from None


def _remote_folder(store: Any, folder: str) -> Iterator[Source]:
    for path, details in sorted(store.find(folder, detail=True).items()):
        names_below_folder = path.removeprefix(folder).split("/")
        if not any(map(is_hidden, names_below_folder)):
            yield replace(_remote_file(store, path, details), in_folder=True)


def _remote_file(store: Any, path: str, details: Mapping[str, Any]) -> Source:
    name, _, query = store.unstrip_protocol(path).partition("?")
    if query:  # it may hold a secret, so only its hash is kept
        name += f"?{xxhash.xxh32_hexdigest(query.encode())}"
    stamp = "-".join(str(details[key]) for key in _REMOTE_STAMP_KEYS if key in details)
    return Source(name, name, size=details.get("size"), stamp=stamp, open=partial(store.open, path, "rb"))
