"""Where an opened bank's codes are scanned, and how many of them stay in memory."""

import ctypes
import mmap
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from sentsift.devices import Device, search_devices
from sentsift.indexer.storage.manifest import ShardEntry
from sentsift.options import size_in_bytes
from sentsift.parallel import cores

LEAST_BYTES = 500_000_000
"""What a process needs with no codes at all."""
WORKING_BYTES = 1_000_000_000
"""What is set aside for the program, its encoder and a request."""
DICTIONARY_BYTES = 600_000
"""What an opened shard of text takes."""


@dataclass(frozen=True)
class Placement:
    devices: tuple[str, ...] = ()
    """The PyTorch devices that scan the codes. With none, FAISS does."""
    memory: int | None = None
    """The bytes that this process is to stay within."""
    scheduler: str | None = None
    """The Dask scheduler whose workers scan the codes."""

    @classmethod
    def of(cls, device: Device, memory: int | str | None = None, scheduler: str | None = None) -> "Placement":
        if scheduler is not None:
            from sentsift.indexer.cluster import Cluster

            Cluster.at(scheduler)
        return cls(search_devices(device), None if memory is None else size_in_bytes(memory), scheduler)

    @property
    def scans_here(self) -> bool:
        return not (self.devices or self.scheduler)

    def cautions(self) -> list[str]:
        if self.memory is None or self.memory >= LEAST_BYTES:
            return []
        return ["No codes are held in memory, but sentsift itself may need 500 MB, which is more than --memory."]


IN_MEMORY = Placement()
STREAMED = Placement(memory=0)


class Budget:
    """The first shards keep their codes. The others are read for each scan, as many at once as there are slots."""

    def __init__(self, spare: int, shards: Sequence[ShardEntry], threads: int) -> None:
        sizes = [shard.index.bytes for shard in shards]
        slots = max(2, min(threads + 1, spare // max(sizes, default=1)))
        room = spare if sum(sizes) <= spare else spare - slots * max(sizes, default=0)
        self.held = sum(total <= room for total in accumulate(sizes))
        self.slots = threading.Semaphore(slots)

    @classmethod
    def within(cls, memory: int, shards: Sequence[ShardEntry]) -> "Budget":
        return cls(memory - WORKING_BYTES - DICTIONARY_BYTES * len(shards), shards, cores())


def hand_back(address: int, size: int) -> None:
    """Stop a mapped file's pages from counting as this process's memory. The system may still cache them."""
    if hasattr(mmap, "MADV_DONTNEED"):
        start = address - address % mmap.PAGESIZE
        _LIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(address + size - start), mmap.MADV_DONTNEED)


_LIBC = ctypes.pythonapi  # the process's own symbols, the C library's among them
