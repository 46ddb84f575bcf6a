"""From bytes to numbered lines of Unicode. Only LF, CRLF and CR end a line, as in an editor."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints, Mask
from sentsift.corpus.io.reading import MAX_RECORD_BYTES, Reading
from sentsift.errors import InputError

BLOCK_BYTES = 4 << 20
ENCODING_REMEDY = "If the file is not UTF-8, pass --encoding (such as windows-1252, gb18030 or utf-16-le)"
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}

# What another encoding cannot decode becomes invalid UTF-8, so that one check finds all damage.
codecs.register_error("sentsift-mark", lambda error: ("\udcff", getattr(error, "end", 0)))


class Block(NamedTuple):
    """Whole lines, each ending in LF."""

    first_line: int
    data: bytes


def read_blocks(stream: BinaryIO, reading: Reading) -> Iterator[Block]:
    """Read a stream as UTF-8 (not yet checked), in bounded memory however long a line is."""
    line, rest, skipping = 1, b"", False
    for data in _unix_newlines(as_utf8(stream, reading.options.encoding)):
        end = data.find(b"\n") + 1
        if not skipping and len(rest) + (end - 1 if end else len(data)) > MAX_RECORD_BYTES:
            reading.oversized(line)
            line, rest, skipping = line + 1, b"", True
        if skipping:
            data, skipping = data[end:] if end else b"", not end
        if last := data.rfind(b"\n") + 1:
            block = Block(line, rest + data[:last])
            yield block
            line, rest = line + int(np.count_nonzero(np.frombuffer(block.data, np.uint8) == ord("\n"))), b""
        rest += data[last:]
    if rest:
        yield Block(line, rest + b"\n")


def read_lines(stream: BinaryIO, reading: Reading) -> Iterator[tuple[pa.Array, Ints]]:
    """Give the lines that are sound, each still with its LF, and their numbers."""
    for block in read_blocks(stream, reading):
        lines = _cut(block.data)
        numbers = np.arange(len(lines)) + block.first_line
        try:
            sound = lines.cast(pa.string())
        except pa.ArrowInvalid:
            bad = undecodable(block, reading)
            reading.damaged(numbers[bad].tolist(), "has bytes that cannot be decoded", ENCODING_REMEDY)
            sound, numbers = lines.filter(~bad).cast(pa.string()), numbers[~bad]
        yield sound, numbers


def undecodable(block: Block, reading: Reading) -> Mask:
    """Find the lines that are not UTF-8. Where they are the rule and not damage, refuse the file."""
    mended = _cut(block.data.decode("utf-8", "replace").encode())
    bad: Mask = pc.not_equal(_cut(block.data), mended).to_numpy(zero_copy_only=False)
    not_ascii = pc.sum(pc.invert(pc.string_is_ascii(mended.cast(pa.string())))).as_py()
    if bad.sum() > max(1, not_ascii / 2, (block.first_line + len(bad)) / 200):
        raise InputError(
            f"{reading.name} is not {reading.options.encoding or 'UTF-8'} "
            f"(see line {block.first_line + bad.argmax()}). {ENCODING_REMEDY}."
        )
    return bad


def joined_bytes(texts: pa.Array) -> pa.Buffer:
    """The bytes of a string array's values, end to end, with no copy."""
    _, offsets, data = texts.buffers()
    start, stop = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]].tolist()
    return data[start:stop]


def _cut(data: bytes) -> pa.Array:
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    offsets = np.concatenate([[0], ends]).astype(np.int32)
    return pa.Array.from_buffers(pa.binary(), len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def as_utf8(stream: BinaryIO, given: str | None) -> Iterator[bytes]:
    head = stream.read(BLOCK_BYTES)
    encoding = _encoding(head, given)
    chunks = chain([head.removeprefix(codecs.BOM_UTF8)], iter(lambda: stream.read(BLOCK_BYTES), b""))
    if encoding == "utf-8":
        return chunks
    texts = codecs.iterdecode(chunks, encoding, "sentsift-mark")
    return (text.encode("utf-8", "surrogatepass") for text in texts)


def _encoding(head: bytes, given: str | None) -> str:
    """What a file shows of itself outranks --encoding, which covers every file of a command."""
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    if given in ("utf-16", "utf-32"):
        return f"{given}-le"
    if given is None:
        return "utf-8"
    try:
        return given if codecs.getincrementaldecoder("utf-8")().decode(head).isascii() else "utf-8"
    except UnicodeDecodeError:
        return given


def _unix_newlines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    after_return = False
    for chunk in chunks:
        data = chunk.removeprefix(b"\n") if after_return else chunk
        after_return = chunk.endswith(b"\r")
        yield data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
