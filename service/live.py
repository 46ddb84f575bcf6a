"""A bank that may change while it is served."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sentsift.errors import BankError, SentsiftError
from sentsift.indexer.manifest import MANIFEST
from sentsift.indexer.store import Store
from sentsift.parallel import in_parallel
from sentsift.selection.background import Background

Result = TypeVar("Result")


class LiveBank:
    """Each piece of work gets one generation: the newest when it starts."""

    def __init__(self, folder: Path, devices: tuple[str, ...]) -> None:
        self.latest = Store.open(folder, devices)
        self.latest.encoder.encode(["Load it now, so that a changed encoder stops the start and not a request."])
        self._lock = threading.Lock()
        self._loaded: tuple[int, ...] | None = None

    def current(self) -> Store:
        with self._lock:
            if (stamp := self._stamp()) != self._loaded:
                try:
                    self.latest = self.latest.reopened()
                    _load(self.latest)
                except (SentsiftError, OSError):
                    self._loaded = None
                    raise
                self._loaded = stamp
            return self.latest

    def use(self, work: Callable[[Store], Result]) -> Result:
        stamp = self._stamp()
        try:
            return work(self.current())
        except BankError:
            if stamp == self._stamp():
                raise
            return work(self.current())  # a purge took files away as they were being opened

    def is_ready(self) -> bool:
        """Never waits for a load that is under way."""
        if not self._lock.locked():
            self.current()
        return self._loaded is not None

    def _stamp(self) -> tuple[int, ...]:
        try:
            facts = (self.latest.folder / MANIFEST).stat()
        except OSError:
            return ()
        return facts.st_ino, facts.st_mtime_ns, facts.st_size


def _load(store: Store) -> None:
    """Check and open every file. From then on the store answers whatever becomes of them."""
    list(in_parallel(lambda shard: (shard.text, store.devices or shard.index), store.shards))
    if store.rows:
        Background.of(store)
