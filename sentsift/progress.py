"""Progress bars on standard error: on a terminal by default, always in the shell, never in the service."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

from sentsift.parallel import checkpoint

Advance = Callable[[int], None]
Watcher = Callable[[str, int, int | None], None]
"""Is told a bar's description, how much is done, and the total."""

_visible: ContextVar[bool | None] = ContextVar("visible", default=None)
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def showing_progress(visible: bool) -> Iterator[None]:
    """Turn the bars on or off for the work inside."""
    token = _visible.set(visible)
    try:
        yield
    finally:
        _visible.reset(token)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Report every move of a bar inside, whether or not it is drawn."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def progress(description: str, total: int | None, unit: str = " rows") -> Iterator[Advance]:
    """Give a function, safe on any thread, that moves a bar. Work that ends quickly draws none."""
    lock, watcher, done = threading.Lock(), _watcher.get(), 0
    with tqdm(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=total is None or total >= 1000,
        disable=not _is_visible(),
        leave=not (terminal := _is_terminal()),
        delay=0.7,
        mininterval=0.1 if terminal else 2,
    ) as bar:

        def advance(amount: int) -> None:
            nonlocal done
            checkpoint()
            with lock:
                bar.update(amount)
                done += amount
                if watcher:
                    watcher(description, done, total)

        yield advance


def announce(message: str) -> None:
    """Say what is about to be done, wherever bars are shown."""
    if _is_visible():
        tqdm.write(message, sys.stderr)


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _is_visible() -> bool:
    visible = _visible.get()
    return _is_terminal() or "ipykernel" in sys.modules if visible is None else visible
