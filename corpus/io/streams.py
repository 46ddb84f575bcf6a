"""Bytes from a source, whatever compressed them."""

import gzip
import io
import lzma
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

import pyarrow as pa

COMPRESSED_SUFFIXES = {".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz"}
STREAM_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, pa.ArrowException)
"""What the libraries raise on a file that is cut short or corrupt."""
HEAD_BYTES = 1 << 16
"""How much of a file's start is looked at to tell its compression and its format."""
XZ_READ_BYTES = 1 << 16

# Each decompressor, by a regular expression for its files' first bytes. `bz2.open` and `lzma.open` are not used since
# they take damage in a later stream for the end of the file, as the zstandard package does a truncated frame.
_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": lambda raw: pa.CompressedInputStream(raw, "bz2"),
    rb"\xfd7zXZ\x00": lambda raw: io.BufferedReader(_XzReader(raw)),
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}


def decompressed(raw: BinaryIO) -> tuple[bytes, BinaryIO]:
    """Give the first bytes of the content, and a stream of all of it. The bytes tell the compression, not the name."""
    head, stream = peek(raw, can_rewind=raw.seekable())
    for signature, decompressor in _DECOMPRESSORS.items():
        if re.match(signature, head):
            return peek(decompressor(stream), can_rewind=False)
    return head, stream


@contextmanager
def seekable(stream: BinaryIO) -> Iterator[BinaryIO]:
    """The stream itself if it can seek, or else a copy on disk. Parquet, Arrow and xlsx are read from their end."""
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def peek(stream: BinaryIO, can_rewind: bool) -> tuple[bytes, BinaryIO]:
    """A stream's first bytes, and a stream that still starts with them."""
    head = stream.read(HEAD_BYTES)
    if can_rewind:
        stream.seek(-len(head), io.SEEK_CUR)
        return head, stream
    return head, cast(BinaryIO, _PrefixedStream(head, stream))


class _PrefixedStream(io.BufferedIOBase):
    """Gives some bytes that were already read from a stream, and then the rest of it."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        data = self._head.read(size)
        if size is None or size < 0:
            return data + self._rest.read()
        return data + self._rest.read(size - len(data))


class _XzReader(io.RawIOBase):
    """Decompresses any number of xz streams, with or without padding between them."""

    def __init__(self, raw: BinaryIO) -> None:
        self._raw = raw
        self._decompressor = lzma.LZMADecompressor(lzma.FORMAT_XZ)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            compressed = b""
            if self._decompressor.eof:
                compressed = self._start_of_next_stream()
                if not compressed:
                    return 0
                self._decompressor = lzma.LZMADecompressor(lzma.FORMAT_XZ)
            elif self._decompressor.needs_input:
                compressed = self._raw.read(XZ_READ_BYTES)
                if not compressed:
                    raise EOFError("the xz stream has no end")
            data = self._decompressor.decompress(compressed, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _start_of_next_stream(self) -> bytes:
        """The first bytes after the zeros that may pad a finished stream. There are none at the end of the file."""
        start = self._decompressor.unused_data.lstrip(b"\0")
        while not start:
            chunk = self._raw.read(XZ_READ_BYTES)
            if not chunk:
                break
            start = chunk.lstrip(b"\0")
        return start
