"""What the installed FAISS can do, and how many threads it uses."""

import faiss


def has_gpu_indexes() -> bool:
    """Whether this FAISS is faiss-gpu."""
    return hasattr(faiss, "StandardGpuResources")


def single_threaded() -> None:
    """Keep FAISS to the calling thread, which `in_parallel` has already given a core."""
    faiss.omp_set_num_threads(1)
