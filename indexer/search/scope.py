"""The rows that a search may return. They are ruled in or out before it, so a narrow scope costs no depth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePath

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import Ints, Mask, firsts, slices
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.corpus.io.streams import COMPRESSED_SUFFIXES
from sentsift.corpus.where import Condition, satisfying
from sentsift.errors import InputError, listed
from sentsift.indexer.storage.idset import IdSet
from sentsift.indexer.storage.shard import ENCODE_ROWS, Shard
from sentsift.indexer.storage.store import Store


@dataclass(frozen=True)
class Part:
    """A shard's rows in a scope."""

    shard: Shard
    rows: int
    bitmap: NDArray[np.uint8] | None
    """A bit for each row of the shard, lowest first. None stands for all."""

    def mask(self) -> Mask:
        if self.bitmap is None:
            return np.ones(self.rows, bool)
        return np.unpackbits(self.bitmap, count=self.shard.rows, bitorder="little").view(bool)

    def ids(self) -> Ints:
        return (np.arange(self.rows) if self.bitmap is None else np.flatnonzero(self.mask())) + self.shard.first_id


class Scope:
    def __init__(
        self, store: Store, sources: Sequence[str] = (), skipped: Sequence[str] = (), where: Sequence[str] = ()
    ) -> None:
        wanted = source_ids(store, sources) if sources else IdSet.from_ranges([(0, store.manifest.next_id)])
        unwanted = source_ids(store, skipped)
        conditions = _conditions(store, where)
        self.parts: list[Part] = []
        self.ruled_out = dict.fromkeys(["source"] * bool(sources or skipped) + ["where"] * bool(where), 0)
        """How many rows each restriction took away."""
        bounds = np.array([*(shard.first_id for shard in store.shards), store.manifest.next_id])
        for shard, removed in zip(store.shards, np.diff(store.removed.below(bounds)), strict=True):
            if not (removed or self.ruled_out):
                self.parts.append(Part(shard, shard.rows, None))
                continue
            mask = store.live(shard)
            if sources or skipped:
                span = shard.first_id, shard.rows
                self._narrow(mask, wanted.mask(*span) & ~unwanted.mask(*span), "source")
            if conditions and mask.any():
                self._narrow(mask, _satisfying(shard, conditions), "where")
                shard.rest()
            if rows := int(np.count_nonzero(mask)):
                bitmap = None if rows == shard.rows else np.packbits(mask, bitorder="little")
                self.parts.append(Part(shard, rows, bitmap))

    @cached_property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    def batches(self) -> Iterator[Ints]:
        """Every id in order, a few thousand at a time."""
        return (ids[rows] for ids in map(Part.ids, self.parts) for rows in slices(len(ids), ENCODE_ROWS))

    def sample(self, count: int, seed: int) -> Ints:
        """Distinct ids in random order. A longer sample starts with the shorter one of the same seed."""
        positions = sample_positions(self.rows, count, seed)
        ids, start = np.empty(len(positions), np.int64), 0
        order = np.argsort(positions)
        stops = np.searchsorted(positions[order], np.cumsum([part.rows for part in self.parts]))
        for part, here in zip(self.parts, np.split(order, stops), strict=False):
            if len(here):
                rows = positions[here] - start
                ids[here] = rows + part.shard.first_id if part.bitmap is None else part.ids()[rows]
            start += part.rows
        return ids

    def _narrow(self, mask: Mask, allowed: Mask, restriction: str) -> None:
        self.ruled_out[restriction] += int(np.count_nonzero(mask & ~allowed))
        mask &= allowed


def sample_positions(population: int, count: int, seed: int) -> Ints:
    """The start of a seeded shuffle of `range(population)`, in time and memory that follow `count`."""
    random = np.random.default_rng(seed)
    drawn = np.empty(0, np.int64)
    while len(drawn) < min(count, population // 4):
        drawn = np.concatenate([drawn, random.integers(population, size=len(drawn) + 1024)])
        drawn = drawn[firsts(drawn)]
    if len(drawn) < count:
        rest = np.ones(population, bool)
        rest[drawn] = False
        drawn = np.concatenate([drawn, random.permutation(np.flatnonzero(rest))])
    return drawn[:count]


def source_ids(store: Store, patterns: Sequence[str]) -> IdSet:
    """The rows of the sources that match any pattern. A pattern that matches none is a mistake."""
    ranges = []
    for pattern in patterns:
        found = [source for source in store.sources if matches(source.name, pattern, source.path)]
        if not found:
            names = listed(source.name for source in store.sources)
            raise InputError(f'No source of the bank matches "{pattern}". Its sources are: {names}.')
        ranges += [(source.first_id, source.first_id + source.rows) for source in found]
    return IdSet.from_ranges(ranges)


def matches(source: str, pattern: str, full_path: str = "") -> bool:
    """By name, path, file name with or without suffixes, or folder; literally or with wildcards."""
    path = PurePath(source)
    stems = [path.stem, PurePath(path.stem).stem if path.suffix in COMPRESSED_SUFFIXES else path.stem]
    names = [source, full_path or source, path.name, *stems, *map(str, path.parents[:-1])]
    pattern = pattern.removeprefix("./").removesuffix("/")
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def _conditions(store: Store, where: Sequence[str]) -> list[Condition]:
    conditions = list(map(Condition.parse, where))
    for condition in conditions:
        if condition.field not in store.manifest.fields:
            raise InputError(
                f'The bank has no field "{condition.field}" (kept: {listed(store.manifest.fields) or "none"}). '
                f"Build it with --keep-field {condition.field}."
            )
    return conditions


def _satisfying(shard: Shard, conditions: list[Condition]) -> Mask:
    def column(field: str) -> pa.Array:
        name, columns = FIELD_PREFIX + field, shard.text.columns
        return columns[name] if name in columns.schema.names else pa.nulls(shard.rows, pa.string())

    return satisfying(conditions, column)
