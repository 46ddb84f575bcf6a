"""Progress in a log and in a terminal."""

import sys
import time
from types import SimpleNamespace

import pytest

from sentsift.progress import progress, showing_progress


@pytest.fixture
def clock(monkeypatch):
    """The time that log lines go by, which a test moves on by adding to `seconds`."""
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr("sentsift.progress.monotonic", lambda: clock.seconds)
    return clock


def work(clock, steps, seconds_a_step):
    with progress("Encoding", steps) as advance:
        for _ in range(steps):
            clock.seconds += seconds_a_step
            advance(1)


def test_an_hour_of_work_is_a_few_lines_in_a_log(clock, capsys):
    with showing_progress(True):
        work(clock, steps=3600, seconds_a_step=1)
    log = capsys.readouterr().err
    lines = log.splitlines()
    assert "\r" not in log
    assert "|" not in log
    assert 3 <= len(lines) <= 8
    assert lines[0].startswith("Encoding:   0% ")
    assert lines[-1].startswith("Encoding: 100% 3.60k/3.60k [1:00:00<00:00")


def test_quick_work_logs_nothing(clock, capsys):
    with showing_progress(True):
        work(clock, steps=5, seconds_a_step=0.5)
    assert capsys.readouterr().err == ""


def test_a_library_call_logs_nothing_unasked(clock, capsys):
    work(clock, steps=100, seconds_a_step=1)
    assert capsys.readouterr().err == ""


def test_a_terminal_gets_a_redrawn_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("sentsift.progress.QUIET_SECONDS", 0)
    with progress("Encoding", 2) as advance:
        time.sleep(0.11)  # a bar is drawn at most ten times a second
        advance(1)
    assert "\rEncoding:  50%|" in capsys.readouterr().err
