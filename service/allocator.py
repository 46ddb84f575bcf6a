"""Keeping the memory that requests have freed from piling up in the C library."""

import ctypes
import platform

from sentsift.parallel import cores
from sentsift.service.options import MEBIBYTE

# The numbers of `mallopt`'s parameters, from glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8

OWN_MAPPING_BYTES = 4 * MEBIBYTE
"""A larger array goes back to the system as soon as it is freed."""
SPARE_BYTES = 16 * MEBIBYTE
"""The most that a heap keeps free at its end."""


def limit_held_memory() -> None:
    """Call it before threads are started. It does nothing with a C library other than glibc.

    By default glibc deals threads out to eight heaps for each core, and each heap keeps up to 64 MiB of the most that
    it ever held. A busy service would grow for hours, though nothing in it leaks.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_ARENA_MAX, cores())
    mallopt(_M_MMAP_THRESHOLD, OWN_MAPPING_BYTES)
    mallopt(_M_TRIM_THRESHOLD, SPARE_BYTES)


def give_back_free_memory() -> None:
    """Return the gaps within the heaps to the system, which glibc does by itself only for their ends."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
