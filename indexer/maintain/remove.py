"""Taking rows out of a bank, and purging them from its files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sentsift.errors import InputError
from sentsift.indexer.bank_files import checked_path
from sentsift.indexer.build.fit_index import needs_tuning, with_tuned_index
from sentsift.indexer.build.shard_builder import ShardBuilder
from sentsift.indexer.build.stage import with_rows_erased, write_text_shard
from sentsift.indexer.maintain.find_copies import find_copies, rows_of_whole_records
from sentsift.indexer.placement import STREAMED
from sentsift.indexer.search.scope import Scope, source_ids
from sentsift.indexer.storage.hashfile import hash_file_from_text
from sentsift.indexer.storage.idset import IdSet
from sentsift.indexer.storage.manifest import Manifest, Removal, ShardEntry, removed_ids
from sentsift.indexer.storage.shard import Shard
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.workspace import check_no_append, commit, writing
from sentsift.parallel import in_parallel
from sentsift.progress import progress


def remove(bank: Path, ids: Sequence[int], texts: Sequence[str], sources: Sequence[str], purge: bool) -> int:
    """Remove these ids, all copies of these texts, and these sources, and return how many rows that was.

    A removal only notes the ids in the manifest. A purge also erases them from disk, with all that were removed before.
    """
    Manifest.read(bank)  # refuses what is not a bank, for which `writing` would make a folder
    with writing(bank):
        store = Store.open(bank, STREAMED)
        before = store.manifest
        check_no_append(bank, before.generation)
        newly_removed = _named_rows(store, ids, texts, sources).without(store.removed)

        removals = list(before.removals)
        if len(newly_removed):
            total = [] if purge else vector_sum(store, newly_removed)
            removals.append(Removal(ranges=newly_removed.ranges(), vector_sum=total, purged=False))
        after = before.next_generation(removals=removals)
        if purge and not all(removal.purged for removal in removals):
            after = _purge(store, after)
        if needs_tuning(store.rows, store.rows - len(newly_removed)):
            after = with_tuned_index(bank, after)

        # With nothing to change there is still a commit, which sweeps away the files that a killed purge left.
        has_changed = after.removals != before.removals
        commit(bank, after if has_changed else before)
        return len(newly_removed)


def vector_sum(store: Store, ids: IdSet) -> list[float]:
    """The sum of these rows' vectors, which the bank's mean is then corrected by."""
    batches = (batch[ids.contains(batch)] for batch in Scope(store).batches())
    total = np.zeros(store.manifest.encoder.dimensions)
    with progress("Removing", len(ids)) as advance:
        for vectors in in_parallel(store.vectors, (batch for batch in batches if len(batch))):
            total += vectors.sum(axis=0, dtype=np.float64)
            advance(len(vectors))
    return list(total)


def _named_rows(store: Store, ids: Sequence[int], texts: Sequence[str], sources: Sequence[str]) -> IdSet:
    next_id = store.manifest.next_id
    for row_id in ids:
        if not 0 <= row_id < next_id:
            raise InputError(f"The bank has no id {row_id}. Its ids run from 0 to {next_id - 1}.")
    named = np.concatenate([np.array(ids, np.int64), find_copies(store, texts)])
    single_rows = IdSet.from_ids(rows_of_whole_records(store, named))
    return IdSet.from_ranges(single_rows.ranges() + source_ids(store, sources).ranges())


def _purge(store: Store, manifest: Manifest) -> Manifest:
    """Write anew each shard that holds removed text. Its dictionary is trained again, as it may quote that text."""
    to_erase = removed_ids([removal for removal in manifest.removals if not removal.purged])
    affected = [shard for shard in store.shards if to_erase.mask(shard.first_id, shard.rows).any()]
    builder = ShardBuilder(store.folder, store.encoder, manifest)

    def rewrite(shard: Shard) -> ShardEntry:
        for file in filter(None, [shard.entry.text, shard.entry.vectors]):
            checked_path(store.folder, file)
        is_erased = to_erase.mask(shard.first_id, shard.rows)
        rows = shard.text.as_staged()
        text_shard = write_text_shard(store.folder, shard.first_id, with_rows_erased(rows, is_erased))
        hash_file = hash_file_from_text(store.folder, text_shard)
        # The digest stays that of the rows as they were staged, since a repair compares it with the inputs.
        text_shard = text_shard.model_copy(update={"digest": shard.entry.digest, "hashes": hash_file})
        stored_vectors = None
        if shard.vectors is not None:
            stored_vectors = np.array(shard.vectors)
            stored_vectors[is_erased] = 0
        return builder.build_shard(text_shard, advance, stored_vectors)

    with progress("Purging", sum(shard.rows for shard in affected)) as advance:
        rewritten = {entry.first_id: entry for entry in in_parallel(rewrite, affected)}
    shards = [rewritten.get(entry.first_id, entry) for entry in manifest.shards]
    removals = [Removal(ranges=removal.ranges, vector_sum=[], purged=True) for removal in manifest.removals]
    return manifest.model_copy(update={"shards": shards, "removals": removals})
