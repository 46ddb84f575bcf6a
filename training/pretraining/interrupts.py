"""Letting Ctrl-C wait for a checkpoint."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred_interrupt(enabled: bool) -> Iterator[threading.Event]:
    """Make the first Ctrl-C set the event that this yields. A second one interrupts at once, as usual.

    Ctrl-C is left alone off the main thread, where no handler can be set, and if the program has its own handler.
    """
    interrupted = threading.Event()
    usual_handler = signal.getsignal(signal.SIGINT)
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not (enabled and on_main_thread and usual_handler is signal.default_int_handler):
        yield interrupted
        return

    def note_interrupt(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, usual_handler)

    signal.signal(signal.SIGINT, note_interrupt)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, usual_handler)
