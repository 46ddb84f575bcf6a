"""A bank that may change while it is served."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from sentsift.errors import BankError, SentsiftError
from sentsift.indexer.search.placement import Placement
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.manifest import MANIFEST, Manifest
from sentsift.indexer.storage.shard import Shard
from sentsift.indexer.storage.store import Store
from sentsift.parallel import checking, in_parallel
from sentsift.selection.modes.bank_statistics import Background
from sentsift.service.failures import log

Result = TypeVar("Result")

RETRY_SECONDS = 2


class LiveBank:
    """Each piece of work gets one generation: the newest when it starts."""

    def __init__(self, folder: Path, placement: Placement) -> None:
        self.latest = Store.open(folder, placement)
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
            return work(self.current())  # a purge or a reindex took files away as they were being opened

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
    """Check and open every file. From then on the store answers whatever becomes of those that it holds."""

    def load(shard: Shard) -> None:
        _ = shard.text, shard.vectors
        if store.placement.scans_here:
            with shard.slot():
                _ = shard.index

    list(in_parallel(load, store.shards))
    _ = store.lists
    if store.rows:
        if not store.placement.scans_here:  # a first search loads the codes where they are scanned
            Search(store, Scope(store), np.ones((1, store.manifest.encoder.dimensions))).roughly(np.array([1]))
        Background.of(store)
    return store
