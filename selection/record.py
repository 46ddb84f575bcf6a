"""The manifest written beside an export. docs/format.md describes it field by field."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import xxhash
from pydantic import BaseModel
from pydantic_core import to_json

from sentsift.corpus.io.source import MANIFEST_SUFFIX
from sentsift.errors import BankError, InputError, SentsiftError
from sentsift.files import printable, write_whole
from sentsift.indexer.storage.manifest import MANIFEST
from sentsift.indexer.storage.summaries import BankStamp
from sentsift.selection.request import Request
from sentsift.selection.summary import Summary

VERSION = 4
"""Version 1 had no teacher, 2 no feedback, reranking or auto, and 3 no records or mixtures. All are still read."""
MAX_ID = (1 << 53) - 1
"""The largest whole number that every reader of JSON holds exactly."""


def manifest_beside(export: Path) -> Path:
    """Return the path of an export's manifest."""
    return export.with_name(export.name + MANIFEST_SUFFIX)


def version_for(request: Request) -> int:
    """The oldest version that can hold a request's selection, so that as many releases as possible read it."""
    chooses_anew = request.min_score is not None or request.keep_label or request.keep == "uncertain"
    return VERSION if request.records or request.share or request.is_mixture or chooses_anew else 3


def text_checksums(texts: Iterable[str]) -> Iterator[int]:
    """Return the checksum of each text, as a manifest holds it."""
    return map(xxhash.xxh32_intdigest, map(str.encode, texts))


class BankPlace(BaseModel):
    """Where a bank was, as a file that refers to it records that."""

    path: str
    """A folder, or the URL of a service. A service leaves it empty."""
    relative_path: str
    """The way from that file's folder to the bank, for when the two are moved together. Empty for a service."""

    @staticmethod
    def seen_from(bank: Path, start: Path) -> "BankPlace":
        folder = bank.resolve()
        return BankPlace(path=printable(folder), relative_path=printable(_relative_path(folder, start.resolve())))

    def folder_from(self, start: Path) -> Path | None:
        """Return the bank's folder, looking first by the relative path and then by the absolute one."""
        for folder in start / self.relative_path, Path(self.path):
            if (folder / MANIFEST).is_file():
                return folder.resolve()
        return None


class BankRecord(BankPlace):
    """Where a selection's bank was, and how it stood."""

    generation: int
    fingerprint: str

    @classmethod
    def of(cls, bank: Path | str, stamp: BankStamp, export: Path) -> "BankRecord":
        """Describe a bank's folder (a `Path`) or a service (a `str`) for the manifest of `export`."""
        if isinstance(bank, Path):
            place = BankPlace.seen_from(bank, export.resolve().parent)
        else:
            place = BankPlace(path=bank, relative_path="")
        return cls(**place.model_dump(), generation=stamp.generation, fingerprint=stamp.fingerprint)

    def find(self, manifest: Path) -> Path:
        """Return the bank's folder."""
        if not self.relative_path:
            # The URL is not used unasked, since a file must not decide where an API key is sent.
            raise BankError(f"The selection came from a service. Name it with --bank {self.path or 'URL'}.")
        if (folder := self.folder_from(manifest.resolve().parent)) is None:
            raise BankError(f"The selection's bank is no longer at {self.path}. Say where it is with --bank.")
        return folder


class Record(BaseModel):
    """The manifest of an export: all that is needed to write its rows again, but for their text."""

    format: Literal["sentsift-selection"] = "sentsift-selection"
    version: int = VERSION
    sentsift: str
    """The release that wrote it."""
    bank: BankRecord
    summary: Summary
    request: Request
    columns: list[str]
    added_examples: list[int]
    """The places among the request's examples of those that were put before the bank's rows."""
    labels: list[str | None]
    """The labels of the queries."""
    ids: list[int]
    scores: list[float]
    groups: list[int]
    """Each row's place in `labels`, or -1."""
    checksums: list[int]
    """The XXH32 of each row's text, or else of its record. They tell a replay that it has the right bank."""
    teacher_labels: list[str] = []
    probabilities: list[float] = []
    """The probability of each of `teacher_labels`, row after row."""

    @classmethod
    def read(cls, path: Path) -> "Record":
        """Read a manifest, given its own path or that of its export."""
        if manifest_beside(path).is_file():
            path = manifest_beside(path)
        if not path.is_file():
            raise InputError(
                f"{path} does not exist. Name the {MANIFEST_SUFFIX} file that was written beside an export."
            )
        try:
            content = json.loads(path.read_bytes())
            is_newer = content["format"] == "sentsift-selection" and content["version"] > VERSION
        except (ValueError, KeyError, TypeError, RecursionError):
            raise _unusable(path) from None
        if is_newer:
            raise InputError(f"{path} has a format that is newer than this sentsift reads. Upgrade sentsift.")
        try:
            record = cls.model_validate(content)
        except (ValueError, TypeError, RecursionError, SentsiftError):
            raise _unusable(path) from None
        if not record._is_consistent():
            raise _unusable(path)
        return record

    def write(self, export: Path) -> Path:
        """Write the manifest beside `export`, and return its path."""
        path = manifest_beside(export)
        write_whole(path, to_json(self))  # as text first, a million exclusions would be held once more
        return path

    def _is_consistent(self) -> bool:
        return (
            len(self.ids) == len(self.scores) == len(self.groups) == len(self.checksums)
            and len(self.probabilities) == len(self.ids) * len(self.teacher_labels)
            and all(0 <= row <= MAX_ID for row in self.ids)
            and all(-1 <= group < len(self.labels) for group in self.groups)
            and all(0 <= place < len(self.request.examples) for place in self.added_examples)
        )


def _relative_path(folder: Path, start: Path) -> str:
    if folder.anchor != start.anchor:  # Windows has no relative path from one drive to another
        return str(folder)
    return os.path.relpath(folder, start)


def _unusable(path: Path) -> InputError:
    return InputError(
        f"{path} is not a selection's manifest, or is damaged, and has none beside it. Name the {MANIFEST_SUFFIX} file "
        "that was written with the export, or download it from the service."
    )
