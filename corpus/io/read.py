"""The one way in for corpora, examples and exclusions."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.io.columns import Columns, has_text
from sentsift.corpus.io.formats.delimited import cells, read_delimited
from sentsift.corpus.io.formats.json_formats import read_json_array, read_json_lines
from sentsift.corpus.io.formats.tables import read_arrow, read_data, read_parquet, read_xlsx
from sentsift.corpus.io.lines import BYTE_ORDER_MARKS, ENCODING_REMEDY, read_lines
from sentsift.corpus.io.reading import MAX_RECORD_BYTES, NotTextError, Reading
from sentsift.corpus.io.sources import Source
from sentsift.corpus.io.streams import COMPRESSED_SUFFIXES, STREAM_ERRORS, decompressed
from sentsift.corpus.options import FormatName
from sentsift.corpus.text.normalise import as_mask
from sentsift.errors import InputError
from sentsift.progress import Advance

SUFFIXES: dict[str, FormatName] = {
    ".txt": "text",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
    ".xlsx": "xlsx",
}
_MAGIC: dict[bytes, FormatName] = {rb"PAR1\x15": "parquet", rb"ARROW1\0|\xff\xff\xff\xff": "arrow"}
_NOT_TEXT = {
    rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\0 ]": "is an archive. Unpack it first",
    rb"\xd0\xcf\x11\xe0": "is an old Office file. Save it as xlsx, CSV or text",
    rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a|\x7fELF|SQLite format 3\0": "is not text. Extract its text first",
}


def read(source: Source, reading: Reading, advance: Advance = lambda _: None) -> Iterator[pa.Table]:
    """Give a source's records in batches (see `Columns.batch`), telling `advance` of the bytes read."""
    try:
        batches = read_data(source.data, reading) if source.open is None else _read_file(source, reading, advance)
        for batch in batches:
            oversized = as_mask(pc.greater(pc.binary_length(batch["text"]), MAX_RECORD_BYTES))
            for line in batch["line"].filter(oversized).to_pylist():
                reading.oversized(line)
            yield batch.filter(~oversized) if oversized.any() else batch
    except UnicodeError as error:
        raise InputError(f"{source.name} holds text that is not valid Unicode ({error}). Mend it.") from None
    except PermissionError:
        raise InputError(f"{source.name} may not be read. Check its permissions.") from None
    except STREAM_ERRORS as error:
        raise InputError(
            f"{source.name} cannot be read to its end ({error}). It is cut short or corrupt: get it again."
        ) from None


def _read_file(source: Source, reading: Reading, advance: Advance) -> Iterator[pa.Table]:
    assert source.open is not None
    with source.open() as raw:
        head, stream = decompressed(raw)
        if not head:
            raise NotTextError(f"{source.name} is empty. Check that it was written.")
        done = 0
        for batch in _READERS[_format(head, reading)](stream, reading):
            position = max(done, raw.tell()) if raw.seekable() else done + batch.nbytes
            advance(position - done)
            done = position
            yield batch


def _format(head: bytes, reading: Reading) -> FormatName:
    """Go by the first bytes where they are certain, then by --format, the name, and the first line."""
    for magic, certain in _MAGIC.items():
        if re.match(magic, head):
            return certain
    suffixes = [
        suffix
        for suffix in PurePath(reading.name.lower().partition("?")[0]).suffixes
        if suffix not in COMPRESSED_SUFFIXES
    ]
    named = reading.options.format or SUFFIXES.get(suffixes[-1] if suffixes else "")
    if named in ("xlsx", "parquet", "arrow"):
        return named
    marked = next((name for mark, name in BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)
    _refuse_binary(head, reading, decodable=bool(marked or reading.options.encoding))
    start = head.decode(marked or reading.options.encoding or "utf-8", "replace").lstrip("\ufeff \t\r\n")
    if named in ("json", "jsonl"):
        return "json" if re.match(r"\[|\{\s*[\r\n]", start) or _wraps_records(start) else "jsonl"
    if named is None and re.match(r'\[\s*\{\s*"', start):
        return "json"
    if reading.options.format is None and named in (None, "text") and re.match(r'\{\s*"[^"]*"\s*:', start):
        return "jsonl"
    if reading.options.format is None and named in (None, "text"):
        names, _ = cells(re.split(r"[\r\n]", start[:1000])[0], reading)
        is_header = has_text(names, reading) and len(names) > 1 and all(len(name.split()) <= 2 for name in names)
        if is_header or (named is None and (reading.options.text_field or reading.fields)):
            return "csv"
    return named or "text"


def _wraps_records(start: str) -> bool:
    """Whether the file is one object around an array of records, as in {"data": [{...}]}."""
    line, _, rest = start.partition("\n")
    return not rest.strip() and bool(re.match(r'\{\s*"(data|rows|records|examples)"\s*:\s*\[\s*\{', line))


def _refuse_binary(head: bytes, reading: Reading, decodable: bool) -> None:
    for magic, what in _NOT_TEXT.items():
        if re.match(magic, head):
            raise NotTextError(f"{reading.name} {what}.")
    if decodable or reading.options.format == "text":
        return
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 8, 20 * min(even, odd), 3):
        raise InputError(f"{reading.name} looks like UTF-16 with no byte-order mark. {ENCODING_REMEDY}.")
    if len(re.findall(rb"[\0-\x08\x0e-\x19]", head)) > max(len(head) / 20, 16):
        raise NotTextError(f"{reading.name} is not text. If it is, pass --encoding or --format text.")


def _read_text(stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
    if reading.fields or reading.all_fields or isinstance(reading.labels, str):
        Columns.find(["text"], reading)  # raises: lines have no columns
    for lines, numbers in read_lines(stream, reading):
        yield pa.table({"text": lines, "line": numbers})


_READERS: dict[FormatName, Callable[[BinaryIO, Reading], Iterator[pa.Table]]] = {
    "text": _read_text,
    "jsonl": read_json_lines,
    "json": read_json_array,
    "csv": read_delimited,
    "tsv": read_delimited,
    "parquet": read_parquet,
    "arrow": read_arrow,
    "xlsx": read_xlsx,
}
