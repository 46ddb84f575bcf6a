"""Which rows of a bank an append may repeat. The shards' hash files tell, so the text of the others is not read."""

from pathlib import Path

import numpy as np

from sentsift.arrays import KeySet
from sentsift.indexer.bank_files import FileEntry
from sentsift.indexer.build.read_inputs import Spool
from sentsift.indexer.markers import once
from sentsift.indexer.search.scope import Scope, ScopedShard
from sentsift.indexer.storage.hashfile import has_sound_hash_file, hash_file_from_text, read_hash_file, shortened
from sentsift.indexer.storage.manifest import Manifest, ShardEntry
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.workspace import scratch_folder
from sentsift.parallel import in_parallel
from sentsift.progress import progress

MAX_HELD_HASHES = 1 << 25
"""The hashes of a larger append would take too much memory, so it reads all the bank's text."""


def possible_originals(existing: Store, spools: list[Spool], workers: int | None) -> list[ScopedShard]:
    """For each shard, the rows that a spooled row may repeat. Removed rows are not among them."""
    live_parts = Scope(existing).parts
    if sum(spool.rows for spool in spools) > MAX_HELD_HASHES:
        return live_parts
    new_hashes = np.concatenate([shortened(hashes) for spool in spools for hashes in spool.hashes()])
    wanted = KeySet(new_hashes, in_place=True)

    def matching(part: ScopedShard) -> ScopedShard:
        stored_hashes = read_hash_file(existing.folder, part.shard.entry)
        advance(part.rows)
        if stored_hashes is None:
            return part
        return ScopedShard.of(part.shard, wanted.contains(stored_hashes) & part.mask())

    with progress("Looking for repeats in the bank", existing.rows) as advance:
        return [part for part in in_parallel(matching, live_parts, workers) if part.rows]


def write_missing_hash_files(bank: Path, manifest: Manifest, workers: int | None) -> dict[int, FileEntry]:
    """Give a hash file to each shard that has none, or a damaged one. Return the files by their shards' first ids."""
    is_sound = in_parallel(lambda shard: has_sound_hash_file(bank, shard), manifest.shards, workers)
    lacking = [shard for shard, sound in zip(manifest.shards, is_sound, strict=True) if not sound]
    if not lacking:
        return {}
    markers = scratch_folder(bank, "hash files", manifest.generation)

    def write(shard: ShardEntry) -> tuple[int, FileEntry]:
        file = once(markers / f"hashes-{shard.first_id}.json", FileEntry, lambda: hash_file_from_text(bank, shard))
        advance(shard.rows)
        return shard.first_id, file

    with progress("Hashing the bank's rows (once)", sum(shard.rows for shard in lacking)) as advance:
        return dict(in_parallel(write, lacking, workers))
