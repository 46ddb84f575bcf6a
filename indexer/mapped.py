"""Files that are mapped into memory, and telling the system which of their pages are wanted."""

import ctypes
import mmap
from pathlib import Path

import pyarrow as pa

_PROCESS_SYMBOLS = ctypes.pythonapi  # the C library's functions are among them


def mapped(path: Path) -> pa.Buffer:
    """A file's bytes. Unlike Python's own mapping, this keeps no file open, and it too outlasts the file's deletion."""
    with pa.memory_map(str(path)) as file:
        return file.read_buffer()


def request_pages(address: int, size: int) -> None:
    """Start reading just these pages from disk. Touching them unannounced would read their neighbours too."""
    if hasattr(mmap, "MADV_WILLNEED"):
        _advise(address, size, mmap.MADV_WILLNEED)


def release_pages(address: int, size: int) -> None:
    """Stop these pages from counting as this process's memory. The system may still cache them."""
    if hasattr(mmap, "MADV_DONTNEED"):
        _advise(address, size, mmap.MADV_DONTNEED)


def _advise(address: int, size: int, advice: int) -> None:
    page_start = address - address % mmap.PAGESIZE
    length = address + size - page_start
    _PROCESS_SYMBOLS.madvise(ctypes.c_void_p(page_start), ctypes.c_size_t(length), advice)
