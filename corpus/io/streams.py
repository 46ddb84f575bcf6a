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
from itertools import chain
from typing import Any, BinaryIO, cast

import pyarrow as pa

COMPRESSED_SUFFIXES = {".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz"}
STREAM_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, pa.ArrowException)
"""What the libraries raise on a file that is cut short or corrupt."""

# `bz2.open` and `lzma.open` take damage in a later stream for the end of the file, and the zstandard package
# does the same with a truncated frame.
_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": lambda raw: pa.CompressedInputStream(raw, "bz2"),
    rb"\xfd7zXZ\x00": lambda raw: io.BufferedReader(_Xz(raw)),
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}


def decompressed(raw: BinaryIO) -> tuple[bytes, BinaryIO]:
    """Give the first bytes of the content, and a stream of all of it. Compression is told by its bytes."""
    head, stream = _peek(raw, rewind=raw.seekable())
    for magic, decompressor in _DECOMPRESSORS.items():
        if re.match(magic, head):
            return _peek(decompressor(stream), rewind=False)
    return head, stream


@contextmanager
def seekable(stream: BinaryIO) -> Iterator[BinaryIO]:
    """Parquet, Arrow and xlsx files are read from their end, so a pipe is first copied to disk."""
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def _peek(stream: BinaryIO, rewind: bool) -> tuple[bytes, BinaryIO]:
    head = stream.read(1 << 16)
    if rewind:
        stream.seek(-len(head), io.SEEK_CUR)
        return head, stream
    return head, cast(BinaryIO, _Rejoined(head, stream))


class _Rejoined(io.BufferedIOBase):
    """A stream whose first bytes have been read, and are read again."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        data = self._head.read(size)
        return data + (self._rest.read() if size is None or size < 0 else self._rest.read(size - len(data)))


class _Xz(io.RawIOBase):
    """Any number of xz streams, with or without padding between them."""

    def __init__(self, raw: BinaryIO) -> None:
        self._raw, self._stream = raw, lzma.LZMADecompressor(lzma.FORMAT_XZ)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._stream.eof:
                chunks = chain([self._stream.unused_data], iter(lambda: self._raw.read(1 << 16), b""))
                if not (packed := next(filter(None, (chunk.lstrip(b"\0") for chunk in chunks)), b"")):
                    return 0
                self._stream = lzma.LZMADecompressor(lzma.FORMAT_XZ)
            elif self._stream.needs_input and not (packed := self._raw.read(1 << 16)):
                raise EOFError("the xz stream has no end")
            data = self._stream.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)
