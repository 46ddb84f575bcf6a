"""Work that is no longer wanted stops soon, in every phase. Work is counted in calls, so no test needs a clock."""

import itertools
import sys
import threading
from concurrent.futures import CancelledError
from contextlib import suppress

import numpy as np
import pytest
import toys

from sentsift import Request
from sentsift.parallel import checking

TASK = toys.examples("cook", "sail")
LABELS = 600
ONE_LABEL_EACH = [{"text": text, "label": str(place)} for place, text in enumerate(toys.sentences("cook", LABELS, 1))]
CALLS_PER_LABEL = 25
"""This allows for light bookkeeping. A loop that does NumPy's work for each label makes many more calls."""


def longest_stretch(work):
    """The most calls that this thread makes between two checkpoints."""
    own_thread = threading.get_ident()
    stretches = [0]

    def check():
        if threading.get_ident() == own_thread:
            stretches.append(0)

    def count(frame, event, argument):
        stretches[-1] += event in ("call", "c_call")

    with checking(check):
        sys.setprofile(count)
        try:
            work()
        finally:
            sys.setprofile(None)
    return max(stretches)


@pytest.mark.parametrize("options", [{"mode": "label-average"}, {"mode": "blend", "exact": True}])
def test_no_phase_of_a_search_works_through_all_labels_unchecked(bank_of, options):
    bank = bank_of(toys.sentences("cook", 2000) + toys.sentences("sail", 1000))
    request = Request(examples=ONE_LABEL_EACH, size=LABELS, **options)
    bank.select(toys.examples("sail"), 10)  # so that nothing is imported or loaded while calls are counted
    assert longest_stretch(lambda: bank.select(request)) < CALLS_PER_LABEL * LABELS


@pytest.mark.parametrize(
    "work",
    [
        lambda bank: toys.ids(bank.select(TASK, 50)),
        lambda bank: toys.ids(bank.select(TASK, 50, teacher="ngram")),
        lambda bank: bank.report(bank.select(TASK, 50, mode="label-average")),
    ],
    ids=["search", "teacher", "report"],
)
def test_work_that_is_cancelled_anywhere_leaves_no_thread_and_spoils_nothing(bank_of, work):
    bank = bank_of(toys.sentences("cook", 400) + toys.sentences("sail", 400) + toys.sentences("farm", 800))

    def run(cancel_at):
        """The result or None, and how many checkpoints were passed."""
        passed = itertools.count()

        def check():
            if next(passed) >= cancel_at:
                raise CancelledError

        result = None
        with suppress(CancelledError), checking(check):
            result = work(bank)
        return result, next(passed)

    expected = work(bank)
    threads = set(threading.enumerate())
    _, checkpoints = run(np.inf)
    for cancel_at in np.linspace(1, checkpoints - 1, 12):
        assert run(int(cancel_at))[0] is None
        assert set(threading.enumerate()) <= threads
    assert work(bank) == expected


def test_a_failing_teacher_is_not_asked_again_once_it_is_unwanted(bank):
    calls = []

    def teacher(texts):
        calls.append(len(texts))
        raise ValueError

    def check():
        if calls:
            raise CancelledError

    with checking(check), pytest.raises(CancelledError):
        bank.select(TASK, 50, teacher=teacher)
    assert len(calls) == 1
