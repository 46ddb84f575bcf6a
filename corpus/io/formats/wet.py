"""WET, in which Common Crawl publishes the text of its pages."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from sentsift.corpus.io.columns import Columns
from sentsift.corpus.io.encoding import BLOCK_BYTES
from sentsift.corpus.io.formats.base import Format
from sentsift.corpus.io.lines import UNDECODABLE
from sentsift.corpus.io.reading import MAX_RECORD_BYTES, NotTextError, Reading
from sentsift.errors import InputError

FIELDS = {"url": "WARC-Target-URI", "date": "WARC-Date", "language": "WARC-Identified-Content-Language"}
"""The columns beside the text, and the header that each comes from."""

Page = dict[str, Any]


class Wet(Format):
    """Each page is a record. Its `line` is its place among the pages."""

    suffixes = (".wet",)
    signature = rb"WARC/[01]\.[0-9]+\r?\n"
    is_binary = True

    @classmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        columns = Columns.fixed(["text", *FIELDS], reading)
        pages: list[Page] = []
        characters = 0
        for page in _pages(stream, reading):
            pages.append(page)
            characters += len(page["text"]) + len(page["url"] or "")
            if characters >= BLOCK_BYTES:
                yield _batch(pages, columns)
                pages = []
                characters = 0
        if pages:
            yield _batch(pages, columns)


def _batch(pages: list[Page], columns: Columns) -> pa.Table:
    return columns.batch_of_records(pages, np.array([page["number"] for page in pages]))


def _pages(stream: BinaryIO, reading: Reading) -> Iterator[Page]:
    try:
        from fastwarc.warc import ArchiveIterator, WarcRecordType
    except ImportError:
        remedy = 'In the project\'s folder, run pip install ".[crawl]"'
        raise InputError(f"{reading.name} is a WET file, which needs fastwarc. {remedy}.") from None

    number = 0
    counted_stream = _CountedStream(stream)
    for record in ArchiveIterator(counted_stream, parse_http=False, stream_detect=False):
        if record.record_type == WarcRecordType.response and number == 0:
            raise NotTextError(f"{reading.name} holds pages as they were crawled. Use the WET file of their text.")
        if record.record_type != WarcRecordType.conversion:
            continue
        number += 1
        if record.content_length > MAX_RECORD_BYTES:
            reading.oversized(number)
            continue
        content = record.reader.read()
        if len(content) < record.content_length:
            raise EOFError(f"page {number} is not whole")
        try:
            text = content.decode()
        except UnicodeDecodeError:
            reading.damaged([number], UNDECODABLE, "Get the file again")
            continue
        yield {"text": text, "number": number} | {name: record.headers.get(key) for name, key in FIELDS.items()}
    if not counted_stream.ends_in_blank_line:  # fastwarc takes a header that is cut short for the file's end
        raise EOFError("the last record is not whole")


class _CountedStream(io.RawIOBase):
    """A stream that can tell its position even if it is a pipe, as fastwarc demands."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._position = 0
        self._last_bytes = b""

    @property
    def ends_in_blank_line(self) -> bool:
        return self._last_bytes.replace(b"\r", b"").endswith(b"\n\n")

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        self._position += len(data)
        self._last_bytes = (self._last_bytes + data[-4:])[-4:]
        return data

    def tell(self) -> int:
        return self._position
