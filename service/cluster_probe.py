"""Whether the Dask cluster that a service searches on can be used."""

import threading
from concurrent.futures import Future
from contextlib import suppress

from sentsift.errors import SentsiftError
from sentsift.indexer.cluster import Cluster

ANSWER_SECONDS = 2


class ClusterProbe:
    """Asks a scheduler for its workers. One that has died or hangs is slow to fail, so callers share one question."""

    def __init__(self, scheduler: str) -> None:
        self._scheduler = scheduler
        self._lock = threading.Lock()
        self._question: Future[bool] | None = None

    def has_workers(self) -> bool:
        """Tell whether the scheduler answers within `ANSWER_SECONDS`, and has a worker."""
        with self._lock:
            if self._question is None or self._question.done():
                self._question = Future()
                threading.Thread(target=self._ask, args=[self._question], daemon=True).start()
            question = self._question
        try:
            return question.result(ANSWER_SECONDS)
        except TimeoutError:
            return False

    def _ask(self, question: Future[bool]) -> None:
        workers: list[str] = []
        try:
            with suppress(SentsiftError):
                workers = Cluster.at(self._scheduler).workers()
        finally:
            question.set_result(bool(workers))
