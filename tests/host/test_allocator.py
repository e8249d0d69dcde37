import platform
import subprocess
import sys

import pytest

THREADS = """
import ctypes, sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from mevedel_tui.host.allocator import share_one_heap

if sys.argv[1:]:
    share_one_heap()
together = Barrier(3)
list(ThreadPoolExecutor(3).map(lambda _: (bytes(10_000), together.wait()), range(3)))
ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has a heap per thread")
def test_threads_share_one_heap():
    def heaps(*shared):
        done = subprocess.run([sys.executable, "-c", THREADS, *shared], capture_output=True, env={})
        return done.stderr.count(b"Arena ")

    assert heaps("shared") == 1 < heaps()
