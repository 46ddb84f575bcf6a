"""Staging, second pass: give each spooled row its id, or the id of the earlier row that it repeats.

Hashes are dealt into files by their remainder and compared one file at a time, so memory does not grow with
the bank. They have 64 bits: in a billion rows, the chance that any one is wrongly dropped is 1 in 37.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sentsift.arrays import Hashes, Ints, changes, slices
from sentsift.corpus.text.normalise import spacing_hashes
from sentsift.indexer.build.read_inputs import Spool
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.parallel import in_parallel
from sentsift.progress import progress

PARTITION_ROWS = 1 << 21
_ENTRY = np.dtype([("hash", np.uint64), ("position", np.int64)])


def number_rows(folder: Path, spools: list[Spool], bank: Store | None, workers: int | None) -> Ints:
    """For each spooled row: its id, or `~id` of the row that it repeats. The array is mapped from disk.

    The rows of an existing `bank` come first, each at the position of its id.
    """
    first_id = bank.manifest.next_id if bank else 0
    spooled = sum(sum(spool.tally.rows) for spool in spools)
    total = spooled + (bank.rows if bank else 0)
    partitions = [folder / f"hashes-{number}" for number in range(total // PARTITION_ROWS + 1)]
    path = folder / "numbers.i64"
    with path.open("wb") as file:  # written out, since a full disk under a mapping kills the process
        for part in slices(spooled, PARTITION_ROWS):
            file.write(bytes(8 * (part.stop - part.start)))
    numbers: Ints = np.memmap(path, np.int64, "r+")

    def mark_repeats(partition: Path) -> int:
        rows = partition.stat().st_size // _ENTRY.itemsize
        for repeats, originals in _repeats(partition):
            new = repeats >= first_id
            numbers[repeats[new] - first_id] = ~originals[new]
        partition.unlink()
        return rows

    with progress("Finding repeats", 2 * total) as advance:
        for partition in partitions:
            partition.write_bytes(b"")
        for entries in _gathered(_hashes(spools, bank, workers)):
            _deal(entries, partitions)
            advance(len(entries))
        for rows in in_parallel(mark_repeats, partitions, workers):
            advance(rows)
    _count_off(numbers, first_id)
    return numbers


def _hashes(spools: list[Spool], bank: Store | None, workers: int | None) -> Iterator[tuple[Hashes, Ints]]:
    position = 0
    if bank:
        batches = Scope(bank).batches()
        yield from in_parallel(lambda ids: (spacing_hashes(pa.array(bank.texts(ids))), ids), batches, workers)
        position = bank.manifest.next_id
    for spool in spools:
        for hashes in _chunks(spool.hashes, np.dtype(np.uint64)):
            yield hashes, np.arange(len(hashes)) + position
            position += len(hashes)


def _gathered(batches: Iterable[tuple[Hashes, Ints]]) -> Iterator[NDArray[Any]]:
    held, rows = [np.empty(0, _ENTRY)], 0
    for hashes, positions in batches:
        entries = np.empty(len(hashes), _ENTRY)
        entries["hash"], entries["position"] = hashes, positions
        held.append(entries)
        if (rows := rows + len(entries)) >= PARTITION_ROWS:
            yield np.concatenate(held)
            held, rows = held[:1], 0
    yield np.concatenate(held)


def _deal(entries: NDArray[Any], partitions: list[Path]) -> None:
    owners = (entries["hash"] % len(partitions)).astype(np.uint16)
    stops = np.cumsum(np.bincount(owners, minlength=len(partitions)))
    shares = np.split(entries.take(np.argsort(owners, kind="stable")), stops[:-1])
    for partition, share in zip(partitions, shares, strict=True):
        with partition.open("ab") as file:
            file.write(share.data)


def _repeats(partition: Path) -> Iterator[tuple[Ints, Ints]]:
    """The positions of repeats, and of their first occurrences. Only distinct hashes are held for long."""
    seen = np.empty(0, _ENTRY)
    for chunk in _chunks(partition, _ENTRY):
        entries = np.concatenate([seen, chunk])
        order = np.argsort(entries["hash"])
        hashes, positions = entries["hash"][order], entries["position"][order]
        starts = np.flatnonzero(changes(hashes))
        earliest = np.minimum.reduceat(positions, starts)
        originals = np.repeat(earliest, np.diff(starts, append=len(order)))
        repeated = positions != originals
        yield positions[repeated], originals[repeated]
        seen = np.empty(len(starts), _ENTRY)
        seen["hash"], seen["position"] = hashes[starts], earliest


def _count_off(numbers: Ints, first_id: int) -> None:
    """Turn zeros into ids in order, and `~position` into `~id`."""
    next_id = first_id
    for part in slices(len(numbers), PARTITION_ROWS):
        here = numbers[part]
        new = here == 0
        here[new] = np.arange(next_id, next_id + new.sum())
        next_id += int(new.sum())
        spooled = np.flatnonzero(~here >= first_id)
        here[spooled] = ~numbers[~here[spooled] - first_id]


def _chunks(path: Path, kind: np.dtype[Any]) -> Iterator[NDArray[Any]]:
    with path.open("rb") as file:
        while data := file.read(2 * PARTITION_ROWS * kind.itemsize):
            yield np.frombuffer(data, kind)
