"""From a shard of text to its codes, and for a slow encoder its vectors."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sentsift.arrays import Floats, slices, unit
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.static.table import TokenTable
from sentsift.files import write_whole
from sentsift.indexer.index.ivf import Lists
from sentsift.indexer.index.quantizer import Coder
from sentsift.indexer.storage.manifest import EncoderEntry, Manifest, ShardEntry, TextShard
from sentsift.indexer.storage.shard import ENCODE_ROWS, sound_path, write_shard_file
from sentsift.indexer.storage.textfile import TextFile
from sentsift.progress import Advance, showing_progress

Stored = NDArray[np.int8]


def coded_form(vectors: Floats, entry: EncoderEntry) -> Floats:
    """The codebook is for vectors that lie all around the origin."""
    if not entry.centre:
        return vectors
    return (vectors - np.array(entry.centre, np.float32)) / np.float32(entry.spread)


class ShardBuilder:
    """A slow encoder's vectors are set aside in `work` as they come, if it is given, so that a shard can be resumed."""

    def __init__(self, bank: Path, encoder: Encoder, manifest: Manifest, work: Path | None = None) -> None:
        self._bank, self._encoder, self._entry, self._work = bank, encoder, manifest.encoder, work
        self._coder = Coder(encoder.dimensions, manifest.halved)
        self._lists = Lists(bank, manifest.lists) if manifest.lists else None
        self._rotated = encoder.rotated(self._coder.rotate) if isinstance(encoder, TokenTable) else None

    def build_shard(
        self, shard: TextShard, advance: Advance = lambda _: None, stored: Stored | None = None
    ) -> ShardEntry:
        """Write the index of one text shard. The result depends on nothing but that, the encoder and the lists.

        A slow encoder is not run if its `stored` vectors are given.
        """
        text, vectors = TextFile(sound_path(self._bank, shard.text)), None
        if self._entry.keeps_vectors:
            kept = self._slowly(text, shard, advance) if stored is None else stored
            np.save(buffer := io.BytesIO(), kept)
            vectors = write_shard_file(self._bank, shard.first_id, "npy", buffer.getbuffer())
            moved = advance if stored is not None else lambda _: None
            index, total = self._coded(shard.rows, lambda part: unit(kept[part].astype(np.float32)), moved)
        else:
            encode = (self._rotated or self._encoder).encode
            index, total = self._coded(shard.rows, lambda part: encode(text.texts(part)), advance)
        written = write_shard_file(self._bank, shard.first_id, "faiss", index)
        staged = {name: getattr(shard, name) for name in TextShard.model_fields}
        return ShardEntry(**staged, index=written, vectors=vectors, vector_sum=total.tolist())

    def _coded(self, rows: int, vectors_of: Callable[[slice], Floats], advance: Advance) -> tuple[memoryview, Floats]:
        """The index file, and the sum of the vectors."""
        coder, lists = self._coder, self._lists
        codes, owners, total = np.empty((rows, coder.code_bytes), np.uint8), np.empty(rows, np.int64), np.zeros(1)
        for part in slices(rows, ENCODE_ROWS):
            vectors = vectors_of(part)
            total = total + vectors.sum(axis=0, dtype=np.float64)
            rotated = vectors if self._rotated else coder.rotate(coded_form(vectors, self._entry))
            codes[part] = coder.codes(rotated)
            if lists:
                owners[part] = lists.nearest(rotated)
            advance(len(vectors))
        index = coder.serialised_lists(codes, owners, lists.count) if lists else coder.serialised_index(codes)
        return index, coder.unrotate(total) if self._rotated else total

    def _slowly(self, text: TextFile, shard: TextShard, advance: Advance) -> Stored:
        stored = np.empty((shard.rows, self._entry.dimensions), np.int8)
        for part in slices(shard.rows, ENCODE_ROWS):
            path = self._work and self._work / f"vectors-{shard.first_id + part.start}.npy"
            if path and path.exists():
                stored[part] = np.load(path)
            else:
                with showing_progress(False):
                    vectors = self._encoder.encode(texts := text.texts(part))
                vectors = vectors * np.array(texts, object).astype(bool)[:, None]  # a purged row has none
                stored[part] = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9)))
                if path:
                    np.save(buffer := io.BytesIO(), stored[part])
                    write_whole(path, buffer.getbuffer())
            advance(part.stop - part.start)
        return stored
