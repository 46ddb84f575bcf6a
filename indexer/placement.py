"""Where an opened bank's codes are scanned, and how much memory they may take."""

from dataclasses import dataclass

from sentsift.devices import Device, search_devices
from sentsift.indexer.cluster import Cluster
from sentsift.options import size_in_bytes

MIN_PROCESS_BYTES = 500_000_000
"""What a process needs when it holds no codes at all."""


@dataclass(frozen=True)
class Placement:
    """What the user asked for when opening a bank. `search.scanners` picks the scanner that serves it."""

    devices: tuple[str, ...] = ()
    """The PyTorch devices that scan the codes. With none, FAISS scans them on the CPU."""
    memory: int | None = None
    """The bytes that this process is to stay within."""
    scheduler: str | None = None
    """The address of the Dask scheduler whose workers scan the codes."""

    @classmethod
    def of(cls, device: Device, memory: int | str | None = None, scheduler: str | None = None) -> "Placement":
        """Check a user's options. This connects to the scheduler, so that a wrong address fails at once."""
        if scheduler is not None:
            Cluster.at(scheduler)
        devices = search_devices(device)
        memory_bytes = None if memory is None else size_in_bytes(memory)
        return cls(devices, memory_bytes, scheduler)

    def cautions(self) -> list[str]:
        """Warnings for the user about this placement."""
        if self.memory is None or self.memory >= MIN_PROCESS_BYTES:
            return []
        return ["No codes are held in memory, but sentsift itself may need 500 MB, which is more than --memory."]


IN_MEMORY = Placement()
STREAMED = Placement(memory=0)
"""Keeps no codes in memory. It suits commands that pass over a bank once."""
