"""The rows that a search may return. They are ruled in or out before the scan, so a narrow scope costs no depth."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import NO_IDS, Ints, Mask, bounded_slices, first_positions
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.corpus.io.streams import COMPRESSED_SUFFIXES
from sentsift.corpus.where import Condition, satisfying
from sentsift.errors import InputError, listed
from sentsift.indexer.index.open_index import Bitmap
from sentsift.indexer.storage.idset import IdSet
from sentsift.indexer.storage.shard import BATCH_BYTES, ENCODE_ROWS, Shard
from sentsift.indexer.storage.store import Store
from sentsift.parallel import checkpoint, in_parallel

FIRST_DRAW = 1024


class Lengths(NamedTuple):
    """The fewest and the most words that a row may have."""

    fewest: int | None = None
    most: int | None = None

    def allow(self, word_counts: NDArray[Any]) -> Mask:
        allowed: Mask = word_counts >= (self.fewest or 0)
        if self.most is not None:
            allowed &= word_counts <= self.most
        return allowed


@dataclass(frozen=True)
class ScopedShard:
    """A shard, and which of its rows are in a scope."""

    shard: Shard
    rows: int
    """How many of the shard's rows are in the scope."""
    bitmap: Bitmap | None
    """Which rows are in the scope, or None if all are."""

    @classmethod
    def of(cls, shard: Shard, mask: Mask) -> "ScopedShard":
        rows = int(np.count_nonzero(mask))
        return cls(shard, rows, bitmap=None if rows == shard.rows else np.packbits(mask, bitorder="little"))

    def mask(self) -> Mask:
        """For each row of the shard, whether it is in the scope."""
        if self.bitmap is None:
            return np.ones(self.shard.rows, bool)
        return np.unpackbits(self.bitmap, count=self.shard.rows, bitorder="little").view(bool)

    def ids(self) -> Ints:
        """The ids that are in the scope, ascending."""
        positions = np.arange(self.rows) if self.bitmap is None else np.flatnonzero(self.mask())
        return positions + self.shard.first_id

    def batches(self) -> Iterator[Ints]:
        """The same ids, as many at a time as are read at once."""
        ids = self.ids()
        positions = ids - self.shard.first_id
        for batch in bounded_slices(
            len(ids), ENCODE_ROWS, lambda rows: self.shard.text.sizes(positions[rows]), BATCH_BYTES
        ):
            yield ids[batch]
        self.shard.release_pages()

    def ids_at(self, positions: Ints) -> Ints:
        """The same as `ids()[positions]`, but a whole shard's ids are not listed first."""
        if self.bitmap is None:
            return positions + self.shard.first_id
        return self.ids()[positions]


class Scope:
    """The rows of a bank that have not been removed, and that pass a request's restrictions.

    Args:
        store: The bank.
        sources: Patterns of the only sources to take. With none, all are taken.
        skipped: Patterns of sources to leave out.
        where: Conditions on kept fields, such as "lang=en".
    """

    def __init__(
        self, store: Store, sources: Sequence[str] = (), skipped: Sequence[str] = (), where: Sequence[str] = ()
    ) -> None:
        self._allowed_by_source = _allowed_by_source(store, sources, skipped)
        self._conditions = _parse_conditions(store, where)
        self.ruled_out: dict[str, int] = {}
        """For each restriction that is in use, "source", "where" or "length", how many rows it took away."""
        if self._allowed_by_source is not None:
            self.ruled_out["source"] = 0
        if self._conditions:
            self.ruled_out["where"] = 0

        self.parts: list[ScopedShard] = []
        """The shards that have any row in the scope, in order."""
        is_restricted = bool(self.ruled_out)
        shard_bounds = np.array([*(shard.first_id for shard in store.shards), store.manifest.next_id])
        for shard, removed_rows in zip(store.shards, store.removed.counts_between(shard_bounds), strict=True):
            if is_restricted or removed_rows:
                checkpoint()
                part = self._restricted(shard, store.live_mask(shard))
            else:
                part = ScopedShard(shard, shard.rows, None)
            if part.rows:
                self.parts.append(part)

    @cached_property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    @property
    def rivals(self) -> int:
        """Among how many rows a query's best are the best."""
        return self.rows

    def rule_out_lengths(self, lengths: Lengths) -> None:
        """Keep only the rows of these lengths, if that takes away most. A shard that stores no lengths keeps all.

        A milder filter is cheap on the candidates, and would cost an inverted index its tuned choice of lists.
        """
        parts = [part for part in in_parallel(partial(_with_lengths, lengths), self.parts) if part.rows]
        rows = sum(part.rows for part in parts)
        if 2 * rows < self.rows:
            self.ruled_out["length"] = self.rows - rows
            self.parts = parts
            self.rows = rows

    def without_sources(self, store: Store, sources: Ints) -> "Scope":
        """A narrower scope, which lacks the sources at these places among the bank's."""
        if len(sources) == 0:
            return self
        entries = [store.sources[source] for source in sources]
        return self.without(IdSet.from_ranges((entry.first_id, entry.first_id + entry.rows) for entry in entries))

    def without(self, barred: IdSet) -> "Scope":
        """A narrower scope, which lacks these rows."""
        masks = (part.mask() & ~barred.mask(part.shard.first_id, part.shard.rows) for part in self.parts)
        parts = map(ScopedShard.of, (part.shard for part in self.parts), masks)
        narrower = copy(self)
        narrower.parts = [part for part in parts if part.rows]
        narrower.rows = sum(part.rows for part in narrower.parts)
        return narrower

    def ids(self) -> Ints:
        """All its ids, ascending."""
        return np.concatenate([NO_IDS, *(part.ids() for part in self.parts)])

    def parts_with(self, ids: Ints) -> list[ScopedShard]:
        """The parts of a scope that has only these of its ids, which are distinct and ascending."""
        starts = np.searchsorted(ids, [part.shard.first_id for part in self.parts])
        parts = []
        for part, own_ids in zip(self.parts, np.split(ids, starts[1:]), strict=True):
            if len(own_ids):
                mask = np.zeros(part.shard.rows, bool)
                mask[own_ids - part.shard.first_id] = True
                parts.append(ScopedShard.of(part.shard, mask))
        return parts

    def batches(self) -> Iterator[Ints]:
        """Yield every id in order, a few thousand at a time, or fewer if their texts are long."""
        for part in self.parts:
            yield from part.batches()

    def sample(self, count: int, seed: int) -> Ints:
        """Up to `count` distinct ids in random order. A longer sample starts with the shorter one of the same seed."""
        positions = sample_positions(self.rows, count, seed)
        order = np.argsort(positions)
        sorted_positions = positions[order]
        ids = np.empty(len(positions), np.int64)
        rows_before = 0
        for part in self.parts:
            start, stop = np.searchsorted(sorted_positions, [rows_before, rows_before + part.rows])
            if start < stop:
                ids[order[start:stop]] = part.ids_at(sorted_positions[start:stop] - rows_before)
            rows_before += part.rows
        return ids

    def _restricted(self, shard: Shard, mask: Mask) -> ScopedShard:
        """Apply the restrictions to the rows of a shard that are in the mask, and count what each takes away."""
        if self._allowed_by_source is not None:
            mask = self._narrowed(mask, self._allowed_by_source.mask(shard.first_id, shard.rows), "source")
        if self._conditions and mask.any():
            mask = self._narrowed(mask, _satisfying(shard, self._conditions), "where")
            shard.release_pages()
        return ScopedShard.of(shard, mask)

    def _narrowed(self, mask: Mask, allowed: Mask, restriction: str) -> Mask:
        self.ruled_out[restriction] += int(np.count_nonzero(mask & ~allowed))
        return mask & allowed


def sample_positions(population: int, count: int, seed: int) -> Ints:
    """The first `count` of a seeded shuffle of `range(population)`, in time and memory that grow only with `count`."""
    random = np.random.default_rng(seed)
    drawn = np.empty(0, np.int64)
    # While most positions are still free, it is cheapest to draw at random and drop the repeats.
    while len(drawn) < min(count, population // 4):
        drawn = np.concatenate([drawn, random.integers(population, size=len(drawn) + FIRST_DRAW)])
        drawn = drawn[first_positions(drawn)]
    if len(drawn) < count:
        is_free = np.ones(population, bool)
        is_free[drawn] = False
        drawn = np.concatenate([drawn, random.permutation(np.flatnonzero(is_free))])
    return drawn[:count]


def source_ids(store: Store, patterns: Sequence[str]) -> IdSet:
    """The ids of the sources that match any pattern. A pattern that matches no source raises `InputError`."""
    ranges = []
    for pattern in patterns:
        checkpoint()
        matching = [source for source in store.sources if matches(source.name, pattern, source.path)]
        if not matching:
            names = listed(source.name for source in store.sources)
            raise InputError(f'No source of the bank matches "{pattern}". Its sources are: {names}.')
        ranges += [(source.first_id, source.first_id + source.rows) for source in matching]
    return IdSet.from_ranges(ranges)


def matches(source: str, pattern: str, full_path: str = "") -> bool:
    """Whether a pattern names a source, literally or with wildcards.

    It may give the source's name, its full path, its file's name with or without suffixes, or a folder that it is in.
    """
    path = PurePath(source)
    spellings = [source, path.name, path.stem]
    if full_path:
        spellings.append(full_path)
    if path.suffix in COMPRESSED_SUFFIXES:
        spellings.append(PurePath(path.stem).stem)
    spellings += [str(folder) for folder in path.parents[:-1]]  # the last parent is only "." or "/"
    pattern = pattern.removeprefix("./").removesuffix("/")
    return any(spelling == pattern or fnmatchcase(spelling, pattern) for spelling in spellings)


def _allowed_by_source(store: Store, sources: Sequence[str], skipped: Sequence[str]) -> IdSet | None:
    if not sources and not skipped:
        return None
    wanted = source_ids(store, sources) if sources else IdSet.from_ranges([(0, store.manifest.next_id)])
    return wanted.without(source_ids(store, skipped))


def _with_lengths(lengths: Lengths, part: ScopedShard) -> ScopedShard:
    word_counts = part.shard.text.word_counts()
    if word_counts is None:
        return part
    narrowed_part = ScopedShard.of(part.shard, part.mask() & lengths.allow(word_counts))
    part.shard.release_pages()
    return narrowed_part


def _parse_conditions(store: Store, where: Sequence[str]) -> list[Condition]:
    conditions = [Condition.parse(text) for text in where]
    for condition in conditions:
        if condition.field not in store.manifest.fields:
            raise InputError(
                f'The bank has no field "{condition.field}" (kept: {listed(store.manifest.fields) or "none"}). '
                f"Build it with --keep-field {condition.field}."
            )
    return conditions


def _satisfying(shard: Shard, conditions: list[Condition]) -> Mask:
    def field_values(field: str) -> pa.Array:
        name = FIELD_PREFIX + field
        if name not in shard.text.columns.schema.names:  # the build that made this shard did not keep it
            return pa.nulls(shard.rows, pa.string())
        return shard.text.columns[name]

    return satisfying(conditions, field_values)
