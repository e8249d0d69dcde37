"""Locks on files, which the system releases when their process ends, however that happens."""

import fcntl
import os
from pathlib import Path


def take_lock(path: Path, shared: bool = False) -> int:
    """Open a file for appending, and lock it. Returns the descriptor, for `release_lock`.

    An exclusive lock raises BlockingIOError if it is taken. A shared one waits, since `is_locked`
    holds the file for a moment.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def release_lock(descriptor: int) -> None:
    """Closing would not be enough: a child that is being started holds a copy of the descriptor."""
    fcntl.flock(descriptor, fcntl.LOCK_UN)
    os.close(descriptor)


def is_locked(path: Path, shared: bool = False) -> bool:
    """Whether an exclusive lock is held on a file or, with `shared`, a lock of either kind."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, (fcntl.LOCK_EX if shared else fcntl.LOCK_SH) | fcntl.LOCK_NB)
            fcntl.flock(file, fcntl.LOCK_UN)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
