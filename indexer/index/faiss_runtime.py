"""What the installed FAISS can do, and how many threads it uses."""

from collections.abc import Iterator
from contextlib import contextmanager

import faiss


def has_gpu_indexes() -> bool:
    """Whether this FAISS is faiss-gpu."""
    return hasattr(faiss, "StandardGpuResources")


def single_threaded() -> None:
    """Keep FAISS to the calling thread, which `in_parallel` has already given a core."""
    faiss.omp_set_num_threads(1)


@contextmanager
def briefly_single_threaded() -> Iterator[None]:
    """For a small job on a caller's own thread. OpenMP's other threads would spin for longer than the job takes."""
    threads = faiss.omp_get_max_threads()
    single_threaded()
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)
