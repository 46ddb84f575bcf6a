"""Choosing the format in which a file is read."""

import re
from pathlib import PurePath

from sentsift.corpus.io.encoding import ENCODING_REMEDY, marked_encoding
from sentsift.corpus.io.formats.base import Format, Preview
from sentsift.corpus.io.formats.table import DEFAULT_FORMAT, FORMATS
from sentsift.corpus.io.reading import NotTextError, Reading
from sentsift.corpus.io.streams import COMPRESSED_SUFFIXES
from sentsift.errors import InputError

# The first bytes of files that no format reads, and what to say of them.
_UNREADABLE = {
    rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\0 ]": "is an archive. Unpack it first",
    rb"\xd0\xcf\x11\xe0": "is an old Office file. Save it as xlsx, CSV or text",
    rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a|\x7fELF|SQLite format 3\0": "is not text. Extract its text first",
}
_CONTROL_CHARACTER = re.compile(rb"[\0-\x08\x0e-\x19]")


def choose_format(head: bytes, reading: Reading) -> type[Format]:
    """Choose from a file's first bytes, its name and --format. The first of these that applies decides:

    1. A format's signature is at the start of the file.
    2. --format, or else the suffix, names a binary format.
    3. A format recognises the start of the text.
    4. --format, or else the suffix, names a format.
    5. It is plain text.
    """
    formats = [FORMATS[name] for name in FORMATS]
    for file_format in formats:
        if file_format.signature is not None and re.match(file_format.signature, head):
            return file_format

    named = _named_format(reading)
    if named is not None and named.is_binary:
        return named

    preview = Preview(_start_of_text(head, reading), named, reading)
    for file_format in formats:
        if file_format.recognises(preview):
            return file_format
    chosen = named or FORMATS[DEFAULT_FORMAT]
    if doubt := chosen.doubt(preview):
        reading.doubts.append(doubt)
    return chosen


def formats_by_suffix() -> dict[str, type[Format]]:
    """Every known suffix with its format. Of two formats that claim one, the earlier in the table has it."""
    formats: dict[str, type[Format]] = {}
    for name in FORMATS:
        for suffix in FORMATS[name].suffixes:
            formats.setdefault(suffix, FORMATS[name])
    return formats


def _named_format(reading: Reading) -> type[Format] | None:
    if reading.options.format is not None:
        return FORMATS[reading.options.format]
    without_query = reading.name.lower().partition("?")[0]  # the name may be a URL
    suffixes = [suffix for suffix in PurePath(without_query).suffixes if suffix not in COMPRESSED_SUFFIXES]
    if not suffixes:
        return None
    return formats_by_suffix().get(suffixes[-1])


def _start_of_text(head: bytes, reading: Reading) -> str:
    """Decode a file's first bytes, or refuse it if they are not text."""
    for signature, verdict in _UNREADABLE.items():
        if re.match(signature, head):
            raise NotTextError(f"{reading.name} {verdict}.")

    encoding = marked_encoding(head) or reading.options.encoding
    is_declared_text = encoding is not None or reading.options.format == DEFAULT_FORMAT
    if not is_declared_text:
        if _looks_like_utf16(head):
            raise InputError(f"{reading.name} looks like UTF-16 with no byte-order mark. {ENCODING_REMEDY}.")
        if _looks_binary(head):
            raise NotTextError(f"{reading.name} is not text. If it is, pass --encoding or --format text.")
    return head.decode(encoding or "utf-8", "replace").lstrip("\ufeff \t\r\n")


def _looks_like_utf16(head: bytes) -> bool:
    """Latin letters in UTF-16 have a zero as every other byte: many zeros, nearly all at even places or all at odd."""
    fewer, more = sorted([head[::2].count(0), head[1::2].count(0)])
    return more > max(len(head) / 8, 20 * fewer, 3)


def _looks_binary(head: bytes) -> bool:
    """Whether over one byte in twenty, and more than a handful, are control characters that text does not use."""
    return len(_CONTROL_CHARACTER.findall(head)) > max(len(head) / 20, 16)
