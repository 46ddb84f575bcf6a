"""A real scheduler and real workers, as processes on 127.0.0.1."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import toys
from distributed import Client

from sentsift.indexer import cluster

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    """A scheduler with no workers yet."""

    def __init__(self, folder, *options, **environment):
        self.folder = folder
        self.environment = os.environ | environment
        self.workers = []
        self.stack = ExitStack()
        file = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file, *options)
        self.address = json.loads(toys.eventually(lambda: file.exists() and file.read_text()))["address"]

    def start(self, role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOCAL, *arguments]
        process = self.stack.enter_context(subprocess.Popen(command, cwd=self.folder, env=self.environment))
        self.stack.callback(process.kill)
        return process

    def hire(self, count):
        """Start workers until there are this many alive."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            self.workers.append(self.start("worker", self.address, "--no-nanny", "--nthreads", "1"))

    def run(self, function, *arguments, only_one=False):
        """Run a function on the workers, once they have all come."""
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(len(self.workers), 60)
            chosen = [min(client.nthreads())] if only_one else None
            return list(client.run(function, *arguments, workers=chosen).values())

    def kill_one_at(self, module, function):
        """Make one worker kill itself when it calls this function."""
        code = f"import os, {module}; {module}.{function} = lambda *_: os.kill(os.getpid(), 9)"
        self.run(exec, code, {}, only_one=True)

    def killed(self):
        return [worker.poll() for worker in self.workers].count(-signal.SIGKILL)

    def close(self):
        cluster.disconnect()
        self.stack.close()
