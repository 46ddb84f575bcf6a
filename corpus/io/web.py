"""The sources that an http or https URL stands for: a file, or the files that a server's index pages list."""

import glob
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import BinaryIO
from urllib.parse import unquote, urljoin, urlsplit

from fsspec.utils import glob_translate

from sentsift.corpus.io.dataset_folders import CARD_BYTES, data_files
from sentsift.corpus.io.download import Download, NoSuchPageError
from sentsift.corpus.io.source import Source, is_passed_over
from sentsift.corpus.io.urls import source_name, without_secrets
from sentsift.parallel import in_parallel
from sentsift.progress import progress

BUFFER_BYTES = 1 << 18
MAX_PAGE_BYTES = 32 << 20
"""How much of an index page is searched for links."""
REQUESTS_AT_ONCE = 8


@dataclass(frozen=True)
class _Opener:
    """A class and not a partial, whose repr would show the URL in the log of a worker that it is sent to."""

    url: str = field(repr=False)
    size: int

    def __call__(self) -> BinaryIO:
        file = io.BufferedReader(Download(self.url, self.size), BUFFER_BYTES)
        if self.size > BUFFER_BYTES:
            return file
        with file:  # a reader that went back to its start would cost a second request
            return io.BytesIO(file.read())


def web_sources(url: str) -> list[Source]:
    try:
        with Download(url) as download:
            if not download.is_html or "?" in url:
                return [_source(url, download)]
            names = _listed_names(url, download)
    except NoSuchPageError:
        if "?" in url or not glob.has_magic(urlsplit(url).path):
            raise
        return _sources_of(_matches(url))
    if not names:
        return _sources_of([url])
    return _folder_sources(url.rstrip("/") + "/", names)


def _folder_sources(folder: str, listed_names: list[str]) -> list[Source]:
    def start_of(name: str) -> bytes:
        with Download(folder + name) as download:
            return download.read(CARD_BYTES)

    names = sorted(url.removeprefix(folder) for url in _walk(folder, listed_names, math.inf))
    data = data_files(without_secrets(folder), names, start_of)
    return [data.as_found(source) for source in _sources_of([folder + name for name in data.names])]


def _sources_of(urls: list[str]) -> list[Source]:
    def source_of(url: str) -> Source:
        with Download(url) as download:
            return _source(url, download)

    return list(in_parallel(source_of, urls, REQUESTS_AT_ONCE))


def _source(url: str, download: Download) -> Source:
    """Describe a file whose download has just begun. What the server does not say of it is learnt by reading it."""
    size = download.version.size
    validator = download.version.validator
    if size is None or validator is None:
        with progress(f"Measuring {without_secrets(url)}", size, "B") as advance:
            while block := download.read(BUFFER_BYTES):
                advance(len(block))
        size = download.tell()
    name = source_name(url)
    return Source(name, name, size=size, stamp=f"{size}-{validator or download.digest}", open=_Opener(url, size))


def _matches(url: str) -> list[str]:
    """The files that match a pattern. They are looked for from the last folder before its wildcards."""
    parts = urlsplit(url)
    fixed_start = re.split(r"[*\[]", parts.path)[0]
    folder_path = fixed_start[: fixed_start.rfind("/") + 1]
    folder = parts._replace(path=folder_path, fragment="").geturl()
    pattern = unquote(parts.path.removeprefix(folder_path))
    matches = re.compile(glob_translate(pattern)).match
    depth = math.inf if "**" in pattern else pattern.count("/")
    files = _walk(folder, _names_in(folder), depth)
    return sorted(file for file in files if matches(unquote(file.removeprefix(folder))))


def _walk(folder: str, names: list[str], depth: float) -> Iterator[str]:
    """The URLs of the files among a folder's names, and of those up to `depth` folders further down."""
    for name in names:
        if not name.endswith("/"):
            yield folder + name
        elif depth > 0:
            yield from _walk(folder + name, _names_in(folder + name), depth - 1)


def _names_in(folder: str) -> list[str]:
    with Download(folder) as download:
        return _listed_names(folder, download)


def _listed_names(url: str, download: Download) -> list[str]:
    """What a page links to below its own URL, relative to that. A subfolder's name ends with a slash."""
    parser = _LinkParser()
    parser.feed(download.read(MAX_PAGE_BYTES).decode(errors="replace"))
    host = urlsplit(download.final_url).netloc
    folder_path = urlsplit(url).path.rstrip("/") + "/"
    names = set()
    for link in parser.links:
        try:
            target = urlsplit(urljoin(download.final_url, link))
        except ValueError:
            continue
        # An index page's links with a query only sort it another way.
        if target.netloc == host and target.path.startswith(folder_path) and not target.query:
            names.add(target.path.removeprefix(folder_path))
    return [name for name in names if name and not any(map(is_passed_over, unquote(name).split("/")))]


class _LinkParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        link = dict(attrs).get("href")
        if tag == "a" and link:
            self.links.append(link)
