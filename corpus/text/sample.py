"""A uniform sample of a stream of any length, in bounded memory.

Each text draws a random number, and the sample is the texts that drew the lowest.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.text.tokens import GLANCED_CHARACTERS

MIN_PRUNED_BYTES = 1 << 20

_SCHEMA = pa.schema({"text": pa.large_string(), "draw": pa.float64()})


def sampled(
    batches: Iterable[pa.Table], rows: int, size: int = 128 << 20, seed: int = 0, characters: int = GLANCED_CHARACTERS
) -> list[str]:
    """Sample the batches' `text`, and return it in random order.

    The sample has at most `rows` texts and about `size` bytes. Each text is cut to `characters`.
    """
    random = np.random.default_rng(seed)
    kept = _SCHEMA.empty_table()
    arrivals: list[pa.Table] = []
    arrived_bytes = 0
    cutoff = 1.0  # a text that draws this or more can no longer be in the sample
    for batch in batches:
        draws = random.random(len(batch))
        has_chance = draws < cutoff
        texts = pc.utf8_slice_codeunits(batch["text"].filter(has_chance), 0, characters)
        arrivals.append(pa.table([texts, draws[has_chance]], _SCHEMA))
        arrived_bytes += arrivals[-1].nbytes
        # Pruning sorts all that is held, so it waits until that has doubled.
        if arrived_bytes > max(kept.nbytes, MIN_PRUNED_BYTES):
            kept, lowest_dropped = _prune([kept, *arrivals], rows, size)
            cutoff = min(cutoff, lowest_dropped)
            arrivals = []
            arrived_bytes = 0
    kept, _ = _prune([kept, *arrivals], rows, size)
    return list(kept["text"].to_pylist())


def _prune(parts: list[pa.Table], rows: int, size: int) -> tuple[pa.Table, float]:
    """The lowest draws that fit, in rising order, and the lowest one that does not, or 1 if all do."""
    table = pa.concat_tables(parts).sort_by("draw")
    bytes_so_far = np.cumsum(pc.binary_length(table["text"]))
    count = min(rows, int(np.searchsorted(bytes_so_far, size)) + 1)
    if count >= len(table):
        return table, 1.0
    return table[:count], table["draw"][count].as_py()
