"""A bank that may change while it is served."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sentsift.errors import BankError, SentsiftError
from sentsift.files import FileVersion, file_version
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.scanners import preload
from sentsift.indexer.storage.manifest import MANIFEST, Manifest
from sentsift.indexer.storage.store import Store
from sentsift.parallel import abandonable, checking
from sentsift.selection.modes.bank_statistics import BankStatistics
from sentsift.service.log import log

Result = TypeVar("Result")

LOOK_SECONDS = 2
"""How often it looks whether an open file has been written to. A large bank has too many to do so for each request."""
RETRY_SECONDS = 2
"""How long an old generation answers before the new one, which could not be loaded, is tried again."""


class LiveBank:
    """Follows a bank's folder through appends and removals, each of which makes a new generation of the bank.

    Each piece of work sees one generation: the newest when it starts. Threads may share this object.
    """

    def __init__(self, folder: Path, placement: Placement) -> None:
        self.latest = Store.open(folder, placement)
        """The generation that was opened last. Reading this never waits, and does not look for a newer one."""
        self.folder = self.latest.folder
        # Loading the encoder now means that a changed encoder stops the start, and not a request.
        self.latest.encoder.encode(["Any sentence."])
        self._lock = threading.Lock()
        self._loaded_version: FileVersion | None = None  # of the manifest, or None while nothing is fit to answer
        self._next_try = 0.0
        self._next_look = 0.0

    def current(self) -> Store:
        """Give the newest generation, loading it first if the bank has changed."""
        self._look_for_rewritten_files()
        if self._manifest_version() == self._loaded_version:
            return self.latest
        return abandonable(self._load_if_changed)

    def use(self, work: Callable[[Store], Result]) -> Result:
        """Do some work on the newest generation, and once more if a change to the bank made it fail."""
        version_before = self._manifest_version()
        try:
            return work(self.current())
        except BankError:
            if self._manifest_version() == version_before:
                raise
            return work(self.current())  # a purge or a reindex took files away as they were being opened

    def is_ready(self) -> bool:
        """Tell whether a generation is loaded, without waiting for a load that is under way."""
        if not self._lock.locked():
            self.current()
        return self._loaded_version is not None

    def _look_for_rewritten_files(self) -> None:
        """A mapped file that was written to may give wrong rows, so nothing answers until it has been checked again."""
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + LOOK_SECONDS
        store = self.latest
        if any(shard.rewritten_files() for shard in store.shards) and store is self.latest:
            self._loaded_version = None

    def _load_if_changed(self) -> Store:
        # Other requests wait for this load, so it goes on whatever becomes of the request that began it.
        with checking(lambda: None), self._lock:
            version = self._manifest_version()
            if version != self._loaded_version and time.monotonic() >= self._next_try:
                self._reload(version)
            return self.latest

    def _reload(self, version: FileVersion) -> None:
        try:
            store = self.latest.reopened()
            preload(store)
            if store.rows:
                BankStatistics.of(store)  # computed now and cached, so that no request waits for it
                _ = store.query_mean  # a request that paused while computing this would hold up all others
        except (SentsiftError, OSError) as error:
            # After an append the old generation may stand in. After a removal it would give rows that are gone.
            if self._loaded_version is None or not self._has_only_grown():
                self._loaded_version = None
                raise
            log.error("keeping generation %d: %s", self.latest.manifest.generation, error)
            self._next_try = time.monotonic() + RETRY_SECONDS
        else:
            self.latest = store
            self._loaded_version = version
            log.info("ready: generation %d, %d rows", store.manifest.generation, store.rows)

    def _has_only_grown(self) -> bool:
        old = self.latest.manifest
        try:
            new = Manifest.read(self.folder)
        except (SentsiftError, OSError):
            return False
        return new.removals == old.removals and new.shards[: len(old.shards)] == old.shards

    def _manifest_version(self) -> FileVersion:
        return file_version(self.folder / MANIFEST)
