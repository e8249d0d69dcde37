"""Keeps glibc from holding on to memory that is free. Other C libraries are left as they are."""

import sys
from contextlib import suppress

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Give no later thread a heap of its own, in which what it frees is of no use to the next.

    Under the GIL, threads seldom allocate at once anyway.
    """
    _call("mallopt", _M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """Hand the gaps in the heap back to the system, after much was freed. Blocking."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(ImportError, AttributeError, OSError):  # musl has neither function
            import ctypes

            getattr(ctypes.CDLL(None), name)(*arguments)
