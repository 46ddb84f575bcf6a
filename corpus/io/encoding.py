"""Text files in any encoding, as UTF-8."""

import codecs
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

BLOCK_BYTES = 4 << 20
"""How much of a file is read at a time, and so about how large a batch is."""
ENCODING_REMEDY = "If the file is not UTF-8, pass --encoding (such as windows-1252, gb18030 or utf-16-le)"

# UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}

# This module is not one library call, because none keeps both promises of docs/files.md: that a Unicode file is read
# as such whatever --encoding says, and that a bad byte costs only its own line.
# - io.TextIOWrapper and Arrow's transcoder garble a Unicode file when --encoding names another. webencodings heeds
#   a byte-order mark, but not that of UTF-32, and garbles UTF-8 that has none.
# - charset-normalizer and UnicodeDammit give up on the right encoding at one bad byte. chardet finds none for some
#   texts with a NUL, and swaps the named encoding for a wider one.
# - Of Python's error handlers, "replace" makes damage look like a U+FFFD that the text really has, and
#   "surrogateescape" and "surrogatepass" raise on UTF-16 that is cut short. Ours gives a lone surrogate, which
#   becomes invalid UTF-8, so that one later check finds the damage in every encoding.
_MARK_DAMAGE = "sentsift-mark"
codecs.register_error(_MARK_DAMAGE, lambda error: ("\udcff", getattr(error, "end", 0)))


def as_utf8(stream: BinaryIO, given: str | None) -> Iterator[bytes]:
    """Read a stream as chunks of UTF-8, in which damage is left for the caller to find. `given` is --encoding."""
    head = stream.read(BLOCK_BYTES)
    encoding = _choose_encoding(head, given)
    chunks = chain([head.removeprefix(codecs.BOM_UTF8)], iter(partial(stream.read, BLOCK_BYTES), b""))
    if encoding == "utf-8":
        return chunks  # decoding them and encoding them again would slow a build by nearly a tenth
    texts = codecs.iterdecode(chunks, encoding, _MARK_DAMAGE)
    return (text.encode("utf-8", "surrogatepass") for text in texts)


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a file's byte-order mark names, if it starts with one."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    return None


def _choose_encoding(head: bytes, given: str | None) -> str:
    """What a file shows of itself outranks --encoding, since that covers every file of a command."""
    marked = marked_encoding(head)
    if marked is not None:
        return marked
    if given in ("utf-16", "utf-32"):
        return f"{given}-le"  # without a mark, Python's incremental decoders need to be told the byte order
    if given is None or _is_plainly_utf8(head):
        return "utf-8"
    return given


def _is_plainly_utf8(head: bytes) -> bool:
    """Whether the bytes are valid UTF-8 with more than ASCII in them. They may end in the middle of a character."""
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(head).isascii()
    except UnicodeDecodeError:
        return False
