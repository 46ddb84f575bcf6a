"""Running the app under uvicorn."""

import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from sentsift.errors import InputError
from sentsift.indexer.store import Store
from sentsift.service.app import create_app
from sentsift.service.guards import is_loopback


def serve(bank: Path, host: str, port: int, allow_remote: bool, announce: Callable[[str], None]) -> None:
    """Serve until interrupted, first telling `announce` the URL. Port 0 takes any that is free."""
    if not is_loopback(host) and not allow_remote:
        raise InputError(
            f"On {host}, anyone on the network could read the bank. If that is meant, pass --allow-remote."
        )
    store = Store.open(bank)
    store.encoder.encode(["Load it now, so that a changed encoder stops the start and not a request."])
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error.strerror}). Pass another --port or --host.") from None
    with listener:
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        config = uvicorn.Config(create_app(store, local_only=not allow_remote), log_level="warning")
        uvicorn.Server(config).run([listener])
