"""The files that a manifest lists: writing one under a name made of its checksum, and checking it later."""

from dataclasses import dataclass
from pathlib import Path

import xxhash
from pydantic import BaseModel, ConfigDict

from sentsift.errors import BankError
from sentsift.files import checksum, write_whole
from sentsift.indexer.layout import SHARDS
from sentsift.indexer.receipts import Receipt

NAME_DIGITS = 12
"""How many digits of a checksum go into the name of a file or a folder."""
SHARD_ADVICE = (
    "If the bank was purged or reindexed since it was opened, open it again. "
    "Otherwise run the index command that built it again, which mends the shard."
)


class Entry(BaseModel):
    """A part of the manifest. Its fields' names and their order are stored, so they must not change."""

    model_config = ConfigDict(frozen=True)


class FileEntry(Entry):
    name: str
    """The path within the bank's folder."""
    bytes: int
    checksum: str


@dataclass(frozen=True)
class Fault:
    """Damage that was found in a bank."""

    problem: str
    """Which file is damaged and how, with no full stop."""
    remedy: str
    """A sentence that says how to put it right."""


def write_shard_file(bank: Path, owner: int | str, suffix: str, content: memoryview) -> FileEntry:
    """Write a file into the bank's folder of shards.

    The name is made of the `owner` and the content's checksum, so writing a file never disturbs another that is in
    use. The owner is a shard's first id, or a word for a file that all shards share.
    """
    digest = xxhash.xxh3_128_hexdigest(content)
    prefix = f"{owner:012d}" if isinstance(owner, int) else owner
    name = f"{SHARDS}/{prefix}-{digest[:NAME_DIGITS]}.{suffix}"
    (bank / SHARDS).mkdir(exist_ok=True)
    write_whole(bank / name, content)
    return FileEntry(name=name, bytes=content.nbytes, checksum=digest)


def file_problem(bank: Path, file: FileEntry, *, size_only: bool = False) -> str | None:
    """Say what is wrong with a file, or return None if it is sound. With `size_only`, the file is not read."""
    path = bank / file.name
    try:
        size = path.stat().st_size
        if size != file.bytes:
            return f"{path} has {size:,} bytes, not {file.bytes:,}"
        if not size_only and checksum(path) != file.checksum:
            return f"{path} does not match its checksum"
    except FileNotFoundError:
        return f"{path} is missing"
    return None


def checked_path(bank: Path, file: FileEntry, *, size_only: bool = False, advice: str = SHARD_ADVICE) -> Path:
    """The file's path if the file is sound. Otherwise this raises a `BankError` that ends in the `advice`."""
    problem = file_problem(bank, file, size_only=size_only)
    if problem:
        raise BankError(f"{problem}. {advice}")
    return bank / file.name


def path_to_search(bank: Path, file: FileEntry) -> Path:
    """Like `checked_path`, but a large file that has passed before, and has not changed since, is not read again.

    Whatever writes a new file from this one must use `checked_path`, or it could give decayed bytes a good checksum.
    """
    receipt = Receipt(bank / file.name, file.checksum, "passed")
    if receipt.read() is None:
        checked_path(bank, file)
        receipt.keep()
    return bank / file.name
