"""A bank that may change while it is served."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from sentsift.errors import BankError, SentsiftError
from sentsift.indexer.manifest import MANIFEST, Manifest
from sentsift.indexer.store import Store
from sentsift.parallel import checking, in_parallel
from sentsift.selection.background import Background
from sentsift.service.failures import log

Result = TypeVar("Result")

RETRY_SECONDS = 2


class LiveBank:
    """Each piece of work gets one generation: the newest when it starts."""

    def __init__(self, folder: Path, devices: tuple[str, ...]) -> None:
        self.latest = Store.open(folder, devices)
        self.latest.encoder.encode(["Load it now, so that a changed encoder stops the start and not a request."])
        self._lock = threading.Lock()
        self._loaded: tuple[int, ...] | None = None
        self._next_try = 0.0

    def current(self) -> Store:
        with checking(lambda: None), self._lock:  # others wait for this, so it must neither pause nor be dropped
            if (stamp := self._stamp()) != self._loaded and time.monotonic() >= self._next_try:
                try:
                    self.latest, self._loaded = _loaded(self.latest.reopened()), stamp
                    log.info("ready: generation %d, %d rows", self.latest.manifest.generation, self.latest.rows)
                except (SentsiftError, OSError) as error:
                    if self._loaded is None or not self._has_only_grown():
                        self._loaded = None
                        raise
                    log.error("keeping generation %d: %s", self.latest.manifest.generation, error)
                    self._next_try = time.monotonic() + RETRY_SECONDS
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

    def _has_only_grown(self) -> bool:
        """Then the old generation may stand in for one that cannot be loaded, as it gives no row that was removed."""
        with suppress(SentsiftError, OSError):
            old, new = self.latest.manifest, Manifest.read(self.latest.folder)
            return new.removals == old.removals and new.shards[: len(old.shards)] == old.shards
        return False

    def _stamp(self) -> tuple[int, ...]:
        try:
            facts = (self.latest.folder / MANIFEST).stat()
        except OSError:
            return ()
        return facts.st_ino, facts.st_mtime_ns, facts.st_size


def _loaded(store: Store) -> Store:
    """Check and open every file. From then on the store answers whatever becomes of them."""
    list(in_parallel(lambda shard: (shard.text, shard.vectors, store.devices or shard.index), store.shards))
    if store.devices:
        from sentsift.indexer.resident import Resident

        Resident.of(store)
    if store.rows:
        Background.of(store)
    return store
