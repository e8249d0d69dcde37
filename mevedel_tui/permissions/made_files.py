"""Which files the model's own commands made, so that using or removing them needs no question.

A path is theirs if a confined command named it before it existed, and all that it holds was last
written while one of them ran. So it stops being theirs once the user saves something there.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from .protected import enclosing

_TICK_NS = 20_000_000  # by which a file's time can lag behind the clock


class MadeFiles:
    def __init__(self) -> None:
        self.paths: frozenset[str] = frozenset()  # real ones
        self._runs: list[range] = []

    def record(self, absent: Iterable[str], start_ns: int) -> None:
        """A command has just ended, which named the `absent` paths."""
        self._runs.append(range(start_ns - _TICK_NS, time.time_ns()))
        self.paths = frozenset(filter(os.path.lexists, {*self.paths, *absent}))

    def holds(self, path: str) -> bool:
        if path not in self.paths and not enclosing(path, self.paths):
            return False
        with suppress(OSError):
            times = (os.lstat(file).st_mtime_ns for file in files_at(path))
            return all(any(written in run for run in self._runs) for written in times)
        return False


def files_at(path: str) -> Iterator[str]:
    """The file itself, or each one below a folder."""
    if os.path.islink(path) or not os.path.isdir(path):
        yield path
        return
    for folder, _, names in os.walk(path):
        yield from (f"{folder}/{name}" for name in names)
