import platform
import subprocess
import sys

import pytest

THREADS_THAT_FREE_ALL = """
import threading
import numpy as np
import psutil
from sentsift.service.allocator import limit_held_memory

def work():
    together.wait()
    for _ in range(2):
        np.ones(20_000_000, np.uint8)
    together.wait()

limit_held_memory()
together = threading.Barrier(8)
before = psutil.Process().memory_info().rss
threads = [threading.Thread(target=work) for _ in range(8)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(psutil.Process().memory_info().rss - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it sets glibc's options")
def test_what_threads_have_freed_goes_back_to_the_system():
    grown_bytes = int(subprocess.check_output([sys.executable, "-c", THREADS_THAT_FREE_ALL]))
    assert grown_bytes < 20_000_000  # Left to itself, glibc keeps that much for each thread.
