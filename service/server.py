"""Running the app under uvicorn, from the first check to a clean stop."""

import asyncio
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from sentsift.errors import InputError, SentsiftError
from sentsift.indexer.placement import Placement
from sentsift.progress import showing_progress
from sentsift.service.allocator import limit_held_memory
from sentsift.service.app import create_app
from sentsift.service.cluster_probe import ClusterProbe
from sentsift.service.context import ServiceContext
from sentsift.service.exports.exporter import Exporter
from sentsift.service.exports.job_folder import open_job_store
from sentsift.service.exports.runner import JobRunner
from sentsift.service.live_bank import LiveBank
from sentsift.service.log import log, log_to_standard_error
from sentsift.service.offered_models import OfferedModels
from sentsift.service.options import Limits, ServingOptions
from sentsift.service.projects import Projects
from sentsift.service.queue.request_queue import RequestQueue

GRACE_SECONDS = 1.5
"""How long requests may go on after a signal to stop."""
STOP_SECONDS = 2
"""By then their answers must have been sent."""
EXIT_SECONDS = 2.5
"""By then the process ends, even if a thread is still inside a call that cannot be interrupted."""


def serve(
    bank_folder: Path,
    exports_folder: Path | None,
    projects_folder: Path | None,
    options: ServingOptions,
    limits: Limits,
    announce: Callable[[str], None],
) -> None:
    """Serve until SIGTERM or Ctrl-C. `announce` is given the URL once the service listens."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises the signal again once it has stopped
    limit_held_memory()
    log_to_standard_error()
    placement = Placement.of(options.device, options.memory, options.scheduler)
    for caution in placement.cautions():
        log.warning(caution)
    bank = LiveBank(bank_folder, placement)
    models = OfferedModels(options, bank.latest.manifest.multilingual)

    with (
        _listen(options.host, options.port) as listener,
        open_job_store(exports_folder, bank_folder, limits.export_hours) as jobs,
    ):
        queue = RequestQueue(limits)
        runner = JobRunner(jobs, bank.folder, models, limits, options.scheduler)
        cluster = ClusterProbe(options.scheduler) if options.scheduler else None
        exporter = Exporter(jobs, runner, limits)
        projects = Projects(projects_folder, bank)
        app = create_app(ServiceContext(bank, models, limits, queue, jobs, exporter, projects, cluster), options)

        # A large bank takes long to load, and the probes must be answered meanwhile.
        threading.Thread(target=_load_bank, args=[bank], daemon=True).start()
        with runner.running(), showing_progress(False):
            announce(_url(options.host, listener))
            _GracefulServer(app, queue).run([listener])


class _GracefulServer(uvicorn.Server):
    """When it is told to stop, it gives the queued requests some time, and then answers the rest with 503."""

    def __init__(self, app: FastAPI, queue: RequestQueue) -> None:
        config = uvicorn.Config(
            app,
            log_level="error",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=STOP_SECONDS,
        )
        super().__init__(config)
        self._queue = queue

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("stopping")
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self._queue.stop)
        last_resort = threading.Timer(EXIT_SECONDS, os._exit, [0])
        last_resort.daemon = True
        last_resort.start()
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error.strerror}). Pass another --port or --host.") from None
    # asyncio does not set this on a socket that it was given, and each answer would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(host: str, listener: socket.socket) -> str:
    port = listener.getsockname()[1]
    if listener.family == socket.AF_INET6:
        return f"http://[{host}]:{port}"
    return f"http://{host}:{port}"


def _load_bank(bank: LiveBank) -> None:
    try:
        with showing_progress(False):
            bank.current()
    except (SentsiftError, OSError) as error:
        log.error("not ready: %s", error)
