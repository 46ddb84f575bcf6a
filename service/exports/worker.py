"""The process that makes one export. It prints a `Report` on each line.

A process of its own can be given a lower priority, is stopped at once, gives all its memory back, and cannot take the
service down with it.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from importlib.abc import MetaPathFinder
from pathlib import Path

from pydantic import BaseModel

from sentsift.clients.wire import Problem, Progress, Selected
from sentsift.devices import Device
from sentsift.errors import InputError, SentsiftError, ServiceError
from sentsift.files import checksum
from sentsift.progress import showing_progress, watching
from sentsift.selection.request import Request
from sentsift.service.failures import problem_of, whereabouts

NICENESS = 10
REPORT_SECONDS = 0.1
ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_MMAP_THRESHOLD_": str(2 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(8 << 20),
}
"""Large arrays go back to the system as soon as they are freed."""


class Order(BaseModel):
    teacher: str | None
    reranker: str | None
    device: Device
    scheduler: str | None


class Report(BaseModel):
    progress: Progress | None = None
    selected: Selected | None = None
    checksum: str | None = None
    error: Problem | None = None
    trace: str | None = None


def main(bank: Path, request: Path, out: Path, order: Order) -> None:
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as pipe:
        os.dup2(2, 1)  # whatever a library prints is no report

        def tell(report: Report) -> None:
            print(report.model_dump_json(), file=pipe, flush=True)

        try:
            with showing_progress(False), watching(_Throttled(tell)):
                selected = _export(bank, Request.model_validate_json(request.read_bytes()), out, order)
            tell(Report(selected=selected, checksum=checksum(out)))
        except SentsiftError as error:
            tell(Report(error=problem_of(error, bank), trace=None if isinstance(error, InputError) else str(error)))
        except Exception as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            failure = ServiceError(f"The export failed ({cause}). The service's log says where.")
            tell(Report(error=problem_of(failure), trace=whereabouts(error)))


def _export(bank: Path, request: Request, out: Path, order: Order) -> Selected:
    from sentsift.indexer.search.placement import Placement
    from sentsift.indexer.storage.bank_encoder import load_encoder
    from sentsift.indexer.storage.store import Store
    from sentsift.selection.select import select

    store = Store.open(bank, Placement.of(order.device, 0, order.scheduler))
    if not (order.teacher or order.reranker or order.scheduler or store.manifest.encoder.kind == "transformer"):
        sys.meta_path.insert(0, _NoPandas())
    for shard in store.shards:
        _ = shard.text, shard.vectors  # once open, it outlives a purge
    get_teacher = partial(_teacher, request, order, store.manifest.multilingual) if order.teacher else None
    reranker = load_encoder(order.reranker, device=order.device) if order.reranker else None
    selection = select(store, request, get_teacher, reranker)
    selection._written(out, bank="").write(out)  # the service's paths stay its own
    return Selected(summary=selection.summary, bank=store.stamp())


def _teacher(request: Request, order: Order, multilingual: bool) -> object:
    from sentsift.selection.teachers.specs import teacher_for

    return teacher_for(request.model_copy(update={"teacher": order.teacher}), order.device, multilingual)


class _NoPandas(MetaPathFinder):
    """Arrow imports pandas wherever it is installed, at a cost of 40 MB."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


class _Throttled:
    def __init__(self, tell: Callable[[Report], None]) -> None:
        self._tell, self._due = tell, 0.0

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + REPORT_SECONDS
            self._tell(Report(progress=Progress(stage=stage, done=done, total=total)))


def _end_with_the_service() -> None:
    """It holds the other end of standard input."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    for stop in signal.SIGINT, signal.SIGTERM:  # the service hears these too, and puts the job back in the queue
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_service, daemon=True).start()
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), Order.model_validate_json(sys.argv[4]))
