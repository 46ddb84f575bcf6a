"""Temporary storage on disk, for arrays that would take too much memory."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

HELD_BYTES = 8 << 20
"""How much of a `Scratch` stays in memory."""


class Scratch:
    """A list of flat arrays, of which all but the first few lie in a temporary file. It is for one thread.

    Attributes:
        bytes: The size of all the arrays together.
    """

    def __init__(self) -> None:
        self.bytes = 0
        self._in_memory: list[NDArray[Any]] = []
        self._on_disk: list[tuple[int, np.dtype[Any]]] = []  # each array's bytes and type

    def append(self, array: NDArray[Any]) -> None:
        self.bytes += array.nbytes
        if self.bytes <= HELD_BYTES:
            self._in_memory.append(array)
        else:
            self._file.seek(0, os.SEEK_END)
            self._file.write(np.ascontiguousarray(array).data)
            self._on_disk.append((array.nbytes, array.dtype))

    def __iter__(self) -> Iterator[NDArray[Any]]:
        yield from self._in_memory
        offset = 0
        for size, dtype in self._on_disk:
            self._file.seek(offset)
            yield np.frombuffer(self._file.read(size), dtype)
            offset += size

    @cached_property
    def _file(self) -> IO[bytes]:
        return nameless_file(self)


def nameless_file(owner: object) -> IO[bytes]:
    """Open a temporary file that has no name, and so cannot be left behind. It is closed when `owner` is freed."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    weakref.finalize(owner, file.close)
    return file
