"""What has been learnt by reading a large file whole, kept in the cache so that no later command need do so again.

Checking a bank's files takes longer than most requests do. A receipt holds for as long as the file system says that
the file is the same one and has not been written to. It cannot know of a disk's decay, so `verify` takes no receipt.
"""

from contextlib import suppress
from pathlib import Path

import xxhash

from sentsift.files import cache_folder, write_whole

SMALLEST_FILE_BYTES = 4 << 20
"""A smaller file is read in about the time that its receipt would be."""


class Receipt:
    """One `fact` about a file that should have this checksum. Make it before the file is read."""

    def __init__(self, path: Path, checksum: str, fact: str) -> None:
        status = path.stat()
        self._is_worth_keeping = status.st_size >= SMALLEST_FILE_BYTES
        self._stamp = f"{checksum} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode()
        self._path = cache_folder() / "receipts" / f"{xxhash.xxh3_128_hexdigest(bytes(path.absolute()))}.{fact}"

    def read(self) -> bytes | None:
        """What was kept, or None if nothing was for the file as it now is."""
        with suppress(OSError):
            seal, _, content = self._path.read_bytes().partition(b"\n")
            if seal == self._seal(content):
                return content
        return None

    def keep(self, content: bytes = b"") -> None:
        """A cache that cannot be written only costs time."""
        if self._is_worth_keeping:
            with suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(self._path, self._seal(content) + b"\n" + content)

    def _seal(self, content: bytes) -> bytes:
        """It fits neither another state of the file nor damaged content."""
        return xxhash.xxh3_128_hexdigest(self._stamp + content).encode()
