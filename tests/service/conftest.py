import logging
import os
import signal

import pytest
import toys


@pytest.fixture
def http(server):
    """A client of the shared service."""
    return server.http


@pytest.fixture(scope="session")
def keyed_server(bank_path):
    """A service with the key s3cret, which it is given with a line break, as if read from a file."""
    environment = os.environ | {"SENTSIFT_API_KEY": "s3cret\n"}
    with toys.serving(bank_path, "--max-export-queue", 2, key="s3cret", env=environment) as server:
        yield server


@pytest.fixture
def refused_start(command, monkeypatch):
    """Run a `sentsift serve` that must refuse to start, and give its message.

    It runs in this process, so what it does to the process's signals and to the log is undone afterwards.
    """
    log = logging.getLogger("sentsift.service")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", log.propagate)
    sigterm_handler = signal.getsignal(signal.SIGTERM)

    def run(*arguments):
        return command("serve", "--port", 0, *arguments, expect=2).stderr

    yield run
    signal.signal(signal.SIGTERM, sigterm_handler)
