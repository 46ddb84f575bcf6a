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

_NO_CACHE = OSError, RuntimeError  # the second if the user has no home folder
_in_this_process: dict[tuple[Path, str], tuple[bytes, bytes]] = {}
"""By path and fact, a stamp and what was kept. Even with no cache, a process reads a file whole only once."""


class Receipt:
    """One `fact` about a file that should have this checksum. Make it before the file is read."""

    def __init__(self, path: Path, checksum: str, fact: str) -> None:
        self._path = path.absolute()
        self._fact = fact
        self._stamp = _stamp_of(path, checksum)

    def read(self) -> bytes | None:
        """What was kept, or None if nothing was for the file as it now is."""
        if self._stamp is None:
            return None
        stamp, content = _in_this_process.get((self._path, self._fact), (None, b""))
        if stamp == self._stamp:
            return content
        with suppress(*_NO_CACHE):
            seal, _, content = self._place_in_cache().read_bytes().partition(b"\n")
            if seal == _seal(self._stamp, content):
                return content
        return None

    def keep(self, content: bytes = b"") -> None:
        if self._stamp is None:
            return
        _in_this_process[self._path, self._fact] = self._stamp, content
        with suppress(*_NO_CACHE):
            place = self._place_in_cache()
            place.parent.mkdir(parents=True, exist_ok=True)
            write_whole(place, _seal(self._stamp, content) + b"\n" + content)

    def _place_in_cache(self) -> Path:
        return cache_folder() / "receipts" / f"{xxhash.xxh3_128_hexdigest(bytes(self._path))}.{self._fact}"


def _stamp_of(path: Path, checksum: str) -> bytes | None:
    """What tells this state of the file from any other, or None if it is missing or too small to get a receipt."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if status.st_size < SMALLEST_FILE_BYTES:
        return None
    return f"{checksum} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode()


def _seal(stamp: bytes, content: bytes) -> bytes:
    """It fits neither another state of the file nor damaged content."""
    return xxhash.xxh3_128_hexdigest(stamp + content).encode()
