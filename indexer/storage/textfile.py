"""A shard's text: an Arrow file in which each sentence is a zstd frame of its own.

Any row can be had without decompressing another. A dictionary shared by the shard makes up for the loss.
"""

from itertools import repeat
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import zstandard

from sentsift.arrays import Ints, slices
from sentsift.corpus.io.columns import FIELD_PREFIX
from sentsift.parallel import checkpoint

MAGIC = b"\x28\xb5\x2f\xfd"
"""Every zstd frame starts with these bytes, so they are not stored."""
LEVEL = 3
DICTIONARY_BYTES = 256 << 10
TRAINING_BYTES = 5 << 19


def serialised_text(rows: pa.Table) -> memoryview:
    """The file for rows that have `text`, `line` and any further columns."""
    texts = rows["text"].cast(pa.binary())
    dictionary = _train(texts)
    compressor = zstandard.ZstdCompressor(LEVEL, _prepared(dictionary), write_dict_id=False)
    frames = [_compress(texts[part], compressor) for part in slices(len(texts), 1 << 14)]
    columns = {name: _compact(name, rows[name]) for name in rows.schema.names if name != "text"}
    batch = pa.record_batch({"text": pa.concat_arrays(frames), **columns})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, batch.schema) as writer:
        writer.write_batch(batch, custom_metadata={"dictionary": dictionary})
    return memoryview(sink.getvalue())


class TextFile:
    """A memory-mapped shard of text. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        with pa.memory_map(str(path)) as file:
            self.mapping = file.read_buffer()
        self.columns, metadata = pa.ipc.open_file(self.mapping).get_batch_with_custom_metadata(0)
        self._dictionary = _prepared(metadata["dictionary"])
        zstandard.ZstdDecompressor(self._dictionary)  # digests the dictionary before threads can race to

    def texts(self, rows: Ints | slice) -> list[str]:
        stored = self.columns["text"]
        stored = stored[rows] if isinstance(rows, slice) else stored.take(rows)
        # zstandard cannot make a buffer of nothing, which is all that purged rows hold.
        present = np.flatnonzero(pc.binary_length(stored))
        if len(present) < len(stored):
            texts = np.full(len(stored), "", object)
            texts[present] = self._decompress(stored.take(present))
            return list(texts)
        return self._decompress(stored)

    def _decompress(self, stored: pa.Array) -> list[str]:
        if not len(stored):
            return []
        frames = _segments(pc.binary_replace_slice(stored, 0, 0, MAGIC))
        plain = zstandard.ZstdDecompressor(self._dictionary).multi_decompress_to_buffer(frames)
        return list(map(str, plain, repeat("utf-8")))  # type: ignore[call-overload]


def _compress(texts: pa.ChunkedArray, compressor: zstandard.ZstdCompressor) -> pa.Array:
    checkpoint()
    present = np.flatnonzero(pc.binary_length(texts))
    lengths, data = np.zeros(len(texts) + 1, np.int32), b""
    if len(present):
        plain = _segments(texts.take(present).combine_chunks())
        frames = list(compressor.multi_compress_to_buffer(plain, threads=0))  # type: ignore[call-overload]
        lengths[present + 1], data = list(map(len, frames)), b"".join(frames)
    buffers = [None, pa.py_buffer(np.cumsum(lengths, dtype=np.int32)), pa.py_buffer(data)]
    return pc.binary_replace_slice(pa.Array.from_buffers(pa.binary(), len(texts), buffers), 0, len(MAGIC), b"")


def _segments(values: pa.Array) -> zstandard.BufferWithSegments:
    """Show zstandard a whole binary array, with no copy."""
    _, offsets, data = values.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(values) + 1).astype(np.uint64)
    return zstandard.BufferWithSegments(data, np.stack([bounds[:-1], np.diff(bounds)], axis=1).tobytes())


def _train(texts: pa.ChunkedArray) -> bytes:
    """A dictionary of at most a fiftieth of the text, or none for a small shard."""
    size = pc.sum(pc.binary_length(texts)).as_py()
    if size < 100_000:
        return b""
    sample = pc.binary_replace_slice(texts[:: size // TRAINING_BYTES + 1], 4096, 1 << 30, b"").to_pylist()
    try:
        room = min(DICTIONARY_BYTES, size // 50)
        return zstandard.train_dictionary(room, sample, k=200, d=8, level=LEVEL, split_point=1.0).as_bytes()
    except zstandard.ZstdError:  # too few rows
        return b""


def _prepared(dictionary: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(dictionary) if dictionary else None


def _compact(name: str, column: pa.ChunkedArray) -> pa.Array:
    array = column.combine_chunks()
    if name.startswith(FIELD_PREFIX):
        return array.cast(pa.string()).dictionary_encode()
    if pa.types.is_integer(array.type):
        return array.cast(pa.from_numpy_dtype(np.min_scalar_type(pc.max(array).as_py())))
    return array
