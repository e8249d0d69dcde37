"""Linux's notices of what happens to files. They are queued before the causing call returns.

So whoever takes the notices knows all that happened up to then, with no thread and no timer.
"""

import os
import struct
import sys
import weakref
from collections.abc import Iterator
from contextlib import suppress

READ = 0x1
ENTRIES = 0x40 | 0x80 | 0x100 | 0x200  # moved from, moved to, created, deleted
OVERFLOW = -1  # in place of a watch: notices were lost

_HEADER = struct.Struct("iIII")


class Inotify:
    """Where the system has none to give, every watch is refused."""

    def __init__(self) -> None:
        self._descriptor = -1
        if sys.platform == "linux":
            import ctypes

            self._libc = ctypes.CDLL(None)
            self._descriptor = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor >= 0:
            weakref.finalize(self, os.close, self._descriptor)

    def watch(self, path: str, events: int) -> int | None:
        """The number that notices about this file or folder will carry."""
        if self._descriptor < 0:
            return None
        number: int = self._libc.inotify_add_watch(self._descriptor, os.fsencode(path), events)
        return number if number >= 0 else None

    def take(self) -> Iterator[tuple[int, str]]:
        """Each notice since the last call: its watch, and the name of the entry if it has one."""
        with suppress(BlockingIOError):
            while self._descriptor >= 0:
                data, at = os.read(self._descriptor, 65536), 0
                while at < len(data):
                    number, _, _, length = _HEADER.unpack_from(data, at)
                    at += _HEADER.size + length
                    yield number, os.fsdecode(data[at - length : at].rstrip(b"\0"))
