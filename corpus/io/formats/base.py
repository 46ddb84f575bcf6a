"""What every input format provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO, ClassVar

import pyarrow as pa

from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.streams import HEAD_BYTES


@dataclass(frozen=True)
class Preview:
    """What is known of a text file before its format is chosen."""

    start: str
    """The file's first 64 KiB or so, decoded, without leading white space. It may end in the middle of a line."""
    named: "type[Format] | None"
    """The format that --format names, or else the one that the file's suffix does."""
    reading: Reading

    @cached_property
    def lines(self) -> list[str]:
        """The lines of `start` that are not blank. Of many, the last is left out, since it may be cut short."""
        lines = [line for line in re.split(r"[\r\n]", self.start) if line.strip()]
        may_be_cut = len(lines) > 1 and len(self.start) > HEAD_BYTES // 8
        return lines[:-1] if may_be_cut else lines

    @property
    def is_undecided(self) -> bool:
        """Whether only the content can tell the format: there is no --format, and the suffix is unknown or vague."""
        if self.reading.options.format is not None:
            return False
        return self.named is None or self.named.is_generic


class Format(ABC):
    """One kind of input file: how to recognise it, and how to read it. `recognise.py` gives the order of the tests."""

    suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings of its files' names, in lower case and with the dot."""
    signature: ClassVar[bytes | None] = None
    """A regular expression for first bytes that no other kind of file has. A match outranks even --format."""
    is_binary: ClassVar[bool] = False
    """Whether its files are not text. They are then known only by their signature, their suffix or --format."""
    is_generic: ClassVar[bool] = False
    """Whether any text can be read in this format, so that its suffix says little about what a file holds."""
    may_have_header: ClassVar[bool] = False
    """Whether it is a table whose first row names its columns, unless --no-header is given."""

    @classmethod
    def recognises(cls, preview: Preview) -> bool:
        """Whether a text file's content shows it to be of this format, whatever it is named.

        True overrules both the suffix and --format, so most formats answer False unless `preview.is_undecided`.
        """
        return False

    @classmethod
    def doubt(cls, preview: Preview) -> str | None:
        """A warning for a file that is about to be read in this format, and may be of another."""
        return None

    @classmethod
    @abstractmethod
    def read(cls, stream: BinaryIO, reading: Reading) -> Iterator[pa.Table]:
        """Give the records of a decompressed file, in batches of a few megabytes, shaped as by `Columns.batch`.

        The stream may be a pipe. Report a record that cannot be read to `reading.damaged`, and raise `InputError`
        if the whole file cannot be.
        """
