"""Keeps the store level with the workspace, and says what changed. Blocking; one call at a time.

Each path that it has seen has its content in the store, so whatever happens next can be undone.
It does not know who made a change: a caller learns that by looking before and after its work.
"""

import os
import stat
import threading
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from ...host.file_status import is_settled, stamp_of
from ...host.inotify import ENTRIES, WRITES, FolderWatches
from ...host.places import Places
from ...host.store import StoreError, is_spare
from ...values.changes import FOLDER, UNHELD, FileChange, FileState, escaped
from .coverage import (
    IGNORE_FILE,
    Coverage,
    index_prefix,
    is_cache,
    read_content,
    status_of,
)
from .packed_folders import PackedFolders
from .store import IndexedPath, StoreBatch

MAX_HELD_FILES = 250_000
MAX_HELD_BYTES = 2 << 30
HOME_SHARE = 10  # a workspace that is the home folder, or above it, gets a tenth of each
_ALWAYS_HELD_BYTES = 64 << 10  # source files are held even when larger ones have used up the room
_WHOLE = ""  # the root is in the index once a walk has come to its end


class Tracker:
    def __init__(self, places: Places, top: Path, batch: StoreBatch, stop: threading.Event) -> None:
        """`top` is the folder of the workspace that it tracks."""
        self.full = False  # something was left out for want of room
        self._root = os.path.join(top, "")
        self._prefix = prefix = index_prefix(places, top)
        self._stop = stop
        self._coverage = Coverage(places, top)
        self._watches: FolderWatches | None = FolderWatches(ENTRIES | WRITES)
        self._folders = PackedFolders()
        self._folders.add("")
        share = HOME_SHARE if places.home.is_relative_to(top) else 1
        self._files_left, self._bytes_left = MAX_HELD_FILES // share, MAX_HELD_BYTES // share
        self._left_out: set[str] = set()  # folders
        self._linked: set[str] = set()  # files that can change under another name, unannounced
        self._walked = False
        self._batch = batch
        self._queue: deque[str] = deque()
        self._changes: list[FileChange] = []
        self._was_whole = False
        for path, seen in batch.index(prefix):
            if path == _WHOLE:
                self._was_whole = True
            elif path[0] != "/":  # else it is in another folder of the workspace
                self._set(path, seen)
        self._rules_changed = bool(self._left_out)  # they may have, since an earlier client looked

    def look(self, batch: StoreBatch) -> list[FileChange]:
        """What changed since the last look. The first time, that was an earlier client's look."""
        self._batch, self._changes = batch, []
        paths = self._announced()
        if paths is None or not self._check(paths):
            self._queue.append("")
            self._descend(finding=not self._walked)
        changes, self._changes = self._changes, []
        if not self._was_whole:
            batch.note(self._prefix + _WHOLE, IndexedPath(FOLDER, 0))
        self._walked = self._was_whole = True
        self._take_in_folders()
        return changes

    def _announced(self) -> list[str] | None:
        """The paths that may have changed. None if any may have."""
        changes = self._watches.changes() if self._watches and self._walked else None
        if changes is None or (self._root, "") in changes:
            return None
        paths = (os.path.join(folder, name) for folder, name in changes if name)
        return [path.removeprefix(self._root) for path in paths]

    def _check(self, paths: Iterable[str]) -> bool:
        """Visit only these. False if one has gained a hard link, whose other name is unknown."""
        linked = set(self._linked)
        for path in sorted({*paths, *linked}):  # a folder comes before what is in it
            if os.path.dirname(path) in self._folders:
                self._visit(path, status_of(self._root + path))
                self._descend()
        return self._linked <= linked

    def _descend(self, finding: bool = False) -> None:
        """Walk the queued folders breadth first, so that too large a tree loses its deepest.

        When `finding` what was there already, it leaves out those whose turn comes too late.
        """
        while self._queue:
            self._require_wanted()
            folder = self._queue.popleft()
            self._watch(self._root + folder)
            try:
                names = os.listdir(self._root + folder)
            except (FileNotFoundError, NotADirectoryError):
                names = []
            except OSError:
                continue  # what cannot be listed is taken to be as it was
            if finding and folder and names and not (self._folders[folder] or self._has_room(0)):
                old = self._entry(folder)
                self._replace(folder, old, IndexedPath(UNHELD, old.mode))
                continue
            prefix = os.path.join(folder, "")
            for name in self._folders[folder].keys() - names:
                self._visit(prefix + name, None)
            known, place = self._folders[folder], self._root + prefix
            for name in sorted(names):  # the order in which the store takes them fastest
                status = status_of(place + name)
                if status and status.st_nlink == 1 and _is_as_indexed(known.get(name), status):
                    continue  # as nearly all are, so they are spared the cost of a visit
                self._visit(prefix + name, status)

    def _watch(self, path: str) -> None:
        """Watch a folder. If even one cannot be watched, every look becomes a walk."""
        if self._watches and not self._watches.add(path) and os.access(path, os.R_OK):
            self._watches = None

    def _require_wanted(self) -> None:
        if self._stop.is_set():
            raise StoreError("The checkpoint was abandoned.")

    def _visit(self, path: str, status: os.stat_result | None) -> None:
        self._require_wanted()
        folder, _, name = path.rpartition("/")
        old = self._folders[folder].get(name)
        if status is None or is_spare(name):
            new = None
        elif stat.S_ISDIR(status.st_mode):
            new = self._folder(path, status, old)
        else:
            new = self._file(path, status, old)
        if new != old:
            self._replace(path, old, new)
        if new and new.digest == FOLDER:
            self._queue.append(path)

    def _folder(self, path: str, status: os.stat_result, old: IndexedPath | None) -> IndexedPath:
        """A folder's entry. A held one stays held, or a new ignore rule would look like a loss.

        One that was left out waits for `_take_in_folders`, or all that is in it would look new.
        """
        if old and stat.S_ISDIR(old.mode) and (self._walked or old.digest == UNHELD):
            return IndexedPath(old.digest, status.st_mode)
        held = self._holds(path, known=bool(old and old.digest == FOLDER))
        return IndexedPath(FOLDER if held else UNHELD, status.st_mode)

    def _holds(self, folder: str, known: bool = False) -> bool:
        self._coverage.forget_folder(folder)
        return self._coverage.holds_folder(folder) and (known or self._has_room(0))

    def _file(
        self, path: str, status: os.stat_result, old: IndexedPath | None
    ) -> IndexedPath | None:
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return None
        if status.st_nlink > 1:
            self._linked.add(path)
        if _is_as_indexed(old, status):
            return old
        stamp = hash(stamp_of(status))
        settled = is_settled(status)
        room = (old and old.size) or self._has_room(status.st_size)
        data = read_content(self._root + path, status) if room else None
        if data is None:
            return IndexedPath(UNHELD, status.st_mode, 0, stamp)
        digest = self._batch.put(data, old.digest if old else None)
        return IndexedPath(digest, status.st_mode, len(data), stamp if settled else 0)

    def _has_room(self, size: int) -> bool:
        room = self._files_left > 0 and size <= max(self._bytes_left, _ALWAYS_HELD_BYTES)
        if not room:
            self.full = True
        return room

    def _entry(self, path: str) -> IndexedPath:
        folder, _, name = path.rpartition("/")
        return self._folders[folder][name]

    def _replace(self, path: str, old: IndexedPath | None, new: IndexedPath | None) -> None:
        if old and old.digest == FOLDER and not (new and new.digest == FOLDER):
            for name, child in list(self._folders[path].items()):
                self._replace(f"{path}/{name}", child, None)
            self._folders.remove(path)
        if path.endswith(IGNORE_FILE):
            self._coverage.forget_rules()
            self._rules_changed = True
        self._set(path, new)
        self._batch.note(self._prefix + path, new)
        if not self._was_whole:  # the first walk finds what there is, and no change
            return
        before, after = (each.state if each else FileState() for each in (old, new))
        if _is_news(self._root + path, before, after):
            if old:
                self._batch.touch(old.digest)
            self._changes.append(FileChange.between(escaped(self._prefix + path), before, after))

    def _set(self, path: str, new: IndexedPath | None) -> None:
        folder, _, name = path.rpartition("/")
        if folder not in self._folders:
            self._batch.note(self._prefix + path, None)  # left by two clients, or a cut-off walk
            return
        siblings = self._folders[folder]
        if old := siblings.pop(name, None):
            self._files_left += 1
            self._bytes_left += old.size
            self._left_out.discard(path)
        if new is None:
            self._linked.discard(path)
            return
        siblings[name] = new
        self._files_left -= 1
        self._bytes_left -= new.size
        if new.digest == FOLDER:
            self._folders.add(path)
        elif stat.S_ISDIR(new.mode):
            self._left_out.add(path)

    def _take_in_folders(self) -> None:
        """Begin to hold the left-out folders that now can be. What they contain is not new.

        The store learns last that they are held, or after a cut-off walk the rest would look new.
        """
        if self._coverage.tracking_changed() or self._rules_changed:
            folders = list(filter(self._holds, sorted(self._left_out)))
            for path in folders:
                self._set(path, IndexedPath(FOLDER, self._entry(path).mode))
            self._queue += folders
            self._descend(finding=True)
            for path in folders:
                self._batch.note(self._prefix + path, self._entry(path))
        self._rules_changed = False


def _is_as_indexed(old: IndexedPath | None, status: os.stat_result) -> bool:
    return old is not None and old.stamp == hash(stamp_of(status)) and old.mode == status.st_mode


def _is_news(path: str, before: FileState, after: FileState) -> bool:
    """Whether a change is worth recording. Caches come and go, and nobody wants that undone."""
    if after.digest == UNHELD and after.is_folder:
        return not before.is_folder and (before.digest is not None or not is_cache(path))
    return before != after or before.digest == UNHELD
