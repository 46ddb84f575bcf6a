"""Runs sentsift commands that send themselves a signal just before their Nth change to a file's name.

Each line of standard input is a JSON order, and is answered by a line with the command's exit code. A command is a
fork of this process, so the libraries are imported once for all of them.
"""

import itertools
import json
import os
import signal
import sys
from importlib import import_module

from sentsift.cli.main import main


def run(arguments, at, signal_name, stdout, stderr):
    """Run a command in this process. If it survives, its last line of output is how many changes it made."""
    changes = itertools.count(1)

    def count_change(event, details):
        if event in ("os.rename", "os.remove") and ".pyc" not in str(details) and next(changes) == at:
            os.kill(os.getpid(), getattr(signal, signal_name))

    for path, stream in (stdout, sys.stdout), (stderr, sys.stderr):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), stream.fileno())
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
    sys.addaudithook(count_change)
    main(arguments, standalone_mode=False)
    print(next(changes) - 1)


# What a build would otherwise import on first use. Arrow imports pandas if it is installed.
for module in "sentsift.selection.bank", "filelock", "model2vec", "pandas":
    import_module(module)

for line in sys.stdin:
    child = os.fork()
    if child == 0:
        run(**json.loads(line))
        sys.exit()
    _, status = os.waitpid(child, 0)
    print(os.waitstatus_to_exitcode(status), flush=True)
