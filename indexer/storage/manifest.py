"""The manifest, which says what a bank holds. docs/format.md describes it field by field."""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xxhash
from pydantic import BaseModel, ConfigDict, Field

from sentsift.corpus.io.sources import BANK_MARKER
from sentsift.encoders.protocol import Kind
from sentsift.errors import BankError
from sentsift.files import write_whole
from sentsift.indexer.storage.summaries import Tuning

FORMAT = "sentsift-bank"
VERSION = 3
"""2 added other encoders than token tables, and 3 other indexes. A bank is written in the oldest that can hold it."""
MANIFEST = "manifest.json"
ENCODER = "encoder"
SHARDS = "shards"


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True)


class File(Entry):
    name: str
    bytes: int
    checksum: str


class TextShard(Entry):
    """A shard as staging leaves it."""

    first_id: int
    rows: int
    digest: str
    """Of the rows as they were staged. Mending checks that the inputs still give the same."""
    text: File


class ShardEntry(TextShard):
    index: File
    vector_sum: list[float]
    vectors: File | None = None

    @property
    def files(self) -> list[File]:
        return [self.text, self.index, *filter(None, [self.vectors])]


class EncoderEntry(Entry):
    kind: Kind = "token-table"
    name: str
    dimensions: int
    fingerprint: str
    centre: list[float] | None = None
    spread: float | None = None
    """A row's code is of its vector less the centre, over the spread."""
    folder: str | None = Field(None, pattern=r"^encoder-[0-9a-f]+$")
    """Where `reindex` put it, beside the one that was then in use."""

    def path(self, bank: Path) -> Path:
        return bank / (self.folder or ENCODER)

    @property
    def keeps_vectors(self) -> bool:
        """With any other encoder it is cheaper to encode a row again than to store its vector."""
        return self.kind == "transformer"


class Rule(Entry, Tuning):
    weights: list[float]
    """A query reads a list if these, times the list's signs, sum to 0 or more."""


class ListsEntry(Entry):
    count: int
    centroids: File
    rules: list[Rule] = []


class SourceEntry(Entry):
    name: str
    path: str
    stamp: str
    first_id: int
    rows: int


class BuildEntry(Entry):
    """One `index` command: enough to know it again, and to repeat it when a shard needs mending."""

    options: dict[str, Any]
    sources: list[SourceEntry]
    removals_before: int
    multilingual: bool | None = None


class Removal(Entry):
    ranges: list[tuple[int, int]]
    """Ids from the first of each pair up to, but not including, the second."""
    vector_sum: list[float]
    """Empty once the rows are purged, since their shards' sums then leave them out."""
    purged: bool


class Manifest(Entry):
    generation: int
    encoder: EncoderEntry
    builds: list[BuildEntry]
    shards: list[ShardEntry]
    removals: list[Removal]
    halved: bool | None = None
    """Whether a code has one bit for each dimension, in place of two."""
    lists: ListsEntry | None = None
    """Those of an inverted index."""

    @classmethod
    def blank(cls, encoder: EncoderEntry, halved: bool | None, lists: ListsEntry | None = None) -> "Manifest":
        """With no rows. It says all that is needed to encode a shard."""
        return cls(generation=0, encoder=encoder, builds=[], shards=[], removals=[], halved=halved or None, lists=lists)

    @property
    def version(self) -> int:
        if self.halved or self.lists or self.encoder.folder:
            return 3
        return 1 if self.encoder.kind == "token-table" else 2

    @property
    def files(self) -> list[File]:
        return [file for shard in self.shards for file in shard.files] + ([self.lists.centroids] if self.lists else [])

    @property
    def index(self) -> Literal["flat", "ivf"]:
        return "ivf" if self.lists else "flat"

    @property
    def multilingual(self) -> bool:
        return any(build.multilingual for build in self.builds)

    @property
    def next_id(self) -> int:
        return self.shards[-1].first_id + self.shards[-1].rows if self.shards else 0

    @property
    def sources(self) -> list[SourceEntry]:
        return [source for build in self.builds for source in build.sources]

    @property
    def split(self) -> bool:
        return any(build.options.get("split") for build in self.builds)

    @property
    def redacted(self) -> bool:
        return any(build.options.get("redact") for build in self.builds)

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(name for build in self.builds for name in build.options.get("keep_field", ())))

    @property
    def vector_sum(self) -> np.ndarray:
        """The sum of the vectors of all rows that have not been removed."""
        sums = [np.array(shard.vector_sum) for shard in self.shards]
        gone = [np.array(removal.vector_sum) for removal in self.removals if not removal.purged]
        return np.asarray(sum(sums) - sum(gone))

    def changed(self, **fields: Any) -> "Manifest":
        return self.model_copy(update={**fields, "generation": self.generation + 1})

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            if (folder / BANK_MARKER).exists():
                raise BankError(f"The build of {folder} has not finished. Run its index command again.")
            if folder.parts[:1] in [("http:",), ("https:",)]:
                raise BankError(
                    "This needs a bank's folder, and not a URL. In Python, a service is sentsift.Client(url)."
                )
            what = "a file, not a bank" if folder.is_file() else "not a bank"
            raise BankError(f"{folder} is {what}. Name a folder that was made by: sentsift index INPUT --out BANK")
        try:
            content = json.loads(path.read_bytes())
            if content.pop("format", None) != FORMAT:
                raise ValueError("it is not the manifest of a bank")
            if (version := content.pop("version")) > VERSION:
                raise BankError(
                    f"{folder} has format version {version}, which is newer than this sentsift reads "
                    f"({VERSION}). Upgrade sentsift."
                )
            if content.pop("checksum") != _checksum(content):
                raise ValueError("its checksum does not match")
            return cls.model_validate(content)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = str(error).partition("\n")[0]
            raise BankError(f"{path} is damaged ({cause}). Restore it, or build into a new folder.") from None

    def write(self, folder: Path) -> None:
        content = self.model_dump(mode="json", exclude_none=True)
        header = {"format": FORMAT, "version": self.version, "checksum": _checksum(content)}
        write_whole(folder / MANIFEST, json.dumps(header | content).encode())


def _checksum(content: dict[str, Any]) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(content, sort_keys=True).encode())
