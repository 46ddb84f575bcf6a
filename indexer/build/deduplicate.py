"""Staging, second pass: give each spooled row its id, or the id of the earlier row that it repeats.

Hashes are dealt into files by their remainder and compared one file at a time, so memory does not grow with
the bank. They have 64 bits: in a billion rows, the chance that any one is wrongly dropped is 1 in 37.

A row's *position* is its place in the whole sequence: the rows of an existing bank at their ids, and after them the
spooled rows, repeats included. A row's *number* is its id if it is kept. If it is a repeat, its number is `~id` of the
row that it repeats: that is `-id - 1`, which is negative even for the id 0.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import Hashes, Ints, KeySet, Mask, run_starts, slices
from sentsift.corpus.text.normalise import spacing_hashes
from sentsift.indexer.build.earlier_rows import possible_originals
from sentsift.indexer.build.read_inputs import Spool
from sentsift.indexer.search.scope import ScopedShard
from sentsift.indexer.storage.store import Store
from sentsift.parallel import in_parallel
from sentsift.progress import progress

PARTITION_ROWS = 1 << 21
"""About how many rows' hashes go into one file."""
NUMBERS_FILE = "numbers.i64"

_HASHED_ROW = np.dtype([("hash", np.uint64), ("position", np.int64)])
HashedRows = NDArray[Any]
"""An array of `_HASHED_ROW`."""


def number_rows(folder: Path, spools: list[Spool], existing: Store | None, workers: int | None) -> Ints:
    """The number of each spooled row, in an array that is mapped from a file in the scratch `folder`."""
    first_id = existing.manifest.next_id if existing else 0
    earlier_rows = possible_originals(existing, spools, workers) if existing else []
    spooled_rows = sum(spool.rows for spool in spools)
    total_rows = sum(part.rows for part in earlier_rows) + spooled_rows
    partitions = [folder / f"hashes-{number}" for number in range(total_rows // PARTITION_ROWS + 1)]
    numbers = _mapped_zeros(folder / NUMBERS_FILE, spooled_rows)

    def mark_repeats(partition: Path) -> int:
        """Set each repeat's number to `~position` of its original, for now. Return the partition's rows."""
        rows = partition.stat().st_size // _HASHED_ROW.itemsize
        for repeats, originals in _find_repeats(partition):
            is_spooled = repeats >= first_id
            numbers[repeats[is_spooled] - first_id] = ~originals[is_spooled]
        partition.unlink()
        return rows

    with progress("Finding repeats", 2 * total_rows) as advance:  # each row is dealt, and then compared
        for partition in partitions:
            partition.write_bytes(b"")
        stored_hashes = _stored_hashes(existing, earlier_rows, workers) if existing else ()
        for hashed_rows in _in_large_batches(chain(stored_hashes, _spooled_hashes(spools, first_id))):
            _deal(hashed_rows, partitions)
            advance(len(hashed_rows))
        for compared_rows in in_parallel(mark_repeats, partitions, workers):
            advance(compared_rows)
    _assign_ids(numbers, first_id)
    return numbers


def _mapped_zeros(path: Path, count: int) -> Ints:
    # The zeros are really written, since a disk that fills up under a mapping kills the process.
    with path.open("wb") as file:
        for batch in slices(count, PARTITION_ROWS):
            file.write(np.zeros(batch.stop - batch.start, np.int64).data)
    return np.memmap(path, np.int64, "r+")


def _stored_hashes(existing: Store, parts: list[ScopedShard], workers: int | None) -> Iterator[tuple[Hashes, Ints]]:
    """Batches of these rows' hashes and ids. A bank stores only half of each hash, so their text is read."""

    def hash_rows(ids: Ints) -> tuple[Hashes, Ints]:
        return spacing_hashes(pa.array(existing.texts(ids))), ids

    return in_parallel(hash_rows, (ids for part in parts for ids in part.batches()), workers)


def _spooled_hashes(spools: list[Spool], first_position: int) -> Iterator[tuple[Hashes, Ints]]:
    """Yield batches of the spooled rows' hashes and positions."""
    position = first_position
    for spool in spools:
        for hashes in spool.hashes():
            yield hashes, np.arange(position, position + len(hashes))
            position += len(hashes)


def _in_large_batches(batches: Iterable[tuple[Hashes, Ints]]) -> Iterator[HashedRows]:
    """Join small batches, since dealing a batch opens every partition's file."""
    held: list[HashedRows] = []
    held_rows = 0
    for hashes, positions in batches:
        held.append(_hashed_rows(hashes, positions))
        held_rows += len(hashes)
        if held_rows >= PARTITION_ROWS:
            yield np.concatenate(held)
            held = []
            held_rows = 0
    if held:
        yield np.concatenate(held)


def _hashed_rows(hashes: Hashes, positions: Ints) -> HashedRows:
    rows = np.empty(len(hashes), _HASHED_ROW)
    rows["hash"] = hashes
    rows["position"] = positions
    return rows


def _deal(rows: HashedRows, partitions: list[Path]) -> None:
    """Append each row to the file that its hash belongs in. Within a file, the positions keep their order."""
    partition_of_row = (rows["hash"] % len(partitions)).astype(np.uint16)  # NumPy sorts 16 bits by radix
    by_partition = rows.take(np.argsort(partition_of_row, kind="stable"))
    stops = np.cumsum(np.bincount(partition_of_row, minlength=len(partitions)))
    for partition, share in zip(partitions, np.split(by_partition, stops[:-1]), strict=True):
        with partition.open("ab") as file:
            file.write(share.data)


def _find_repeats(partition: Path) -> Iterator[tuple[Ints, Ints]]:
    """Yield the positions of a partition's repeats, and of the first row with the same hash as each.

    The file is read in chunks and only distinct hashes are kept, so a text that comes a billion times takes no room.
    """
    distinct = np.empty(0, _HASHED_ROW)
    for chunk in _read_chunks(partition):
        rows = np.concatenate([distinct, chunk])
        is_shared = _comes_twice(np.ascontiguousarray(rows["hash"]))
        shared = rows[is_shared]
        order = np.argsort(shared["hash"])
        hashes = shared["hash"][order]
        positions = shared["position"][order]
        starts = np.flatnonzero(run_starts(hashes))
        earliest = np.minimum.reduceat(positions, starts)
        run_lengths = np.diff(starts, append=len(shared))
        originals = np.repeat(earliest, run_lengths)
        is_repeat = positions != originals
        yield positions[is_repeat], originals[is_repeat]
        distinct = np.concatenate([rows.compress(~is_shared), _hashed_rows(hashes[starts], earliest)])


def _comes_twice(hashes: Hashes) -> Mask:
    """Whether each hash has an equal. Few do, and sorting values is several times as fast as `argsort`."""
    ascending = np.sort(hashes)
    return KeySet(ascending[~run_starts(ascending)], in_place=True).contains(hashes)


def _assign_ids(numbers: Ints, first_id: int) -> None:
    """In place, give the rows that are still 0 their ids in order, and turn each repeat's `~position` into `~id`."""
    next_id = first_id
    for batch in slices(len(numbers), PARTITION_ROWS):
        batch_numbers = numbers[batch]  # a view
        is_kept = batch_numbers == 0
        repeats = np.flatnonzero(~is_kept)
        kept_rows = len(batch_numbers) - len(repeats)
        batch_numbers[is_kept] = np.arange(next_id, next_id + kept_rows)
        next_id += kept_rows

        # An original in the existing bank has its position as its id. A spooled one comes before its repeats, so it
        # has been given its id by now.
        original_positions = ~batch_numbers[repeats]
        is_spooled = original_positions >= first_id
        original_ids = numbers[original_positions[is_spooled] - first_id]
        batch_numbers[repeats[is_spooled]] = ~original_ids


def _read_chunks(partition: Path) -> Iterator[HashedRows]:
    """Yield a partition's rows in chunks, which are large enough that an ordinary partition is only one."""
    with partition.open("rb") as file:
        while data := file.read(2 * PARTITION_ROWS * _HASHED_ROW.itemsize):
            yield np.frombuffer(data, _HASHED_ROW)
