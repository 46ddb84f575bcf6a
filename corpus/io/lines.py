"""From a text file's bytes to numbered lines. Only LF, CRLF and CR end a line, as in an editor."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints, Mask
from sentsift.corpus.io.encoding import ENCODING_REMEDY, as_utf8
from sentsift.corpus.io.reading import MAX_RECORD_BYTES, Reading
from sentsift.errors import InputError

UNDECODABLE = "has bytes that cannot be decoded"
"""What is said of a line that is not in the file's encoding."""


class Block(NamedTuple):
    """Whole lines, each ending in LF. They should be UTF-8, but have not been checked."""

    first_line: int
    data: bytes


def read_lines(stream: BinaryIO, reading: Reading) -> Iterator[tuple[pa.Array, Ints]]:
    """Give batches of lines, each still with its LF, and their numbers. Undecodable lines are reported and left out."""
    for block in read_blocks(stream, reading):
        raw_lines = _split_lines(block.data)
        line_numbers = block.first_line + np.arange(len(raw_lines))
        try:
            lines = raw_lines.cast(pa.string())
        except pa.ArrowInvalid:
            is_bad = undecodable_lines(block, reading)
            reading.damaged(line_numbers[is_bad].tolist(), UNDECODABLE, ENCODING_REMEDY)
            lines = raw_lines.filter(~is_bad).cast(pa.string())
            line_numbers = line_numbers[~is_bad]
        yield lines, line_numbers


def read_blocks(stream: BinaryIO, reading: Reading) -> Iterator[Block]:
    """Read a stream as blocks of whole lines. A line over the limit is reported, and is never held in memory."""
    line = 1
    partial_line = b""
    is_skipping = False
    for chunk in _with_unix_line_ends(as_utf8(stream, reading.options.encoding)):
        # A chunk is far smaller than the limit, so only the line that continues into it can be too long.
        first_end = chunk.find(b"\n")
        continued_bytes = first_end if first_end >= 0 else len(chunk)
        if not is_skipping and len(partial_line) + continued_bytes > MAX_RECORD_BYTES:
            reading.oversized(line)
            line += 1
            partial_line = b""
            is_skipping = True
        if is_skipping:
            if first_end < 0:
                continue
            chunk = chunk[first_end + 1 :]
            is_skipping = False

        whole_bytes = chunk.rfind(b"\n") + 1
        if whole_bytes > 0:
            block = Block(line, partial_line + chunk[:whole_bytes])
            yield block
            line += int(np.count_nonzero(_is_line_end(block.data)))
            partial_line = b""
        partial_line += chunk[whole_bytes:]
    if partial_line:
        yield Block(line, partial_line + b"\n")


def is_utf8(data: bytes) -> bool:
    """Whether the bytes are valid UTF-8. Arrow tells many times faster than decoding them would."""
    try:
        pa.array([data], pa.binary()).cast(pa.string())
    except pa.ArrowInvalid:
        return False
    return True


def undecodable_lines(block: Block, reading: Reading) -> Mask:
    """Whether each line of a block is not UTF-8. If such lines are the rule and not damage, refuse the file."""
    mended = _split_lines(block.data.decode("utf-8", "replace").encode())
    is_bad: Mask = pc.not_equal(_split_lines(block.data), mended).to_numpy(zero_copy_only=False)
    non_ascii_lines = pc.sum(pc.invert(pc.string_is_ascii(mended.cast(pa.string())))).as_py()
    lines_so_far = block.first_line + len(is_bad)
    # Damage is a single line, or at most half of the lines that are not ASCII, or at most one line in 200.
    if is_bad.sum() > max(1, non_ascii_lines / 2, lines_so_far / 200):
        raise InputError(
            f"{reading.name} is not {reading.options.encoding or 'UTF-8'} "
            f"(see line {block.first_line + is_bad.argmax()}). {ENCODING_REMEDY}."
        )
    return is_bad


def joined_bytes(texts: pa.Array) -> pa.Buffer:
    """The bytes of a string array's values, end to end, with no copy."""
    _, offset_buffer, data = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)
    return data[int(offsets[texts.offset]) : int(offsets[texts.offset + len(texts)])]


def _split_lines(data: bytes) -> pa.Array:
    """A binary array of the lines, each with its LF, that shares the memory of `data`."""
    ends = np.flatnonzero(_is_line_end(data)) + 1
    offsets = np.concatenate([[0], ends]).astype(np.int32)
    return pa.Array.from_buffers(pa.binary(), len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def _is_line_end(data: bytes) -> Mask:
    is_line_end: Mask = np.frombuffer(data, np.uint8) == ord("\n")
    return is_line_end


def _with_unix_line_ends(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Turn CRLF and CR into LF, also where a CRLF is split between two chunks."""
    follows_return = False
    for chunk in chunks:
        data = chunk.removeprefix(b"\n") if follows_return else chunk
        follows_return = chunk.endswith(b"\r")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield data
