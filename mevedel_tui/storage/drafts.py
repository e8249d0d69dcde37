"""Unsent drafts, kept for the next start.

Each client has a folder, and locks it for as long as it lives. The system releases the lock
however the client ends, so a folder that can be locked is one that nobody is typing into.
"""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from ..host.places import Places
from ..host.store import Store, StoreError, make_private
from .input_history import DRAFTS_FORMAT, DraftCheck, Drafts, check_each
from .locks import release_lock, take_lock

_FILE = "drafts.json"
_LOCK = "owner.lock"


class UnsentDrafts:
    """This client's drafts. Blocking. Nothing is on disk until there is something to save."""

    def __init__(self, places: Places, check: DraftCheck) -> None:
        self._folder = places.state / "drafts" / f"{time.time_ns()}-{os.getpid()}"
        self._check = check
        self._lock: int | None = None
        self._saved: Drafts = ()

    def save(self, drafts: Drafts) -> None:
        if drafts != self._saved:
            self._claim()
            self._store(self._folder / _FILE).update(lambda _: drafts)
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
            release_lock(self._lock)
            self._lock = None

    def _store(self, path: Path) -> Store[Drafts]:
        return Store(path, Drafts, (), check_each(self._check), DRAFTS_FORMAT)

    def _claim(self) -> None:
        try:
            if self._lock is None:
                make_private(self._folder)
                self._lock = take_lock(self._folder / _LOCK)
        except OSError as error:
            raise StoreError(
                f"Cannot save the draft in {self._folder}: {error.strerror}."
            ) from error

    def _adopt(self, path: Path, keep: Callable[[Drafts], None]) -> Drafts:
        lock = take_lock(path.parent / _LOCK)
        try:
            if drafts := self._store(path).load():
                keep(drafts)
            shutil.rmtree(path.parent, ignore_errors=True)
        finally:
            release_lock(lock)
        return drafts
