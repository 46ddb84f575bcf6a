"""A column of texts, each of which is a zstd frame of its own.

So any row can be read without decompressing another. Sentences compress badly alone, which a dictionary that the
whole column shares makes up for.
"""

from collections.abc import Iterator
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import zstandard

from sentsift.arrays import Ints, slices, slices_by_weight
from sentsift.corpus.io.lines import joined_bytes
from sentsift.parallel import checkpoint

FRAME_MAGIC = b"\x28\xb5\x2f\xfd"
"""Every zstd frame starts with these bytes, so they are not stored."""
COMPRESSION_LEVEL = 3
COMPRESSION_BATCH_ROWS = 1 << 14

MIN_TEXT_BYTES_FOR_DICTIONARY = 100_000
MAX_DICTIONARY_BYTES = 256 << 10
TEXT_BYTES_PER_DICTIONARY_BYTE = 50
TRAINING_BYTES = 5 << 19
"""About how much of a shard's text the dictionary is trained on."""
MAX_TRAINING_ROW_BYTES = 4096

_SINGLE_SEGMENT = 0x20
# A frame's header holds the text's size in 1, 2, 4 or 8 bytes. In 2 bytes, it is less 256.
_SIZE_MASKS = np.array([0xFF, 0xFFFF, 0xFFFFFFFF, 0xFFFFFFFF])
_SIZE_OFFSETS = np.array([0, 256, 0, 0])


class Frames:
    """Reads such a column. Threads may share one."""

    def __init__(self, column: pa.Array, dictionary: bytes) -> None:
        self._column = column
        self._dictionary = _zstd_dictionary(dictionary)
        # zstandard prepares a dictionary when it is first used, and threads must not race to do that.
        zstandard.ZstdDecompressor(self._dictionary)

    def texts(self, rows: Ints | slice) -> list[str]:
        """The texts at these positions in the shard. That of a purged row is empty."""
        frames = self._column[rows] if isinstance(rows, slice) else self._column.take(rows)
        # A purged row has no frame, and zstandard cannot make a buffer of nothing.
        present = np.flatnonzero(pc.binary_length(frames))
        if len(present) == len(frames):
            return self._decompress(frames)
        texts = np.full(len(frames), "", object)
        texts[present] = self._decompress(frames.take(present))
        return list(texts)

    def text_batches(self, rows: slice, batch_bytes: int) -> Iterator[pa.Array]:
        """The texts of consecutive rows, about `batch_bytes` at a time. For many rows it is faster than `texts`."""
        all_sizes = self.sizes(np.arange(rows.start, rows.stop))
        all_frames = self._column[rows]
        for batch in slices_by_weight(all_sizes, batch_bytes):
            sizes = all_sizes[batch]
            frames = all_frames[batch] if sizes.all() else all_frames[batch].filter(sizes > 0)
            offsets = np.append(0, np.cumsum(sizes)).astype(np.int32)
            data = self._decompress_joined(frames, int(offsets[-1]))
            yield pa.StringArray.from_buffers(len(sizes), pa.py_buffer(offsets), pa.py_buffer(data))

    def sizes(self, rows: Ints) -> Ints:
        """The bytes of the texts at these positions, read from their frames' headers (RFC 8878, 3.1.1.1)."""
        _, offset_buffer, data_buffer = self._column.buffers()
        offsets = np.frombuffer(offset_buffer, np.int32)
        sizes = np.zeros(len(rows), np.int64)
        is_present = offsets[rows + 1] > offsets[rows]
        if not is_present.any():
            return sizes
        data = np.frombuffer(data_buffer, np.uint8)
        starts = offsets[rows[is_present]]
        descriptors = data[starts]
        has_window_byte = descriptors & _SINGLE_SEGMENT == 0
        size_starts = starts + 1 + has_window_byte  # no dictionary id is written in between
        four_bytes = data.take(size_starts[:, None] + np.arange(4), mode="clip").view("<u4").ravel()
        size_kinds = descriptors >> 6
        sizes[is_present] = (four_bytes & _SIZE_MASKS[size_kinds]) + _SIZE_OFFSETS[size_kinds]
        return sizes

    def _decompress_joined(self, frames: pa.Array, size: int) -> bytes:
        """The frames' texts end to end, which have `size` bytes."""
        if not len(frames):
            return b""
        stream = joined_bytes(_with_magic(frames))
        decompressor = zstandard.ZstdDecompressor(self._dictionary)
        return decompressor.stream_reader(stream, read_size=len(stream), read_across_frames=True).read(size)

    def _decompress(self, frames: pa.Array) -> list[str]:
        if not len(frames):
            return []
        decompressor = zstandard.ZstdDecompressor(self._dictionary)
        buffers = decompressor.multi_decompress_to_buffer(_as_segments(_with_magic(frames)))
        return list(map(str, buffers, repeat("utf-8")))  # type: ignore[call-overload]


def as_frames(texts: pa.ChunkedArray) -> tuple[pa.Array, bytes]:
    """The column for these texts, and its dictionary."""
    texts = texts.cast(pa.binary())
    dictionary = _train_dictionary(texts)
    compressor = zstandard.ZstdCompressor(COMPRESSION_LEVEL, _zstd_dictionary(dictionary), write_dict_id=False)
    frames = [_compress(texts[batch], compressor) for batch in slices(len(texts), COMPRESSION_BATCH_ROWS)]
    return pa.concat_arrays(frames), dictionary


def _compress(texts: pa.ChunkedArray, compressor: zstandard.ZstdCompressor) -> pa.Array:
    """Each text as a frame without its magic bytes. An empty text stays empty."""
    checkpoint()
    present = np.flatnonzero(pc.binary_length(texts))
    frames = []
    if len(present):
        filled = texts if len(present) == len(texts) else texts.take(present)
        segments = _as_segments(filled.combine_chunks())
        frames = list(compressor.multi_compress_to_buffer(segments, threads=0))  # type: ignore[call-overload]
    lengths = np.zeros(len(texts), np.int32)
    lengths[present] = list(map(len, frames))
    offsets = np.append(0, np.cumsum(lengths)).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(frames))]
    whole_frames = pa.Array.from_buffers(pa.binary(), len(texts), buffers)
    return pc.binary_replace_slice(whole_frames, start=0, stop=len(FRAME_MAGIC), replacement=b"")


def _with_magic(frames: pa.Array) -> pa.Array:
    return pc.binary_replace_slice(frames, start=0, stop=0, replacement=FRAME_MAGIC)


def _as_segments(values: pa.Array) -> zstandard.BufferWithSegments:
    """Show zstandard a whole binary array without copying it."""
    _, offset_buffer, data = values.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)[values.offset :][: len(values) + 1].astype(np.uint64)
    starts_and_lengths = np.stack([offsets[:-1], np.diff(offsets)], axis=1)
    return zstandard.BufferWithSegments(data, starts_and_lengths.tobytes())


def _train_dictionary(texts: pa.ChunkedArray) -> bytes:
    """A dictionary for these texts, or no bytes if there are too few of them."""
    sizes = pc.binary_length(texts)
    text_bytes = pc.sum(sizes).as_py()
    if text_bytes < MIN_TEXT_BYTES_FOR_DICTIONARY:
        return b""
    if 2 * np.count_nonzero(sizes) < len(texts):  # as where only the first row of each document has a record
        texts = texts.filter(pc.greater(sizes, 0))
    stride = text_bytes // TRAINING_BYTES + 1
    shortened = pc.binary_replace_slice(texts[::stride], start=MAX_TRAINING_ROW_BYTES, stop=1 << 30, replacement=b"")
    size = min(MAX_DICTIONARY_BYTES, text_bytes // TEXT_BYTES_PER_DICTIONARY_BYTE)
    try:
        trained = zstandard.train_dictionary(
            size, shortened.to_pylist(), k=200, d=8, level=COMPRESSION_LEVEL, split_point=1.0
        )
    except zstandard.ZstdError:  # too few rows
        return b""
    return trained.as_bytes()


def _zstd_dictionary(dictionary: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(dictionary) if dictionary else None
