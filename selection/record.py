"""The manifest written beside an export. docs/format.md describes it field by field."""

import json
import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from sentsift.errors import BankError, InputError, SentsiftError
from sentsift.files import printable, write_whole
from sentsift.indexer.storage.manifest import MANIFEST
from sentsift.indexer.storage.summaries import BankStamp
from sentsift.selection.request import Request
from sentsift.selection.summary import Summary

SUFFIX = ".manifest.json"
VERSION = 3
"""Version 1 had no teacher, and 2 no feedback, reranking or mode auto. Both are read as they are."""


class BankRecord(BaseModel):
    path: str
    """A folder, or the URL of a service. A service leaves it empty."""
    relative_path: str
    """From the manifest's folder, for when the two are moved together."""
    generation: int
    fingerprint: str

    @classmethod
    def of(cls, bank: Path | str, stamp: BankStamp, export: Path) -> "BankRecord":
        path, relative = str(bank), ""
        if isinstance(bank, Path):
            folder, start = bank.resolve(), export.resolve().parent
            path = printable(folder)
            relative = printable(os.path.relpath(folder, start)) if folder.anchor == start.anchor else path
        return cls(path=path, relative_path=relative, generation=stamp.generation, fingerprint=stamp.fingerprint)

    def find(self, manifest: Path) -> Path:
        if not self.relative_path:  # a file must not decide where an API key is sent
            raise BankError(f"The selection came from a service. Name it with --bank {self.path or 'URL'}.")
        for folder in manifest.resolve().parent / self.relative_path, Path(self.path):
            if (folder / MANIFEST).is_file():
                return folder.resolve()
        raise BankError(f"The selection's bank is no longer at {self.path}. Say where it is with --bank.")


class Record(BaseModel):
    format: Literal["sentsift-selection"] = "sentsift-selection"
    version: int = VERSION
    sentsift: str
    bank: BankRecord
    summary: Summary
    request: Request
    columns: list[str]
    added_examples: list[int]
    labels: list[str | None]
    ids: list[int]
    scores: list[float]
    groups: list[int]
    """Each row's place in `labels`, or -1."""
    checksums: list[int]
    """Each row's text, as XXH32. They tell a replay that it has the right bank."""
    teacher_labels: list[str] = []
    probabilities: list[float] = []
    """Of each of `teacher_labels`, row after row."""

    @classmethod
    def read(cls, path: Path) -> "Record":
        """Read a manifest, given its own path or that of its export."""
        if (beside := path.with_name(path.name + SUFFIX)).is_file():
            path = beside
        if not path.is_file():
            raise InputError(f"{path} does not exist. Name the {SUFFIX} file that was written beside an export.")
        try:
            content = json.loads(path.read_bytes())
            newer = content["format"] == "sentsift-selection" and content["version"] > VERSION
            record = None if newer else cls.model_validate(content)
            if record and not record._is_consistent():
                raise ValueError
        except (ValueError, KeyError, TypeError, RecursionError, SentsiftError):
            raise InputError(
                f"{path} is not a selection's manifest, or is damaged, and has none beside it. Name the {SUFFIX} file "
                "that was written with the export, or download it from the service."
            ) from None
        if record is None:
            raise InputError(f"{path} has a format that is newer than this sentsift reads. Upgrade sentsift.")
        return record

    def write(self, export: Path) -> Path:
        path = export.with_name(export.name + SUFFIX)
        write_whole(path, self.model_dump_json().encode())
        return path

    def _is_consistent(self) -> bool:
        return (
            len(self.ids) == len(self.scores) == len(self.groups) == len(self.checksums)
            and len(self.probabilities) == len(self.ids) * len(self.teacher_labels)
            and all(0 <= row < 1 << 53 for row in self.ids)
            and all(-1 <= group < len(self.labels) for group in self.groups)
            and all(0 <= place < len(self.request.examples) for place in self.added_examples)
        )
