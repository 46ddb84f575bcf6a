"""A sample of a stream of any length."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.text.tokens import GLANCED_CHARACTERS


def sampled(
    batches: Iterable[pa.Table], rows: int, size: int = 128 << 20, seed: int = 0, characters: int = GLANCED_CHARACTERS
) -> list[str]:
    """Texts in random order, up to so many rows or bytes: those that draw the lowest numbers. Long ones are cut."""
    random, highest, waiting = np.random.default_rng(seed), 1.0, 0
    parts = [pa.table({"text": pa.array([], pa.large_string()), "draw": np.empty(0)})]
    for batch in batches:
        draws = random.random(len(batch))
        texts = pc.utf8_slice_codeunits(batch["text"].filter(draws < highest), 0, characters)
        parts.append(pa.table([texts, draws[draws < highest]], parts[0].schema))
        if (waiting := waiting + parts[-1].nbytes) > max(parts[0].nbytes, 1 << 20):
            kept, lowest_dropped = _lowest(parts, rows, size)
            parts, highest, waiting = [kept], min(highest, lowest_dropped), 0
    return list(_lowest(parts, rows, size)[0]["text"].to_pylist())


def _lowest(parts: list[pa.Table], rows: int, size: int) -> tuple[pa.Table, float]:
    table = pa.concat_tables(parts).sort_by("draw")
    room = min(rows, 1 + int(np.searchsorted(np.cumsum(pc.binary_length(table["text"])), size)))
    return table[:room], table["draw"][room].as_py() if room < len(table) else 1.0
