"""Cheap questions about a file, for those that each step asks again."""

import os
import time

Stamp = tuple[int, ...]  # differs once the file has changed


def stamp_of(status: os.stat_result) -> Stamp:
    """A file's stamp. It has the inode's time of change, which no program can set back."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def stamp_at(path: str | os.PathLike[str]) -> Stamp:
    """The stamp of what is at a path, or an empty one if nothing is."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return ()


def is_settled(status: os.stat_result) -> bool:
    """Whether another write would change its stamp, as a file system keeps times only coarsely."""
    tick = 0.05 if status.st_ctime_ns % 10**9 else 2
    return time.time() - status.st_ctime > tick


def is_there(path: str | os.PathLike[str]) -> bool:
    """`os.path.exists`, at a third of its cost where there is no such file.

    It cannot stand in for `lexists`: that takes a newer system call, which some containers refuse.
    """
    return os.access(path, os.F_OK)
