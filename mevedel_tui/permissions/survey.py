"""Finds what a command must not read or change below a folder.

A folder is listed again only after it has changed, so a second look costs one `stat` a folder.
"""

import os
import time
from collections import deque
from collections.abc import Callable

from msgspec import Struct

from ..values.errors import MevedelError
from .protected import Protected

MAX_SURVEY_SECONDS = 20
# Installed packages hold most of a project's files, and test keys that are nobody's secret.
PASSED_OVER = frozenset((".git", "node_modules", "site-packages", "__pycache__"))
_SETTLED_NS = 2_000_000_000  # a change within one tick of the disk's clock leaves the same time


class Findings(Struct):
    ruled_out: list[str]  # by the user's rules; a folder stands for all that is in it
    secrets: list[str]
    repositories: list[str]  # each `.git`

    @property
    def withheld(self) -> list[str]:
        return self.ruled_out + self.secrets


class _Folder(Struct, frozen=True, gc=False):
    stamp: tuple[int, int]
    folders: tuple[str, ...] = ()
    ruled_out: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    repository: bool = False


class Survey:
    def __init__(
        self,
        protected: Protected,
        ruled_out: Callable[[str], bool] | None,
        secret: Callable[[str], bool],
    ) -> None:
        self._protected = protected
        self._ruled_out = ruled_out
        self._secret = secret
        self._known: dict[str, _Folder] = {}

    def below(self, top: str, depth: float = float("inf")) -> Findings:
        """Raises if the time runs out, as what was not looked at could not be protected."""
        found, waiting = Findings([], [], []), deque([(top, 1)])
        deadline = time.monotonic() + MAX_SURVEY_SECONDS
        while waiting and time.monotonic() < deadline:
            path, level = waiting.popleft()
            folder = self._look(path)
            found.ruled_out += folder.ruled_out
            found.secrets += folder.secrets
            found.repositories += [f"{path}/.git"] if folder.repository else []
            if level < depth:
                waiting += ((each, level + 1) for each in folder.folders)
        if waiting:
            raise MevedelError(
                f"The folders below {top} could not be checked for secrets in "
                f"{MAX_SURVEY_SECONDS} s, so the command was not run. Call again, which goes on "
                "from there, or ask the user to start mevedel in a smaller folder."
            )
        return found

    def _look(self, path: str) -> _Folder:
        try:
            status = os.stat(path)
            stamp = (status.st_ino, status.st_ctime_ns)
            if (folder := self._known.get(path)) and folder.stamp == stamp:
                return folder
            folder = self._list(path, stamp)
        except OSError:  # what we cannot list, a command cannot either
            return _Folder((0, 0))
        if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
            self._known[path] = folder
        return folder

    def _list(self, path: str, stamp: tuple[int, int]) -> _Folder:
        with os.scandir(path) as listing:
            entries = list(listing)
        repository = any(entry.name == ".git" for entry in entries)
        ruled_out = {e.path for e in entries if self._ruled_out(e.path)} if self._ruled_out else ()
        folders, secrets = [], []
        for entry in (each for each in entries if each.path not in ruled_out):
            if not entry.is_dir(follow_symlinks=False):
                if self._protected.secret_name(entry.name) and self._secret(entry.path):
                    secrets += [] if entry.is_dir() else [entry.path]
            elif self._protected.secret_place(entry.path) and self._secret(entry.path):
                secrets.append(entry.path)
            elif entry.name not in PASSED_OVER:
                folders.append(entry.path)
        return _Folder(stamp, tuple(folders), tuple(ruled_out), tuple(secrets), repository)
