"""Tells when the workspace's git branch changes, with no timer.

Linux reports each write of git's HEAD. Elsewhere it is read again when a turn starts or ends.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..host.git import ask_git
from ..host.git_folders import git_folder
from ..host.inotify import ENTRIES, WRITES, Inotify
from ..values.text import one_line

_LONGEST = 300  # bytes of HEAD


class BranchWatch:
    """Calls `tell` with each new name of the branch. It does no I/O until it is started."""

    def __init__(self, root: Path, tell: Callable[[str], None]) -> None:
        self._root, self._tell = root, tell
        self._name = ""
        self._notices: Inotify | None = None
        self._looking: asyncio.Task[None] | None = None
        self._started = False
        self._stale = False  # HEAD may have changed since it was last read

    def start(self) -> None:
        self._started = True
        self.look()

    def look(self) -> None:
        """Read the branch again soon, if the watch has been started."""
        self._stale = True
        if self._started and (self._looking is None or self._looking.done()):
            self._looking = asyncio.create_task(self._catch_up())

    def close(self) -> None:
        self._started = False
        if self._looking:
            self._looking.cancel()
        if self._notices:
            self._notices.unlisten()

    async def _catch_up(self) -> None:
        if not self._notices and (notices := await asyncio.to_thread(self._watched)):
            self._notices = notices
            notices.listen(lambda names: self.look() if "HEAD" in names else None)
        while self._stale:
            self._stale = False
            if (name := await asyncio.to_thread(branch_of, self._root)) != self._name:
                self._name = name
                self._tell(name)

    def _watched(self) -> Inotify | None:
        with suppress(OSError):
            if (folder := git_folder(self._root)).is_dir():
                notices = Inotify()
                return notices if notices.watch(str(folder), ENTRIES | WRITES) else None
        return None


def branch_of(root: Path) -> str:
    """The branch's name, a detached commit's short hash, or nothing outside git. Blocking."""
    with suppress(OSError, ValueError):
        if (path := git_folder(root) / "HEAD").is_file():
            with path.open("rb") as file:
                head = file.read(_LONGEST).strip()
            name = head.removeprefix(b"ref: refs/heads/") if head.startswith(b"ref:") else head[:7]
            if name == b".invalid":  # the refs are in a reftable
                name = ask_git(root, ["branch", "--show-current"])
            return one_line(name.decode(errors="replace"))
    return ""
