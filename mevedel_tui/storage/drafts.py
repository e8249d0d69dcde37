"""Unsent drafts, kept for the next start.

Each client has a folder, and locks it for as long as it lives. The system releases the lock
however the client ends, so a folder that can be locked is one that nobody is typing into.
"""

import fcntl
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from ..host.places import Places
from ..host.store import StoreError, make_private
from .input_history import Check, Drafts, draft_store

_FILE = "drafts.json"


class UnsentDrafts:
    """This client's drafts. Blocking. Nothing is on disk until there is something to save."""

    def __init__(self, places: Places, check: Check) -> None:
        self._folder = places.state / "drafts" / f"{time.time_ns()}-{os.getpid()}"
        self._check = check
        self._lock: int | None = None
        self._saved: Drafts = ()

    def save(self, drafts: Drafts) -> None:
        if drafts != self._saved:
            self._claim()
            draft_store(self._folder / _FILE, self._check).update(lambda _: drafts)
            self._saved = drafts

    def recover(self, keep: Callable[[Drafts], None]) -> Drafts:
        """The drafts of clients that have ended, oldest first. `keep` gets each before it goes."""
        found: Drafts = ()
        for path in sorted(self._folder.parent.glob(f"*/{_FILE}")):
            try:
                found += self._adopt(path, keep)
            except (BlockingIOError, FileNotFoundError):
                continue  # its client is alive, or another has just recovered it
            except OSError as error:
                raise StoreError(f"Cannot recover the draft {path}: {error.strerror}.") from error
        return found

    def close(self) -> None:
        if self._lock is not None:
            if not self._saved:
                shutil.rmtree(self._folder, ignore_errors=True)
            os.close(self._lock)
            self._lock = None

    def _claim(self) -> None:
        try:
            if self._lock is None:
                make_private(self._folder)
                self._lock = _locked(self._folder)
        except OSError as error:
            raise StoreError(
                f"Cannot save the draft in {self._folder}: {error.strerror}."
            ) from error

    def _adopt(self, path: Path, keep: Callable[[Drafts], None]) -> Drafts:
        lock = _locked(path.parent)
        try:
            if drafts := draft_store(path, self._check).load():
                keep(drafts)
            shutil.rmtree(path.parent, ignore_errors=True)
        finally:
            os.close(lock)
        return drafts


def _locked(folder: Path) -> int:
    descriptor = os.open(folder / "owner.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
