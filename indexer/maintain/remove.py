"""Taking rows out of a bank, and erasing them from disk."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import NO_IDS, Ints, KeySet, Mask
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.corpus.text.words import copy_keys
from sentsift.errors import InputError
from sentsift.indexer.build.encode_shards import with_tuning
from sentsift.indexer.build.shard_builder import ShardBuilder
from sentsift.indexer.build.stage import write_text_shard
from sentsift.indexer.search.placement import STREAMED
from sentsift.indexer.search.scope import Scope, source_ids
from sentsift.indexer.storage.idset import IdSet
from sentsift.indexer.storage.manifest import Manifest, Removal, ShardEntry
from sentsift.indexer.storage.shard import Shard
from sentsift.indexer.storage.store import Store
from sentsift.indexer.storage.workspace import check_no_append, commit, writing
from sentsift.parallel import in_parallel
from sentsift.progress import progress

RETUNING = 1.05
"""An inverted index is tuned again when its rows pass a power of this, so that small removals add up."""


def remove(bank: Path, ids: Sequence[int], texts: Sequence[str], sources: Sequence[str], purge: bool) -> int:
    """Remove these rows, all copies of these texts, and these sources. Say how many rows that was.

    A purge also erases whatever was removed before.
    """
    Manifest.read(bank)  # `writing` would make a folder for a bank that does not exist
    with writing(bank):
        store = Store.open(bank, STREAMED)
        manifest = store.manifest
        check_no_append(bank, manifest.generation)
        if unknown := [row for row in ids if not 0 <= row < manifest.next_id]:
            raise InputError(f"The bank has no id {unknown[0]}. Its ids run from 0 to {manifest.next_id - 1}.")
        named = IdSet.from_ids(np.concatenate([np.array(ids, np.int64), _copies(store, texts)]))
        gone = IdSet.from_ranges([*named.ranges(), *source_ids(store, sources).ranges()]).without(store.removed)
        removals = manifest.removals
        if len(gone):
            total = [] if purge else vector_sum(store, gone)
            removals = [*removals, Removal(ranges=gone.ranges(), vector_sum=total, purged=False)]
        changed = manifest.changed(removals=removals)
        if purge and not all(removal.purged for removal in removals):
            changed = _purged(store, changed)
        if int(math.log(store.rows + 1, RETUNING)) != int(math.log(store.rows - len(gone) + 1, RETUNING)):
            changed = with_tuning(bank, changed, None)
        # With nothing to change, this still sweeps away the files that a killed purge left.
        commit(bank, manifest if changed.removals == manifest.removals else changed)
        return len(gone)


def erased(rows: pa.Table, gone: Mask) -> pa.Table:
    """The rows with the text and the fields of some of them blanked."""
    for place, name in enumerate(rows.schema.names):
        if name == "text" or name.startswith(FIELD_PREFIX):
            blank = pa.scalar("" if name == "text" else None, pa.string())
            rows = rows.set_column(place, name, pc.if_else(gone, blank, rows[name].cast(pa.string())))
    return rows


def _copies(store: Store, texts: Sequence[str]) -> Ints:
    if not texts:
        return NO_IDS
    wanted, scope, found = KeySet(copy_keys(texts).whole), Scope(store), [NO_IDS]
    with progress("Looking for the texts", scope.rows) as advance:
        for ids, matched in in_parallel(
            lambda ids: (ids, wanted.contains(copy_keys(store.texts(ids)).whole)), scope.batches()
        ):
            found.append(ids[matched])
            advance(len(ids))
    return np.concatenate(found)


def vector_sum(store: Store, gone: IdSet) -> list[float]:
    total = np.zeros(store.manifest.encoder.dimensions)
    batches = (ids[gone.contains(ids)] for ids in Scope(store).batches())
    with progress("Removing", len(gone)) as advance:
        for vectors in in_parallel(store.vectors, filter(len, batches)):
            total += vectors.sum(axis=0, dtype=np.float64)
            advance(len(vectors))
    return list(total)


def _purged(store: Store, manifest: Manifest) -> Manifest:
    """Write each shard that holds removed text anew, with a new dictionary and new codes."""
    gone = IdSet.from_ranges(pair for removal in manifest.removals if not removal.purged for pair in removal.ranges)
    builder = ShardBuilder(store.folder, store.encoder, manifest)
    touched = [shard for shard in store.shards if gone.mask(shard.first_id, shard.rows).any()]

    def rewrite(shard: Shard) -> ShardEntry:
        rows = pa.table(shard.text.columns).set_column(0, "text", pa.array(shard.text.texts(slice(None))))
        mask = gone.mask(shard.first_id, shard.rows)
        text = write_text_shard(store.folder, shard.first_id, erased(rows, mask))
        stored = None if shard.vectors is None else shard.vectors * ~mask[:, None]
        return builder.build_shard(text.model_copy(update={"digest": shard.entry.digest}), advance, stored)

    with progress("Purging", sum(shard.rows for shard in touched)) as advance:
        rewritten = {shard.first_id: shard for shard in in_parallel(rewrite, touched)}
    return manifest.model_copy(
        update={
            "shards": [rewritten.get(shard.first_id, shard) for shard in manifest.shards],
            "removals": [Removal(ranges=old.ranges, vector_sum=[], purged=True) for old in manifest.removals],
        }
    )
