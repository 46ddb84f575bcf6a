"""Keeping a bank's codes within a limit on memory."""

import threading
from collections.abc import Sequence
from itertools import accumulate

from sentsift.indexer.storage.manifest import ShardEntry
from sentsift.parallel import cores

WORKING_BYTES = 1_000_000_000
"""What is set aside for the program, its encoder and a request."""
OPEN_TEXT_BYTES = 600_000
"""What an opened shard of text takes, mostly for its compression dictionary."""
MIN_SLOTS = 2
"""So that one shard can be read while another is scanned."""


class MemoryBudget:
    """Divides the bytes that codes may take between shards that stay in memory and shards that are streamed.

    The first `held_shards` stay. Each of the others is read for every scan, and takes one of the `slots` meanwhile.
    """

    def __init__(self, code_bytes: int, shards: Sequence[ShardEntry], threads: int) -> None:
        sizes = [shard.index.bytes for shard in shards]
        largest = max(sizes, default=1)
        # One slot more than threads lets the next shard be read while all threads scan.
        slot_count = max(MIN_SLOTS, min(threads + 1, code_bytes // largest))
        self.slots = threading.Semaphore(slot_count)
        if sum(sizes) <= code_bytes:
            self.held_shards = len(sizes)
        else:
            room = code_bytes - slot_count * largest
            self.held_shards = len([total for total in accumulate(sizes) if total <= room])

    @classmethod
    def for_process(cls, memory: int, shards: Sequence[ShardEntry]) -> "MemoryBudget":
        """The budget of a process that is to stay within `memory` bytes in all."""
        code_bytes = memory - WORKING_BYTES - OPEN_TEXT_BYTES * len(shards)
        return cls(code_bytes, shards, cores())
