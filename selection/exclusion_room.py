"""Fitting a request's exclusions into `--memory`, or refusing them before they are hashed."""

import math
import sys
from collections.abc import Sequence

from sentsift.corpus.text.words import lengths
from sentsift.errors import InputError, counted
from sentsift.indexer.placement import MIN_PROCESS_BYTES
from sentsift.indexer.storage.budget import OPEN_TEXT_BYTES, WORKING_BYTES
from sentsift.indexer.storage.manifest import Manifest
from sentsift.indexer.storage.store import Store
from sentsift.selection.request import Request
from sentsift.selection.retrieval.blocklist import RowBlocklist

FEW_CHARACTERS = 1_000_000
"""No more than this is never refused. It is within what any process needs."""
SAMPLED_TEXTS = 500
SAMPLED_CHARACTERS = 2000
REFERENCE_BYTES = 24
"""Each text is in a list or a tuple a few times."""
SLOT_TABLE_BYTES = 3 * (32 << 20)
"""Each of the three large sets of keys also has a table, which is up to as large as its keys, or a third of this."""
STEP_BYTES = 100_000_000
"""What is needed is rounded up to this."""


def with_room_for(request: Request, store: Store) -> Store:
    """The store, or if the exclusions need part of its codes' memory, one that streams more of its shards."""
    excluded = request.exclude
    placement = store.placement
    if not placement.memory or lengths(excluded).sum() <= FEW_CHARACTERS:  # a budget of 0 only says to hold no codes
        return store
    has_parts = request.documents or request.records
    excluded_bytes = _bytes_to_exclude(excluded, store.manifest, has_parts)
    working_bytes = MIN_PROCESS_BYTES + excluded_bytes
    needed = working_bytes + OPEN_TEXT_BYTES * len(store.shards)
    held = sum(shard.entry.index.bytes for shard in store.shards if shard.holds_index)
    if needed + held > placement.memory:
        if held:  # they cannot be let go, and a larger budget would hold more of them
            needed += sum(shard.entry.index.bytes for shard in store.shards)
        enough = math.ceil(needed / STEP_BYTES) * STEP_BYTES
        raise InputError(
            f"Excluding {counted(len(excluded), 'text')} takes about {excluded_bytes / 1e6:,.0f} MB, which a --memory "
            f"of {placement.memory / 1e9:g} GB has no room for. Pass --memory {enough / 1e9:g}GB, or exclude fewer."
        )
    if working_bytes <= WORKING_BYTES or placement.devices or placement.scheduler:
        return store
    return store.with_memory(placement.memory - (working_bytes - WORKING_BYTES))


def _bytes_to_exclude(texts: Sequence[str], manifest: Manifest, has_parts: bool) -> int:
    """Estimate what the texts and their keys take. That depends on their script, so a sample of them is hashed."""
    sample = [text[:SAMPLED_CHARACTERS] for text in texts[:: math.ceil(len(texts) / SAMPLED_TEXTS)]]
    scale = int(lengths(texts).sum()) / max(1, int(lengths(sample).sum()))
    key_bytes = scale * RowBlocklist((), sample, manifest, has_parts).key_bytes
    key_bytes += min(key_bytes, SLOT_TABLE_BYTES)
    # The keys are gone by the time the manifest is written, which holds the texts twice more.
    manifest_bytes = 2 * scale * len("".join(sample).encode())
    text_bytes = sum(map(sys.getsizeof, texts)) + REFERENCE_BYTES * len(texts)
    if manifest.redacted:
        text_bytes *= 2
    return round(text_bytes + max(key_bytes, manifest_bytes))
