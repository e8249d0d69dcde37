"""Which paths checkpoints hold, and reading them. Blocking.

They hold every file that lies in a held folder, even an ignored one such as `.env`: those are few,
and nothing else has a copy. An ignored folder is left out, unless git tracks something in it.
"""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...host.git import tracked_files
from ...host.git_folders import git_folder
from ...host.places import Places
from ...host.sorted_names import SortedNames
from ...host.store import StoreError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_HELD_FILE_BYTES = 32 << 20
IGNORE_FILE = ".gitignore"

_REPOSITORIES = frozenset({".git", ".hg", ".jj", ".svn"})
_GENERATED = frozenset({"node_modules", "__pycache__"})  # ignored even where no file says so
_GENERATED_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG")


def is_cache(path: str) -> bool:
    return path.endswith("/__pycache__") or os.path.lexists(f"{path}/CACHEDIR.TAG")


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


class Coverage:
    """Decides which folders are held. They are named from the root, which is the empty string."""

    def __init__(self, places: Places, top: Path) -> None:
        """`top` is the folder of the workspace that counts as the root."""
        self._places = replace(places, root=top)
        self._elsewhere = (places.user_state, *places.folders)
        self._rules: dict[str, GitIgnoreSpec | None] = {}
        self._ignored: dict[str, bool] = {"": False}
        self._tracked: dict[str, tuple[int, SortedNames]] = {}  # by repository, with index time

    def holds_folder(self, folder: str) -> bool:
        path, name = self._places.root / folder, os.path.basename(folder)
        if name in _REPOSITORIES or path in self._elsewhere:
            return False
        if path.parent == self._places.home and (name.startswith(".") or name == "Library"):
            return False
        if folder.partition("/")[0] == self._places.local.name and name not in _GENERATED:
            return name not in ("worktrees", "exports")  # memory is ignored, yet precious
        return not self._is_ignored(folder) or self._has_tracked_files(folder)

    def forget_rules(self) -> None:
        self._rules, self._ignored = {}, {"": False}

    def forget_folder(self, folder: str) -> None:
        self._rules.pop(folder, None)
        self._ignored.pop(folder, None)

    def tracking_changed(self) -> bool:
        """Whether git may have begun to track something in a folder that was left out."""
        stale = [top for top, (then, _) in self._tracked.items() if self._index_time(top) != then]
        for top in stale:
            del self._tracked[top]
        return bool(stale)

    def _is_ignored(self, folder: str) -> bool:
        if folder not in self._ignored:
            inherited = self._is_ignored(os.path.dirname(folder))
            self._ignored[folder] = inherited or self._is_generated(folder) or self._matches(folder)
        return self._ignored[folder]

    def _is_generated(self, folder: str) -> bool:
        marks = (f"{self._places.root}/{folder}/{mark}" for mark in _GENERATED_MARKS)
        return os.path.basename(folder) in _GENERATED or any(map(os.path.lexists, marks))

    def _matches(self, folder: str) -> bool:
        """Whether it is ignored. The nearest file with an opinion, in its repository, decides."""
        for above in _ancestors(folder):
            if rules := self._rules_of(above):
                verdict = rules.check_file(f"{_relative(folder, above)}/").include
                if verdict is not None:
                    return verdict
            if self._is_repository(above):
                break
        return False

    def _rules_of(self, folder: str) -> "GitIgnoreSpec | None":
        if folder not in self._rules:
            path = self._places.root / folder
            files = (path / ".git/info/exclude", path / IGNORE_FILE)
            self._rules[folder] = _compiled([line for file in files for line in _lines(file)])
        return self._rules[folder]

    def _has_tracked_files(self, folder: str) -> bool:
        top = next(filter(self._is_repository, _ancestors(folder)), None)
        if top is None:
            return False
        if top not in self._tracked:
            self._tracked[top] = (self._index_time(top), tracked_files(self._places.root / top))
        name, names = _relative(folder, top), self._tracked[top][1]
        return any(names.starting_with(f"{name}/")) or name in names  # the latter is a submodule

    def _is_repository(self, folder: str) -> bool:
        return os.path.lexists(f"{self._places.root}/{folder}/.git")

    def _index_time(self, top: str) -> int:
        with suppress(OSError):
            return os.stat(git_folder(self._places.root / top) / "index").st_ctime_ns
        return 0


def index_prefix(places: Places, top: Path) -> str:
    """What comes before the names in a folder of the workspace. Only the root's are relative."""
    return "" if top == places.root else f"{top}/"


def unheld(places: Places, top: Path, paths: Iterable[str]) -> Iterator[str]:
    """The topmost things, at or below these absolute paths, that no checkpoint would hold."""
    coverage, prefix = Coverage(places, top), index_prefix(places, top)
    left_out = {name.removeprefix(prefix) for name in _left_out(places) if name.startswith(prefix)}
    for path in filter(os.path.lexists, paths):
        name = os.path.relpath(path, top)
        inside = name.partition("/")[0] != ".."
        above = filter(None, _ancestors(name))
        if inside and all(coverage.holds_folder(each) and each not in left_out for each in above):
            yield from _unheld_below(path, "" if name == "." else name, coverage, left_out)
        else:
            yield path


def _left_out(places: Places) -> set[str]:
    """The paths that the last checkpoint did not hold, such as those it had no room for."""
    from .store import ContentStore

    if (store := ContentStore(places.state)).path.exists():
        with suppress(StoreError), store.batch() as batch:
            return set(batch.unheld())
    return set()


def _unheld_below(path: str, name: str, coverage: Coverage, left_out: set[str]) -> Iterator[str]:
    with suppress(OSError):
        status = os.lstat(path)
        if name in left_out:
            yield path
        elif not stat.S_ISDIR(status.st_mode):
            if status.st_size > MAX_HELD_FILE_BYTES:
                yield path
        elif name and not coverage.holds_folder(name):
            yield path
        else:
            for child in sorted(os.listdir(path)):
                below = os.path.join(name, child)
                yield from _unheld_below(f"{path}/{child}", below, coverage, left_out)


def _ancestors(name: str) -> Iterator[str]:
    while name:
        yield (name := name.rpartition("/")[0])


def _relative(name: str, folder: str) -> str:
    return name[len(folder) + 1 :] if folder else name


def _lines(file: Path) -> list[str]:
    with suppress(OSError):
        if os.path.isfile(file):
            return os.fsdecode(file.read_bytes()).splitlines()
    return []


def _compiled(lines: list[str]) -> "GitIgnoreSpec | None":
    """Ignore rules as git reads them.

    `logs/*` ignores what is in a folder and not the folder, but the library matches both.
    """
    if not lines:
        return None
    from pathspec import GitIgnoreSpec

    valid = []
    for line in (re.sub(r"(?<=/\*)\*?$", "?", line) for line in lines):
        with suppress(ValueError):  # git passes over a malformed line too
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
