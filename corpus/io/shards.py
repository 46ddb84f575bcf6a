"""Writing rows into one file, or into numbered ones as `datasets` names them: rows-00000-of-00003.jsonl."""

import re
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import ExitStack
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

from sentsift.corpus.io.streams import COMPRESSED_SUFFIXES
from sentsift.errors import InputError
from sentsift.files import replacing

Batch = TypeVar("Batch", bound=Sized)

MAX_SHARDS = 900
"""They are all kept open until the last is whole, and a process may usually have 1,024 files open."""


class Sharding(NamedTuple):
    shard_rows: int
    rows: int
    """How many there are in all."""

    @classmethod
    def of(cls, shard_rows: int | None, rows: int) -> "Sharding | None":
        if shard_rows is None:
            return None
        if isinstance(shard_rows, bool) or not isinstance(shard_rows, int) or shard_rows < 1:
            raise InputError(f"--shard-rows is {shard_rows!r}. Give a whole number of at least 1.")
        sharding = cls(shard_rows, rows)
        if sharding.shards > MAX_SHARDS:
            raise InputError(
                f"That makes {sharding.shards:,} shards, and the limit is {MAX_SHARDS}. Raise --shard-rows."
            )
        return sharding

    @property
    def shards(self) -> int:
        return max(1, -(-self.rows // self.shard_rows))

    def paths(self, path: Path) -> list[Path]:
        stem, suffix = _stem_and_suffix(path)
        return [path.with_name(f"{stem}-{number:05}-of-{self.shards:05}{suffix}") for number in range(self.shards)]


def write_in_shards(
    path: Path, batches: Iterable[Batch], sharding: Sharding | None, write: Callable[[BinaryIO, Iterable[Batch]], None]
) -> None:
    """Have `write` fill each file. None appears until all are whole. Earlier shards of that name are then deleted."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if sharding is None:
        with replacing(path) as file:
            write(file, batches)
        return
    paths = sharding.paths(path)
    with ExitStack() as files:
        if sharding.rows == 0:
            write(files.enter_context(replacing(paths[0])), batches)
        for number, pieces in groupby(_numbered_pieces(batches, sharding.shard_rows), itemgetter(0)):
            write(files.enter_context(replacing(paths[number])), map(itemgetter(1), pieces))
    for earlier in set(shards_named_like(path)) - set(paths):
        earlier.unlink()


def shards_named_like(path: Path) -> list[Path]:
    """The files that writing to `path` in shards would replace."""
    stem, suffix = _stem_and_suffix(path)
    name = re.compile(rf"{re.escape(stem)}-\d{{5}}-of-\d{{5}}{re.escape(suffix)}")
    return [file for file in path.parent.glob("*-of-*") if name.fullmatch(file.name)]


def _numbered_pieces(batches: Iterable[Any], shard_rows: int) -> Iterator[tuple[int, Any]]:
    written = 0
    for batch in batches:
        while len(batch) > 0:
            number, rows_in_shard = divmod(written, shard_rows)
            piece = batch[: shard_rows - rows_in_shard]
            yield number, piece
            written += len(piece)
            batch = batch[len(piece) :]


def _stem_and_suffix(path: Path) -> tuple[str, str]:
    suffix = "".join(path.suffixes[-2:]) if path.suffix.lower() in COMPRESSED_SUFFIXES else path.suffix
    return path.name.removesuffix(suffix), suffix
