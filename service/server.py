"""Running the app under uvicorn, from the first check to a clean stop."""

import asyncio
import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import uvicorn

from sentsift.errors import InputError, SentsiftError
from sentsift.indexer.search.placement import Placement
from sentsift.progress import showing_progress
from sentsift.service.app import create_app
from sentsift.service.exports.exporter import Exporter
from sentsift.service.exports.jobs import open_jobs
from sentsift.service.failures import log
from sentsift.service.live import LiveBank
from sentsift.service.models import Models
from sentsift.service.options import Limits, Serving
from sentsift.service.parts import Parts
from sentsift.service.queue import Queue

GRACE_SECONDS = 7
"""How long requests may go on after a signal. With a second for what is being sent, it is within Docker's ten."""


def serve(
    folder: Path, exports: Path | None, serving: Serving, limits: Limits, announce: Callable[[str], None]
) -> None:
    """Serve until SIGTERM or Ctrl-C, first telling `announce` the URL."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once it has stopped
    _log_to_standard_error()
    placement = Placement.of(serving.device, serving.memory, serving.scheduler)
    for caution in placement.cautions():
        log.warning(caution)
    bank = LiveBank(folder, placement)
    models = Models(serving, bank.latest.manifest.multilingual)
    with _listener(serving) as listener, open_jobs(exports, folder, limits.export_hours) as jobs:
        exporter = Exporter(jobs, bank.latest.folder, models, limits, serving.scheduler)
        parts = Parts(bank, models, limits, Queue(limits), jobs, exporter)
        config = uvicorn.Config(
            create_app(parts, serving),
            log_level="error",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=GRACE_SECONDS + 1,
        )
        threading.Thread(target=_load, args=[bank], daemon=True).start()
        with exporter.working(), showing_progress(False):
            host = f"[{serving.host}]" if ":" in serving.host else serving.host
            announce(f"http://{host}:{listener.getsockname()[1]}")
            _Server(config, parts.queue).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, queue: Queue) -> None:
        super().__init__(config)
        self._queue = queue

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("stopping")
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self._queue.stop)
        await super().shutdown(sockets)


def _listener(serving: Serving) -> socket.socket:
    host, port = serving.host, serving.port
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error.strerror}). Pass another --port or --host.") from None
    # asyncio does not set this on a socket that it was given, and each answer would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _load(bank: LiveBank) -> None:
    try:
        with showing_progress(False):
            bank.current()
    except (SentsiftError, OSError) as error:
        log.error("not ready: %s", error)


def _log_to_standard_error() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
