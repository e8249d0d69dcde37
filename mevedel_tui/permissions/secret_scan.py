"""Finds what a command must not read or change below a folder.

A folder is listed again only after it has changed. In a small tree a `stat` of each tells. In a
large one Linux does, so that a second look costs the same in any size of tree.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from msgspec import Struct

from ..host.file_status import is_settled
from ..host.inotify import ENTRIES, FolderWatches
from ..values.errors import MevedelError
from .protected import Protected
from .secret_names import is_suspect

MAX_SURVEY_SECONDS = 20
WATCHED_FROM = 200  # folders; below that, giving the watches back at exit costs more than they save
# Installed packages hold most of a project's files, and test keys that are nobody's secret.
PASSED_OVER = frozenset((".git", "node_modules", "site-packages", "__pycache__"))
_KERNEL = ("/proc", "/sys", "/dev")


class Findings(Struct):
    ruled_out: list[str]  # by the user's rules; a folder stands for all that is in it
    secrets: list[str]
    repositories: list[str]  # each `.git`

    @property
    def withheld(self) -> list[str]:
        return self.ruled_out + self.secrets


class _Folder(Struct, frozen=True, gc=False):
    folders: tuple[str, ...] = ()
    ruled_out: tuple[str, ...] = ()
    suspects: tuple[str, ...] = ()  # judged at each look, since their content may decide
    repository: bool = False


class SecretScan:
    def __init__(
        self,
        protected: Protected,
        ruled_out: Callable[[str], bool] | None,
        secret: Callable[[str], bool],
    ) -> None:
        self._protected = protected
        self._ruled_out = ruled_out
        self._secret = secret
        self._lock = threading.Lock()
        self._watching = False
        self._known: dict[str, _Folder] = {}
        self._stamps: dict[str, tuple[int, int]] = {}
        self._inodes: dict[str, int] = {}
        self._watched: set[str] = set()  # known, and sure to be reported when they change
        self._walks: dict[tuple[str, float, float], tuple[list[str], list[str]]] = {}

    def below(
        self,
        top: str,
        depth: float = float("inf"),
        most: float = float("inf"),
        seconds: float | None = None,
    ) -> Findings:
        """Looks at `most` folders, nearest first.

        Raises if the time runs out, as what was not looked at could not be protected.
        """
        deadline = time.monotonic() + (seconds or MAX_SURVEY_SECONDS)
        with self._turn(top, deadline):
            self._catch_up()
            checked, _ = self._walks.get(key := (top, depth, most), ([], []))
            for path in checked:
                self._look(path)
            if key not in self._walks:
                self._walks[key] = self._walk(top, depth, most, deadline)
            found = [(path, self._known.get(path, _Folder())) for path in self._walks[key][1]]
        return Findings(
            [path for _, folder in found for path in folder.ruled_out],
            [path for _, folder in found for path in folder.suspects if self._secret(path)],
            [f"{path}/.git" for path, folder in found if folder.repository],
        )

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    def begin(self, top: str) -> None:
        """Take the first look, which is the long one, in the background."""

        def look() -> None:
            with suppress(MevedelError):
                self.below(top)

        if top not in self._known:
            threading.Thread(target=look, daemon=True).start()

    @contextmanager
    def _turn(self, top: str, deadline: float) -> Iterator[None]:
        """The wait for other looks counts too, as each of them may take all of its own time."""
        if not self._lock.acquire(timeout=max(deadline - time.monotonic(), 0)):
            raise _too_slow(top)
        try:
            yield
        finally:
            self._lock.release()

    @cached_property
    def _watches(self) -> FolderWatches:
        return FolderWatches(ENTRIES)

    def _walk(
        self, top: str, depth: float, most: float, deadline: float
    ) -> tuple[list[str], list[str]]:
        """The folders that must be checked at each look, and those with something to report."""
        checked, notable, waiting, seen = [], [], deque([(top, 1, False)]), 0
        while waiting and (seen := seen + 1) <= most:
            if time.monotonic() >= deadline:
                raise _too_slow(top)
            if not self._watching and len(self._known) >= WATCHED_FROM:
                self._watching = True
                self._forget("/")
                return self._walk(top, depth, most, deadline)
            path, level, parent_watched = waiting.popleft()
            trusted = parent_watched and path in self._watched
            folder = self._known[path] if trusted else self._look(path)
            if not (parent_watched and path in self._watched):
                checked.append(path)
            if folder.ruled_out or folder.suspects or folder.repository:
                notable.append(path)
            if folder.folders and level < depth:
                waiting += ((each, level + 1, path in self._watched) for each in folder.folders)
        return checked, notable

    def _catch_up(self) -> None:
        changes = self._watches.changes() if self._watched else set()
        if changes is None:
            self._forget("/")
            return
        for entry in {f"{path}/{name}".rstrip("/") for path, name in changes}:
            if entry in self._known:  # another folder may have taken its name
                self._forget(entry)
        for path in {path for path, _ in changes} & self._watched:
            self._stamps.pop(path, None)
            self._look(path)
            if path not in self._watched:
                self._walks.clear()

    def _forget(self, top: str) -> None:
        waiting = list(self._known) if top == "/" else [top]
        while waiting:
            self._watched.discard(path := waiting.pop())
            self._inodes.pop(path, None)
            self._stamps.pop(path, None)
            waiting += self._known.pop(path, _Folder()).folders
        self._walks.clear()

    def _look(self, path: str) -> _Folder:
        try:
            status = os.stat(path)
            stamp = (status.st_ino, status.st_ctime_ns)
            if self._stamps.get(path) == stamp:
                return self._known[path]
            if self._inodes.get(path, status.st_ino) != status.st_ino:
                self._forget(path)
            self._inodes[path] = status.st_ino
            self._watched.discard(path)
            watched = self._watching and self._watches.add(path)  # before listing
            folder = self._list(path)
        except OSError:  # what we cannot list, a command cannot either
            self._stamps.pop(path, None)
            self._watched.discard(path)
            return self._keep(path, _Folder())
        if watched:
            self._watched.add(path)
        if watched or is_settled(status):
            self._stamps[path] = stamp
        return self._keep(path, folder)

    def _keep(self, path: str, folder: _Folder) -> _Folder:
        if (before := self._known.get(path)) != folder:
            self._walks.clear()
        for gone in set(before.folders) - set(folder.folders) if before else ():
            self._forget(gone)
        self._known[path] = folder
        return folder

    def _list(self, path: str) -> _Folder:
        with os.scandir(path) as listing:
            entries = list(listing)
        repository = any(entry.name == ".git" for entry in entries)
        ruled_out = {e.path for e in entries if self._ruled_out(e.path)} if self._ruled_out else ()
        folders, suspects = [], []
        for entry in (each for each in entries if each.path not in ruled_out):
            if not entry.is_dir(follow_symlinks=False):
                if is_suspect(entry.name):
                    suspects.append(entry.path)
            elif self._protected.secret_place(entry.path) and self._secret(entry.path):
                suspects.append(entry.path)
            elif entry.name not in PASSED_OVER and entry.path not in _KERNEL:
                folders.append(entry.path)
        return _Folder(tuple(folders), tuple(ruled_out), tuple(suspects), repository)


def _too_slow(top: str) -> MevedelError:
    return MevedelError(
        f"The folders below {top} could not be checked for secrets in {MAX_SURVEY_SECONDS} s, so "
        "the command was not run. Call again, which goes on from there, or ask the user to start "
        "mevedel in a smaller folder."
    )
