"""Progress on standard error: a bar in a terminal or a notebook, and a few plain lines in a log or a pipe.

By default it is shown only where a bar can be drawn. The shell always shows it, and the service never does.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from time import monotonic

from tqdm import tqdm

from sentsift.parallel import checkpoint

Advance = Callable[[int], None]
"""Is told how much more of the work has been done."""
Watcher = Callable[[str, int, int | None], None]
"""Is told the work's description, how much of it is done, and the total."""

QUIET_SECONDS = 0.7
"""Work that ends sooner draws no bar."""
LOG_QUIET_SECONDS = 3
"""Work that ends sooner logs nothing. It is longer, because a line stays where a bar is wiped."""
FIRST_LOG_GAP_SECONDS = 15
LOG_GAP_GROWTH = 4
LONGEST_LOG_GAP_SECONDS = 1800

_visible: ContextVar[bool | None] = ContextVar("visible", default=None)
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def showing_progress(visible: bool) -> Iterator[None]:
    """Show or hide the progress of the work inside."""
    token = _visible.set(visible)
    try:
        yield
    finally:
        _visible.reset(token)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Tell `watcher` of every advance of the work inside, whether or not progress is shown."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def progress(description: str, total: int | None, unit: str = " rows") -> Iterator[Advance]:
    """Give a function that advances one piece of work. It is safe on any thread, and is also a `checkpoint`."""
    lock = threading.Lock()
    watcher = _watcher.get()
    done = 0
    with _display(description, total, unit) as show:

        def advance(amount: int) -> None:
            nonlocal done
            checkpoint()
            with lock:
                show(amount)
                done += amount
                if watcher is not None:
                    watcher(description, done, total)

        yield advance


def announce(message: str) -> None:
    """Say what is about to be done, wherever progress is shown."""
    if _is_visible():
        tqdm.write(message, sys.stderr)


def _display(description: str, total: int | None, unit: str) -> AbstractContextManager[Advance]:
    if not _is_visible():
        return nullcontext(lambda amount: None)
    if _is_terminal() or _is_notebook():
        return _bar(description, total, unit)
    return _LogLines(description, total, unit)


@contextmanager
def _bar(description: str, total: int | None, unit: str) -> Iterator[Advance]:
    is_terminal = _is_terminal()
    with tqdm(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=_has_large_counts(total),
        leave=not is_terminal,
        delay=QUIET_SECONDS,
        mininterval=0.1 if is_terminal else 2,
    ) as bar:
        yield bar.update


class _LogLines:
    """Writes a line once the work proves slow, further lines at growing intervals, and one when it is finished."""

    def __init__(self, description: str, total: int | None, unit: str) -> None:
        self._description = description
        self._total = total
        self._unit = unit
        self._done = 0
        self._last_logged: int | None = None
        self._start_time = monotonic()
        self._next_line_time = self._start_time + LOG_QUIET_SECONDS
        self._gap_seconds = FIRST_LOG_GAP_SECONDS

    def __enter__(self) -> Advance:
        return self._advance

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        is_out_of_date = self._last_logged is not None and self._last_logged != self._done
        if error_type is None and is_out_of_date:
            self._write_line()

    def _advance(self, amount: int) -> None:
        self._done += amount
        if monotonic() >= self._next_line_time:
            self._write_line()
            self._next_line_time = monotonic() + self._gap_seconds
            self._gap_seconds = min(self._gap_seconds * LOG_GAP_GROWTH, LONGEST_LOG_GAP_SECONDS)

    def _write_line(self) -> None:
        line = tqdm.format_meter(
            self._done,
            self._total,
            elapsed=monotonic() - self._start_time,
            ncols=0,  # the figures, with no bar
            prefix=self._description,
            unit=self._unit,
            unit_scale=_has_large_counts(self._total),
        )
        print(line, file=sys.stderr, flush=True)
        self._last_logged = self._done


def _has_large_counts(total: int | None) -> bool:
    """Whether to write counts as 12.3k or 4.56M."""
    return total is None or total >= 1000


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _is_notebook() -> bool:
    return "ipykernel" in sys.modules


def _is_visible() -> bool:
    visible = _visible.get()
    if visible is None:
        return _is_terminal() or _is_notebook()
    return visible
