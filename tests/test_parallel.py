import threading
from concurrent.futures import CancelledError

import pytest

from sentsift.parallel import checking, checkpoint, in_parallel


def test_threads_stop_when_their_caller_is_no_longer_wanted():
    done = []

    def check():
        if len(done) >= 3:
            raise CancelledError

    with checking(check), pytest.raises(CancelledError):
        list(in_parallel(done.append, range(100), workers=1))
    assert done == [0, 1, 2]


def test_only_the_callers_own_checkpoints_pause():
    """Work that is shared out may hold a lock, and a pause there would hold up other requests."""
    pauses = []
    with checking(lambda: None, pause=lambda: pauses.append(threading.current_thread())):
        pauses.clear()
        list(in_parallel(lambda _: checkpoint(), range(10)))
        assert pauses == []
        checkpoint()
    assert pauses == [threading.current_thread()]
