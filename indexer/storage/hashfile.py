"""A shard's hash file: four bytes for each row, by which an append finds repeats without reading the bank's text.

Four bytes cannot tell all texts apart. They rule out nearly every row, and the rest are read and hashed in full.
"""

from pathlib import Path

import numpy as np

from sentsift.arrays import Hashes
from sentsift.corpus.text.normalise import spacing_hashes
from sentsift.indexer.bank_files import FileEntry, checked_path, file_problem, write_shard_file
from sentsift.indexer.storage.manifest import TextShard
from sentsift.indexer.storage.shard import BATCH_BYTES
from sentsift.indexer.storage.textfile import TextFile
from sentsift.parallel import with_checkpoints

_STORED_TYPE = np.dtype("<u4")
_DROPPED_BITS = np.uint64(32)


def shortened(hashes: Hashes) -> Hashes:
    """What a file keeps of these hashes: their upper half, with zeros below it."""
    return hashes >> _DROPPED_BITS << _DROPPED_BITS


def write_hash_file(bank: Path, first_id: int, hashes: Hashes) -> FileEntry:
    """Write the file of the shard whose rows have these `spacing_hashes`."""
    upper_halves = (hashes >> _DROPPED_BITS).astype(_STORED_TYPE)
    return write_shard_file(bank, first_id, "hashes", upper_halves.data)


def hash_file_from_text(bank: Path, shard: TextShard) -> FileEntry:
    """Write a shard's hash file from its text file. A purged row gets the hash of an empty text."""
    text = TextFile(checked_path(bank, shard.text))
    batches = text.text_batches(slice(0, shard.rows), BATCH_BYTES)
    hashes = np.concatenate([spacing_hashes(texts) for texts in with_checkpoints(batches)])
    return write_hash_file(bank, shard.first_id, hashes)


def has_sound_hash_file(bank: Path, shard: TextShard) -> bool:
    return shard.hashes is not None and not file_problem(bank, shard.hashes)


def read_hash_file(bank: Path, shard: TextShard) -> Hashes | None:
    """The `shortened` hashes of a shard's rows, or None if it has no hash file, or a damaged one."""
    if shard.hashes is None or file_problem(bank, shard.hashes):
        return None
    upper_halves = np.fromfile(bank / shard.hashes.name, _STORED_TYPE)
    hashes: Hashes = np.left_shift(upper_halves, _DROPPED_BITS, dtype=np.uint64)
    return hashes
