"""The process that makes one export: `python -m sentsift.service.exports.worker BANK REQUEST OUT SETTINGS`.

A process of its own can be given a lower priority, is stopped at once, gives all its memory back, and cannot take the
service down with it. It prints a `WorkerMessage` on each line of its standard output.
"""

import gc
import os
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path
from typing import TextIO

from sentsift.clients.wire import Progress
from sentsift.errors import InputError, SentsiftError, ServiceError
from sentsift.files import checksum
from sentsift.progress import showing_progress, watching
from sentsift.selection.request import Request
from sentsift.service.allocator import give_back_free_memory
from sentsift.service.errors import problem_of
from sentsift.service.exports.messages import WorkerMessage, WorkerSettings
from sentsift.service.log import where_raised

PROGRESS_SECONDS = 0.1
"""The least time between two messages of progress."""


class _Messenger:
    """Writes messages to the service."""

    def __init__(self, pipe: TextIO) -> None:
        self._pipe = pipe
        self._next_progress = 0.0

    def send(self, message: WorkerMessage) -> None:
        print(message.model_dump_json(), file=self._pipe, flush=True)

    def send_progress(self, stage: str, done: int, total: int | None) -> None:
        if time.monotonic() >= self._next_progress:
            self._next_progress = time.monotonic() + PROGRESS_SECONDS
            self.send(WorkerMessage(progress=Progress(stage=stage, done=done, total=total)))


def main() -> None:
    # Ctrl-C reaches the service too, which kills this process and puts the job back in the queue.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_exit_when_the_service_does, args=[_take_standard_input()], daemon=True).start()

    bank_folder, request_path, rows_path = map(Path, sys.argv[1:4])
    settings = WorkerSettings.model_validate_json(sys.argv[4])
    with _take_standard_output() as pipe:
        messenger = _Messenger(pipe)
        with showing_progress(False), watching(partial(_on_progress, messenger)):
            outcome = _run_job(bank_folder, request_path, rows_path, settings)
        messenger.send(outcome)
    gc.freeze()  # or Python searches every library's objects for garbage as it exits, while the service waits


def _on_progress(messenger: _Messenger, stage: str, done: int, total: int | None) -> None:
    messenger.send_progress(stage, done, total)
    if done == total:  # A stage's batches leave gaps that the next one's large arrays cannot use.
        give_back_free_memory()


def _run_job(bank_folder: Path, request_path: Path, rows_path: Path, settings: WorkerSettings) -> WorkerMessage:
    """Make the export, and give the last message, which tells how that went."""
    try:
        # Imported here, so that the signals are seen to before this slow import, and so that its failure is reported.
        from sentsift.service.exports.select_to_file import select_to_file

        request = Request.model_validate_json(request_path.read_bytes())
        selected = select_to_file(bank_folder, request, rows_path, settings)
        return WorkerMessage(selected=selected, checksum=checksum(rows_path))
    except InputError as error:  # its message may quote a user's text, so it stays out of the log
        return WorkerMessage(error=problem_of(error))
    except SentsiftError as error:
        return WorkerMessage(error=problem_of(error, bank_folder), log_detail=str(error))
    except Exception as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        failure = ServiceError(f"The export failed ({cause}). The service's log says where.")
        return WorkerMessage(error=problem_of(failure), log_detail=where_raised(error))


def _take_standard_output() -> TextIO:
    """Keep the pipe to the service for messages alone. Whatever a library prints goes to standard error."""
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return pipe


def _take_standard_input() -> int:
    """Move the pipe from the service to a descriptor of its own, and leave an empty standard input.

    On Windows, libraries such as NumPy's look at standard input as they load, and hang if a thread is reading it.
    """
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return pipe


def _exit_when_the_service_does(pipe: int) -> None:
    """The service holds the other end of the pipe and never writes to it, so a read returns when it is gone."""
    os.read(pipe, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
