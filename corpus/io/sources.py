"""From what a user names (files, folders, patterns, URLs, standard input) to things that can be opened."""

import glob
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO

from sentsift.corpus.io.dataset_folders import CARD_BYTES, data_files
from sentsift.corpus.io.remote import remote_sources
from sentsift.corpus.io.source import MANIFEST_SUFFIX, Source, is_passed_over, random_stamp
from sentsift.errors import InputError
from sentsift.files import StrPath, printable

BANK_MARKER = ".sentsift"
"""Every bank's folder holds this file, which keeps a bank from being read as text."""


def find_sources(inputs: StrPath | Iterable[StrPath], every_split: bool = False) -> list[Source]:
    """Expand the inputs in the order given, and each folder or pattern in order of name. A file counts once.

    A data set's folder that has several splits is refused, since its test set would be read along with the rest.
    Exclusions want `every_split`.
    """
    if isinstance(inputs, str | os.PathLike):
        inputs = [inputs]
    by_path: dict[str, Source] = {}
    for given in inputs:
        for source in _expand(given):
            if source.several_splits and not every_split:
                raise InputError(source.several_splits)
            by_path.setdefault(source.path, source)
    if not by_path:
        raise InputError("No input was given. Name at least one file, folder or pattern.")
    return list(by_path.values())


def _expand(given: StrPath) -> list[Source]:
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"An input must be a path, not {type(given).__name__}. For text in memory use Bank.from_texts."
        )
    name = os.fspath(given)
    if name == "-":
        return [Source("stdin", "stdin", stamp=random_stamp(), open=lambda: nullcontext(sys.stdin.buffer))]
    sources = list(remote_sources(name) if "://" in name else _local_sources(name))
    if not sources:
        raise InputError(f"{printable(name)} matches no file. Check the path or the pattern.")
    return sources


def _local_sources(name: str) -> Iterator[Source]:
    """The files of a path, or else of a pattern. A pattern passes over banks, the files in them and manifests."""
    name = os.path.expanduser(name)  # noqa: PTH111 (Path would also rewrite the name)
    if os.path.exists(name):  # noqa: PTH110 (Path raises on a name that is too long)
        if _is_bank(Path(name)):
            raise InputError(f"{name} is a bank, not text. Name the files that hold the text.")
        yield from _file_or_folder(Path(name))
        return
    for match in sorted(glob.glob(name, recursive=True)):  # noqa: PTH207
        path = Path(match)
        is_banks_file = not path.is_dir() and any(map(_is_bank, path.absolute().parents))
        if not _is_bank(path) and not is_banks_file and not match.endswith(MANIFEST_SUFFIX):
            yield from _file_or_folder(path)


def _file_or_folder(path: Path) -> list[Source]:
    if not path.is_dir():
        return [_local_file(path)]
    names = [file.relative_to(path).as_posix() for file in _walk(path, visited={path.resolve()})]
    data = data_files(printable(path), names, lambda name: _start_of(path / name))
    return [data.as_found(_local_file(path / name)) for name in data.names]


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(CARD_BYTES)


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """The files in a folder and below it. `visited` keeps links from leading round in a circle."""
    for path in sorted(folder.iterdir()):
        if is_passed_over(path.name):
            continue
        if path.is_file() or not path.exists():  # a broken link is reported, and not passed over
            yield path
        elif path.is_dir() and path.resolve() not in visited and not _is_bank(path):
            visited.add(path.resolve())
            yield from _walk(path, visited)


def _local_file(path: Path) -> Source:
    name = printable(path)
    status = path.stat()
    if not path.is_file():  # a pipe
        return Source(name, name, stamp=random_stamp(), open=lambda: path.open("rb"))
    return Source(
        name,
        printable(path.resolve()),
        size=status.st_size,
        stamp=f"{status.st_size}-{status.st_mtime_ns}",
        open=partial(_open_file, path.absolute()),  # not a closure, since the source may be sent to a worker
    )


def _open_file(path: Path) -> BinaryIO:
    return path.open("rb")


def _is_bank(path: Path) -> bool:
    return (path / BANK_MARKER).exists()
