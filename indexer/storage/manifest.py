"""The manifest, which says what a bank holds. docs/format.md describes it field by field."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from pydantic import Field

from sentsift.arrays import Floats
from sentsift.corpus.io.sources import BANK_MARKER
from sentsift.encoders.kinds import KINDS, Kind
from sentsift.errors import BankError
from sentsift.files import write_whole
from sentsift.indexer.bank_files import Entry, FileEntry
from sentsift.indexer.index.entries import IndexSpec, ListsEntry
from sentsift.indexer.layout import ENCODER
from sentsift.indexer.layout import MANIFEST as MANIFEST
from sentsift.indexer.storage.idset import IdSet

FORMAT = "sentsift-bank"
NEWEST_FORMAT_VERSION = 4
"""Version 2 added encoders other than token tables. 3 added halved codes, lists, and an encoder's own folder.

4 added records, and a fast encoder's kept vectors. An earlier release must not open such a bank, since its purge
would leave the records on disk, and its append would write no vectors.
"""
MULTILINGUAL = "multilingual"
"""An encoder that knows other languages than English has this word in its name. It is added if need be."""


class TextShard(Entry):
    """A shard whose text has been written, but not yet encoded."""

    first_id: int
    rows: int
    digest: str
    """A hash of the rows as they were first staged. A repair checks with it that the inputs still give the same."""
    text: FileEntry
    hashes: FileEntry | None = None
    """Only an append reads it. Release 0.1 wrote none, so an append makes it for a shard that lacks it."""


class ShardEntry(TextShard):
    """A finished shard."""

    index: FileEntry
    vector_sum: list[float]
    vectors: FileEntry | None = None
    """Only if the manifest `keeps_vectors`."""

    @property
    def files(self) -> list[FileEntry]:
        """The files that a search needs."""
        if self.vectors is None:
            return [self.text, self.index]
        return [self.text, self.index, self.vectors]


class EncoderEntry(Entry):
    """The encoder that the bank carries in its folder."""

    kind: Kind = "token-table"
    name: str
    dimensions: int
    fingerprint: str
    centre: list[float] | None = None
    spread: float | None = None
    folder: str | None = Field(None, pattern=r"^encoder-[0-9a-f]+$")
    """Where `reindex` put it, beside the encoder that was then in use. None stands for the usual folder."""

    def path(self, bank: Path) -> Path:
        return bank / (self.folder or ENCODER)

    @property
    def is_slow(self) -> bool:
        """Whether it runs a neural model, so that a search cannot afford to encode its candidates again."""
        return KINDS[self.kind].is_slow

    def centred(self, vectors: Floats) -> Floats:
        """The form of (rows, dimensions) that codes are made of. The codebook suits vectors all around the origin."""
        if not self.centre:
            return vectors
        return (vectors - np.array(self.centre, np.float32)) / np.float32(self.spread)


class SourceEntry(Entry):
    """One input, which owns a run of consecutive ids."""

    name: str
    path: str
    stamp: str
    """Changes when the input does."""
    first_id: int
    rows: int


class BuildEntry(Entry):
    """One `index` command: enough to recognise it, and to repeat it when a shard needs repair."""

    options: dict[str, Any]
    """What `BuildOptions.recipe` gave."""
    sources: list[SourceEntry]
    removals_before: int
    """How many of the manifest's removals had been made when this command ran."""
    multilingual: bool | None = None


class Removal(Entry):
    """The rows that one `remove` command took out."""

    ranges: list[tuple[int, int]]
    """Ids from the first of each pair up to, but not including, the second."""
    vector_sum: list[float]
    """Empty once the rows are purged, since their shards' sums then leave them out."""
    purged: bool


def removed_ids(removals: Sequence[Removal]) -> IdSet:
    """The ids that any of these removals took out."""
    return IdSet.from_ranges(id_range for removal in removals for id_range in removal.ranges)


class Manifest(Entry):
    """One generation of a bank. A flag that is off is None, so that it is left out of the file."""

    generation: int
    encoder: EncoderEntry
    builds: list[BuildEntry]
    shards: list[ShardEntry]
    removals: list[Removal]
    halved: bool | None = None
    lists: ListsEntry | None = None
    kept_vectors: bool | None = Field(None, exclude_if=lambda kept: kept is None)
    """Whether the shards store their vectors even if the encoder is fast.

    If not, it is in no dump, since release 0.1's unfinished runs are known by a hash of the manifest without it.
    """

    @classmethod
    def blank(cls, encoder: EncoderEntry, index: IndexSpec, keep_vectors: bool | None) -> "Manifest":
        """A manifest with no rows. It says all that is needed to encode a shard."""
        kept_vectors = keep_vectors or None
        manifest = cls(generation=0, encoder=encoder, builds=[], shards=[], removals=[], kept_vectors=kept_vectors)
        return manifest.with_index(index)

    @property
    def keeps_vectors(self) -> bool:
        """Whether the shards store their vectors. If not, a row is encoded again whenever its vector is needed."""
        return self.encoder.is_slow or bool(self.kept_vectors)

    @property
    def index_spec(self) -> IndexSpec:
        """The bank's index.

        The file does not name the index's kind, so this is the one place that tells it from the fields. A new kind
        needs a field above, which is read here, written by `with_index`, and counted in `version`.
        """
        name = "ivf" if self.lists else "flat"
        return IndexSpec(name, self.encoder.dimensions, bool(self.halved), self.lists)

    def with_index(self, index: IndexSpec) -> "Manifest":
        return self.model_copy(update={"halved": index.halved or None, "lists": index.lists})

    def with_hash_files(self, files: Mapping[int, FileEntry]) -> "Manifest":
        """A copy in which the shards that have these first ids have these hash files."""
        shards = [shard.model_copy(update={"hashes": files.get(shard.first_id, shard.hashes)}) for shard in self.shards]
        return self.model_copy(update={"shards": shards})

    @property
    def version(self) -> int:
        """The oldest version of the format that can hold this bank, so that as many releases as possible open it."""
        if self.records or self.kept_vectors:
            return 4
        if self.halved or self.lists or self.encoder.folder:
            return 3
        return KINDS[self.encoder.kind].first_bank_version

    @property
    def shard_files(self) -> list[FileEntry]:
        return [file for shard in self.shards for file in shard.files]

    @property
    def files(self) -> list[FileEntry]:
        """Every file of the bank but the encoder's and the manifest itself."""
        hash_files = [shard.hashes for shard in self.shards if shard.hashes]
        return self.shard_files + hash_files + self.index_spec.shared_files

    @property
    def next_id(self) -> int:
        """The id that the next appended row gets. It is also how many rows there are, removed ones included."""
        if not self.shards:
            return 0
        return self.shards[-1].first_id + self.shards[-1].rows

    @property
    def sources(self) -> list[SourceEntry]:
        return [source for build in self.builds for source in build.sources]

    @property
    def multilingual(self) -> bool:
        """Whether default models should be multilingual, as the encoder or much of the text is."""
        return MULTILINGUAL in self.encoder.name.lower() or any(build.multilingual for build in self.builds)

    @property
    def split(self) -> bool:
        return any(build.options.get("split") for build in self.builds)

    @property
    def redacted(self) -> bool:
        return any(build.options.get("redact") for build in self.builds)

    @property
    def records(self) -> bool:
        return any(build.options.get("records") for build in self.builds)

    @property
    def fields(self) -> list[str]:
        """The fields that any build kept, each once, in the order in which they came."""
        names = [name for build in self.builds for name in build.options.get("keep_field", ())]
        return list(dict.fromkeys(names))

    @property
    def vector_sum(self) -> Floats:
        """The sum of the vectors of all rows that have not been removed."""
        stored = sum(np.array(shard.vector_sum) for shard in self.shards)
        removed = sum(np.array(removal.vector_sum) for removal in self.removals if not removal.purged)
        return np.asarray(stored - removed)

    def next_generation(self, **changes: Any) -> "Manifest":
        """A copy with these fields changed, and the next generation's number."""
        return self.model_copy(update={**changes, "generation": self.generation + 1})

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Read a bank's manifest. One that is missing, damaged or too new raises `BankError`."""
        path = folder / MANIFEST
        if not path.is_file():
            raise BankError(_why_no_manifest(folder))
        try:
            content = json.loads(path.read_bytes())
            if content.pop("format", None) != FORMAT:
                raise ValueError("it is not the manifest of a bank")
            version = content.pop("version")
            if version > NEWEST_FORMAT_VERSION:
                raise BankError(
                    f"{folder} has format version {version}, which is newer than this sentsift reads "
                    f"({NEWEST_FORMAT_VERSION}). Upgrade sentsift."
                )
            stored_checksum = content.pop("checksum")
            if stored_checksum != _checksum(content):
                raise ValueError("its checksum does not match")
            return cls.model_validate(content)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = str(error).partition("\n")[0]
            raise BankError(f"{path} is damaged ({cause}). Restore it, or build into a new folder.") from None

    def write(self, folder: Path) -> None:
        content = self.model_dump(mode="json", exclude_none=True)
        header = {"format": FORMAT, "version": self.version, "checksum": _checksum(content)}
        write_whole(folder / MANIFEST, json.dumps(header | content).encode())


def _why_no_manifest(folder: Path) -> str:
    if (folder / BANK_MARKER).exists():
        return f"The build of {folder} has not finished. Run its index command again."
    if folder.parts and folder.parts[0] in ("http:", "https:"):
        return "This needs a bank's folder, and not a URL. In Python, a service is sentsift.Client(url)."
    what = "a file, not a bank" if folder.is_file() else "not a bank"
    return f"{folder} is {what}. Name a folder that was made by: sentsift index INPUT --out BANK"


def _checksum(content: dict[str, Any]) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(content, sort_keys=True).encode())
