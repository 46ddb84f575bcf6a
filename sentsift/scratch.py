"""Arrays that are too many to hold."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

HELD_BYTES = 8 << 20


class Scratch:
    """A list of flat arrays, of which all but the first few lie in a nameless temporary file. For one thread."""

    def __init__(self) -> None:
        self.bytes = 0
        self._held: list[NDArray[Any]] = []
        self._filed: list[tuple[int, np.dtype[Any]]] = []

    def append(self, array: NDArray[Any]) -> None:
        self.bytes += array.nbytes
        if self.bytes <= HELD_BYTES:
            self._held.append(array)
        else:
            self._file.seek(0, os.SEEK_END)
            self._file.write(np.ascontiguousarray(array).data)
            self._filed.append((array.nbytes, array.dtype))

    def __iter__(self) -> Iterator[NDArray[Any]]:
        yield from self._held
        place = 0
        for size, kind in self._filed:
            self._file.seek(place)
            yield np.frombuffer(self._file.read(size), kind)
            place += size

    @cached_property
    def _file(self) -> IO[bytes]:
        return nameless_file(self)


def nameless_file(owner: object) -> IO[bytes]:
    """In the temporary folder, for as long as its owner lives."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    weakref.finalize(owner, file.close)
    return file
