"""A Dask cluster whose workers see the bank's folder under the same path."""

import atexit
import logging
import pickle
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from sentsift.corpus.io.sources import BANK_MARKER
from sentsift.errors import InputError, SentsiftError, ServiceError, cut
from sentsift.indexer.storage.manifest import MANIFEST
from sentsift.parallel import checkpoint, in_parallel
from sentsift.progress import Advance, showing_progress
from sentsift.version import VERSION

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 60
"""How long a cluster may have no worker at all."""
POLL_SECONDS = 0.5
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}/?")


class WorkerLostError(ServiceError):
    """The worker that a task was bound to has left."""


class Cluster:
    def __init__(self, address: str) -> None:
        # Given no address, Dask would start a cluster of its own.
        if not _ADDRESS.fullmatch(address):
            raise InputError(f'"{cut(address, 80)}" is no address of a scheduler. Write it as tcp://HOST:PORT.')
        if not find_spec("distributed"):
            raise InputError('--scheduler needs Dask. In the project\'s folder, run pip install ".[cluster]"')
        from distributed import Client

        self._address = address
        with self._explained():
            self._client = Client(address.rstrip("/"), timeout=CONNECT_SECONDS, set_as_default=False)

    @classmethod
    def at(cls, address: str) -> "Cluster":
        """A process has one connection to each scheduler, and makes it again if it broke."""
        with _lock:
            if address in _connected and _connected[address]._client.status != "running":
                _connected.pop(address)._client.close()
            if address not in _connected:
                _connected[address] = cls(address)
            return _connected[address]

    def workers(self) -> list[str]:
        """Their addresses. It waits a while for the first."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := self._present()):
            if time.monotonic() > deadline:
                raise ServiceError(
                    f"The scheduler at {self._address} has no workers. Start one with: dask worker {self._address}"
                )
            checkpoint()
            time.sleep(POLL_SECONDS)
        return found

    def submit(self, bank: Path, work: Callable[[], Any], worker: str | None = None) -> Any:
        """Dask runs a lost task again elsewhere, unless it is bound to a worker."""
        with self._explained():
            return self._client.submit(_run, VERSION, bank, pickle.dumps(work), pure=False, workers=worker)

    def result(self, future: Any, worker: str | None = None) -> Any:
        from distributed import KilledWorker

        while True:
            with self._explained():
                try:
                    return future.result(POLL_SECONDS)
                except TimeoutError:
                    if future.status == "error":
                        raise
                except KilledWorker:
                    raise WorkerLostError(
                        f"The workers of {self._address} keep dying. Give each more memory, or fewer threads."
                    ) from None
            checkpoint()
            if worker not in [None, *self.workers()]:
                raise WorkerLostError(f"The workers of {self._address} keep leaving. Look at their logs.")

    def _present(self) -> list[str]:
        with self._explained():
            return sorted(self._client.nthreads())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed.comm import CommClosedError

        try:
            yield
        except (SentsiftError, MemoryError):
            raise
        except Exception as error:  # Dask's errors share no base class
            if isinstance(error, OSError) and error.filename and not isinstance(error, CommClosedError):
                raise  # a worker's own, such as a full disk
            cause = "it went away" if isinstance(error, CancelledError) else str(error).strip().partition("\n")[0]
            raise ServiceError(
                f"The cluster at {self._address} cannot be used ({cut(cause or type(error).__name__, 200)}). Check "
                "that its scheduler runs, and that it and its workers have this sentsift and this Dask."
            ) from None


def each(
    work: Callable[[Item, Advance], Result],
    items: Iterable[Item],
    weight: Callable[[Item], int],
    advance: Advance,
    bank: Path,
    scheduler: str | None,
    threads: int | None,
) -> list[Result]:
    """Do the work on this machine's threads, where it moves the bar itself, or on a cluster."""
    if not scheduler:
        return list(in_parallel(lambda item: work(item, advance), items, threads))
    cluster, results = Cluster.at(scheduler), []
    # Dask gives up a task when its future is dropped, as after an error or Ctrl-C.
    waiting = deque((item, cluster.submit(bank, partial(work, item, _unwatched))) for item in items)
    try:
        while waiting:
            item, future = waiting.popleft()
            results.append(cluster.result(future))
            advance(weight(item))
    finally:
        waiting.clear()
    return results


def _unwatched(_: int) -> None:
    pass


def _run(version: str, bank: Path, work: bytes) -> Any:
    """On a worker. The work comes as bytes, so that the scheduler need not load what it holds."""
    if version != VERSION:
        raise ServiceError(f"A worker has sentsift {VERSION}, and this is {version}. Install the same everywhere.")
    if not ((bank / BANK_MARKER).exists() or (bank / MANIFEST).exists()):
        raise ServiceError(f"A worker cannot see {bank}. Put the bank on a file system that all mount at that path.")
    with showing_progress(False):
        return pickle.loads(work)()


def disconnect() -> None:
    while _connected:
        _connected.popitem()[1]._client.close()


@atexit.register
def _leave() -> None:
    """Dask logs tracebacks as it gives up on a scheduler that has gone, of which the user has been told."""
    logging.getLogger("distributed.client").disabled = logging.getLogger("distributed.utils").disabled = True
    disconnect()


_lock = threading.Lock()
_connected: dict[str, Cluster] = {}
