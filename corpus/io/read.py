"""The one way in for corpora, examples and exclusions."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from sentsift.corpus.io.in_memory import read_data
from sentsift.corpus.io.reading import MAX_RECORD_BYTES, NotTextError, Reading
from sentsift.corpus.io.recognise import choose_format, formats_by_suffix
from sentsift.corpus.io.records import RECORD
from sentsift.corpus.io.source import Opener, Source
from sentsift.corpus.io.streams import STREAM_ERRORS, decompressed
from sentsift.corpus.text.normalise import as_mask
from sentsift.errors import InputError
from sentsift.progress import Advance

SUFFIXES = frozenset(formats_by_suffix())
"""The suffixes that name a format."""


def read(source: Source, reading: Reading, advance: Advance = lambda _: None) -> Iterator[pa.Table]:
    """Give a source's records in batches (see `Columns.batch`), and tell `advance` how many more bytes were read."""
    try:
        batches = read_data(source.data, reading) if source.open is None else _read_file(source.open, reading, advance)
        for batch in batches:
            yield _without_oversized(batch, reading)
    except UnicodeError as error:
        raise InputError(f"{source.name} holds text that is not valid Unicode ({error}). Mend it.") from None
    except PermissionError:
        raise InputError(f"{source.name} may not be read. Check its permissions.") from None
    except STREAM_ERRORS as error:
        raise InputError(
            f"{source.name} cannot be read to its end ({error}). It is cut short or corrupt: get it again."
        ) from None


def _read_file(open_file: Opener, reading: Reading, advance: Advance) -> Iterator[pa.Table]:
    with open_file() as raw:
        head, stream = decompressed(raw)
        if not head:
            raise NotTextError(f"{reading.name} is empty. Check that it was written.")
        file_format = choose_format(head, reading)
        bytes_read = 0
        for batch in file_format.read(stream, reading):
            # A pipe cannot tell its position, and a Parquet reader may move backwards.
            new_bytes = max(0, raw.tell() - bytes_read) if raw.seekable() else batch.nbytes
            advance(new_bytes)
            bytes_read += new_bytes
            yield batch


def _without_oversized(batch: pa.Table, reading: Reading) -> pa.Table:
    is_oversized = as_mask(pc.greater(pc.binary_length(batch["text"]), MAX_RECORD_BYTES))
    if RECORD in batch.schema.names and batch[RECORD].type == pa.string():
        is_oversized |= as_mask(pc.greater(pc.binary_length(batch[RECORD]), MAX_RECORD_BYTES))
    if not is_oversized.any():
        return batch
    for line in batch["line"].filter(is_oversized).to_pylist():
        reading.oversized(line)
    return batch.filter(~is_oversized)
