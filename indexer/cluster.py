"""Running work on a Dask cluster whose workers see the bank's folder under the same path."""

import asyncio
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
from typing import Any, TypeAlias, TypeVar

from sentsift.corpus.io.sources import BANK_MARKER
from sentsift.errors import InputError, SentsiftError, ServiceError, cut
from sentsift.indexer.layout import MANIFEST
from sentsift.parallel import checkpoint, in_parallel
from sentsift.progress import Advance, showing_progress
from sentsift.version import VERSION

Item = TypeVar("Item")
Result = TypeVar("Result")
Shared = TypeVar("Shared")
DaskFuture: TypeAlias = Any

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 60
"""How long a cluster may have no worker at all."""
POLL_SECONDS = 0.5
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}/?")

_connections: dict[str, "Cluster"] = {}
_connections_lock = threading.Lock()


class WorkerLostError(ServiceError):
    """The worker that a task was running on has died or left."""


class Cluster:
    """A connection to a Dask scheduler. Get one from `Cluster.at`."""

    def __init__(self, address: str) -> None:
        # Given an empty address, Dask would start a cluster of its own.
        if not _ADDRESS.fullmatch(address):
            raise InputError(f'"{cut(address, 80)}" is no address of a scheduler. Write it as tcp://HOST:PORT.')
        if not find_spec("distributed"):
            raise InputError('--scheduler needs Dask. In the project\'s folder, run pip install ".[cluster]"')
        from distributed import Client

        logging.getLogger("distributed.client").addFilter(_is_no_cancellation)
        self._address = address
        with self._explaining_errors():
            self._client = Client(address.rstrip("/"), timeout=CONNECT_SECONDS, set_as_default=False)

    @classmethod
    def at(cls, address: str) -> "Cluster":
        """This process's one connection to a scheduler. It is made when first needed, and again if it broke."""
        with _connections_lock:
            if address in _connections and _connections[address]._client.status != "running":
                _connections.pop(address).close()
            if address not in _connections:
                _connections[address] = cls(address)
            return _connections[address]

    def close(self) -> None:
        self._client.close()

    def workers(self) -> list[str]:
        """The workers' addresses. If there are none, this waits up to `PATIENCE_SECONDS` for the first."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with self._explaining_errors():
                addresses = sorted(self._client.nthreads())
            if addresses:
                return addresses
            if time.monotonic() > deadline:
                raise ServiceError(
                    f"The scheduler at {self._address} has no workers. Start one with: dask worker {self._address}"
                )
            checkpoint()
            time.sleep(POLL_SECONDS)

    def submit(self, bank: Path | None, work: Callable[[], Any], worker: str | None = None) -> DaskFuture:
        """Start a task. If its worker is lost Dask runs it again on another, unless it is bound to one `worker`."""
        with self._explaining_errors():
            return self._client.submit(_run, VERSION, bank, pickle.dumps(work), pure=False, workers=worker)

    def result(self, future: DaskFuture, worker: str | None = None) -> Any:
        """Wait for a task. This raises `WorkerLostError` if the `worker` that the task is bound to leaves."""
        from distributed import KilledWorker

        while True:
            with self._explaining_errors():
                try:
                    return future.result(POLL_SECONDS)
                except TimeoutError:
                    if future.status == "error":  # the task itself raised it
                        raise
                except KilledWorker:
                    raise WorkerLostError(
                        f"The workers of {self._address} keep dying. Give each more memory, or fewer threads."
                    ) from None
            checkpoint()
            present = self.workers()  # raises if the cluster stays without workers
            if worker is not None and worker not in present:
                raise WorkerLostError(f"The workers of {self._address} keep leaving. Look at their logs.")

    def map_with(
        self, make_shared: Callable[[], Shared], function: Callable[[Shared, Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Like `map`, on workers that need see no files. What all calls share is made once, and stays on them."""
        shared = self.submit(None, make_shared)
        self.result(self._client.submit(bool, shared))  # Another release is refused before any item is sent.
        most_pending = 2 * sum(self._client.nthreads().values())
        pending: deque[DaskFuture] = deque()
        for item in items:
            with self._explaining_errors():
                pending.append(self._client.submit(_call, function, shared, pickle.dumps(item), pure=False))
            if len(pending) >= most_pending:
                yield self.result(pending.popleft())
        while pending:
            yield self.result(pending.popleft())

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        """Turn Dask's errors into a `ServiceError`. Those of the work itself pass as they are."""
        from distributed.comm import CommClosedError

        try:
            yield
        except (SentsiftError, MemoryError):
            raise
        except Exception as error:  # Dask's errors share no base class
            if isinstance(error, OSError) and error.filename and not isinstance(error, CommClosedError):
                raise  # a worker's own, such as a full disk
            raise ServiceError(
                f"The cluster at {self._address} cannot be used ({cut(_cause_of(error), 200)}). Check "
                "that its scheduler runs, and that it and its workers have this sentsift and this Dask."
            ) from None


def map_here_or_on_cluster(
    work: Callable[[Item, Advance], Result],
    items: Iterable[Item],
    *,
    weight: Callable[[Item], int],
    advance: Advance,
    bank: Path,
    scheduler: str | None,
    threads: int | None,
) -> list[Result]:
    """Do the work for each item: on the workers of the `scheduler`, or if there is none on this machine's threads.

    On this machine the work moves the progress bar itself. A worker cannot reach the bar, so it moves by an item's
    `weight` when the item's result arrives.
    """
    if not scheduler:
        return list(in_parallel(lambda item: work(item, advance), items, threads))
    cluster = Cluster.at(scheduler)
    pending = deque((item, cluster.submit(bank, partial(work, item, ignore_progress))) for item in items)
    results = []
    try:
        while pending:
            item, future = pending.popleft()
            results.append(cluster.result(future))
            advance(weight(item))
    finally:
        pending.clear()  # after an error or Ctrl-C, Dask gives up the tasks whose futures are dropped
    return results


def ignore_progress(_amount: int) -> None:
    """An `Advance` for work that moves no bar."""


def disconnect() -> None:
    """Close this process's connections to all schedulers."""
    while _connections:
        _, cluster = _connections.popitem()
        cluster.close()


def _run(version: str, bank: Path | None, work: bytes) -> Any:
    """Run a task on a worker, if the client that sent it has the worker's release.

    Dask sends this function by name, and the worker runs its own copy. So its module, its name and its arguments
    must be the same in every release: then two releases always get as far as comparing their versions. The work
    comes as bytes because it may name modules that another release lacks, and so that the scheduler need not load it.
    """
    if version != VERSION:
        raise ServiceError(f"A worker has sentsift {VERSION}, and this is {version}. Install the same everywhere.")
    if bank is not None and not ((bank / BANK_MARKER).exists() or (bank / MANIFEST).exists()):
        raise ServiceError(f"A worker cannot see {bank}. Put the bank on a file system that all mount at that path.")
    with showing_progress(False):
        return pickle.loads(work)()


def _call(function: Callable[[Any, Any], Any], shared: Any, item: bytes) -> Any:
    return function(shared, pickle.loads(item))


def _cause_of(error: Exception) -> str:
    if isinstance(error, CancelledError):
        return "it went away"
    first_line = str(error).strip().partition("\n")[0]
    return first_line or type(error).__name__


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """Dask logs a traceback when a client is closed while it tries to reconnect, although that is no failure."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


@atexit.register
def _disconnect_quietly() -> None:
    """Dask logs tracebacks as it gives up on a scheduler that has gone, but the user has already been told of that."""
    for name in "distributed.client", "distributed.utils":
        logging.getLogger(name).disabled = True
    disconnect()
