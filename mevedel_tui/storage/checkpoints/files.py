"""Reading what is at a path, without following a link or waiting on a pipe. Blocking."""

import os
import stat

from .coverage import MAX_HELD_FILE_BYTES


def read_content(path: str, status: os.stat_result) -> bytes | None:
    """A file's bytes or a link's target. None if it is too large, unreadable or anything else."""
    try:
        if stat.S_ISLNK(status.st_mode):
            return os.readlink(os.fsencode(path))
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_HELD_FILE_BYTES:
            return None
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", 0) as file:
            return file.readall()
    except OSError:
        return None


def status_of(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None
