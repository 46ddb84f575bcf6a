"""Watching a figure, such as memory or free disk, while other work goes on."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def sampling(measure: Callable[[], float], pause_seconds: float) -> Iterator[list[float]]:
    """Give a list to which another thread appends a measurement after each pause, until the block ends."""
    samples = []
    done = threading.Event()

    def sample_until_done() -> None:
        while not done.wait(pause_seconds):
            samples.append(measure())

    with ThreadPoolExecutor(1) as pool:
        sampler = pool.submit(sample_until_done)
        try:
            yield samples
        finally:
            done.set()
    sampler.result()  # raises any error of `measure`
