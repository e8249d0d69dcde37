"""One listing of a workspace, by ripgrep, and what git says has changed.

The listing honours ignore files, enters submodules, sees untracked files and follows no link.
`unlisted` adds what it passes over.
"""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

from msgspec import Struct

from ..host.git import ask_git
from ..host.places import Places
from ..host.priority import HINT_NICENESS, lower_priority
from ..resolver import unlisted
from ..resolver.budget import Budget
from ..resolver.errors import ResolverError
from ..resolver.ripgrep import VERSION_CONTROL, ripgrep
from ..values.errors import described
from ..values.text import well_formed

MAX_FILES = 1_000_000
MAX_FILES_AT_HOME = 20_000
MAX_DEPTH_AT_HOME = 4
MAX_CHANGED = 1000
BATCH_PATHS = 8192  # few enough that no step with them holds the GIL for long

_RELIST_SECONDS = 10  # folder times miss edits, and files in once-empty folders
_RELIST_COST = 30  # but never oftener than this many times what a listing takes
_CHUNK_BYTES = 64 * 1024
_CLOCK_SLACK_NS = 20_000_000  # the kernel stamps files with a coarse clock
_BULKY_AT_HOME = ("/Library", "/snap", "/go/pkg", "node_modules", "__pycache__")
_ELSEWHERE = "Type a folder after @file: to reach the rest."


class PathBatch(Struct, frozen=True):
    joined: str  # with NUL between them, at half the memory of a list. A folder ends in a slash
    files: int = 0


class Scan:
    """One listing. It keeps no paths, but only what tells when they are out of date. Blocking."""

    def __init__(self, places: Places, renewed_at: float) -> None:
        self.note = ""  # why it is partial
        self.renewed_at = renewed_at  # when a listing was last due
        self._files = 0
        self._seconds = 0.0
        self._began_ns = time.time_ns()
        self._root = places.root
        self._is_home = places.home.is_relative_to(places.root)
        self._folders = {""}

    def run(self, deliver: Callable[[PathBatch], None]) -> None:
        if self._is_home:
            self.note = f"Only part of your home folder is indexed. {_ELSEWHERE}"
        try:
            self._take_listing(deliver)
        except (OSError, ResolverError) as error:
            self.note = f"Files cannot be indexed. {described(error)}"
        self._seconds = (time.time_ns() - self._began_ns) / 1e9

    def is_outdated(self) -> bool:
        """Whether it is old, or a file has come or gone in any of its folders since it began."""
        if time.monotonic() - self.renewed_at > max(_RELIST_SECONDS, _RELIST_COST * self._seconds):
            return True
        since, until = self._began_ns - _CLOCK_SLACK_NS, time.time_ns() + _CLOCK_SLACK_NS
        root = os.path.join(self._root, "")
        return any(since <= _changed_at(root + each) <= until for each in self._folders)

    def unlisted(self) -> list[str]:
        """Ignored files that git tracks, linked files, and all that is in linked folders."""
        root = self._root
        links = unlisted.links(root, root, Budget())
        paths = unlisted.tracked_though_ignored(root, root)
        paths += (link.name for link in links if os.path.isfile(root / link.name))
        folders = [link.name for link in links if link.inside and os.path.isdir(root / link.name)]
        with suppress(OSError, ResolverError):
            behind = chain.from_iterable(self._batches(folders) if folders else ())
            paths += (
                *(f"{folder}/" for folder in folders),
                *islice(behind, MAX_FILES - self._files),
            )
        return [path for path in paths if well_formed(path) == path]

    def _take_listing(self, deliver: Callable[[PathBatch], None]) -> None:
        limit = MAX_FILES_AT_HOME if self._is_home else MAX_FILES
        for paths in self._batches():
            room = limit - self._files
            deliver(self._with_folders(paths[:room]))
            if len(paths) > room:
                self.note = f"Only {limit:,} files are indexed. {_ELSEWHERE}"
                return

    def _batches(self, folders: Sequence[str] = ()) -> Iterator[list[str]]:
        paths: list[str] = []
        rest = b""
        with _started([*self._command(), "--", *folders], self._root) as process:
            assert process.stdout
            while chunk := process.stdout.read(_CHUNK_BYTES):
                whole, _, rest = (rest + chunk).rpartition(b"\0")
                paths += _utf8_names(whole)
                if len(paths) >= BATCH_PATHS:
                    yield paths
                    paths = []
        yield paths

    def _command(self) -> list[str]:
        skipped = (*VERSION_CONTROL, *(_BULKY_AT_HOME if self._is_home else ()))
        reach = f"--max-depth={MAX_DEPTH_AT_HOME}" if self._is_home else "--hidden"
        # Without a repository, a .gitignore still says what is clutter.
        ignores = (
            [] if (self._root / ".git").exists() else ["--no-require-git", "--no-ignore-parent"]
        )
        globs = [f"--glob=!{name}" for name in skipped]
        return [ripgrep(), "--no-config", "--files", "--null", reach, *ignores, *globs]

    def _with_folders(self, paths: list[str]) -> PathBatch:
        """These files, and those of their folders that are new."""
        folders = []
        for folder in {path[: path.rfind("/") + 1] for path in paths}:
            while folder not in self._folders:
                self._folders.add(folder)
                folders.append(folder)
                folder = folder[: folder.rfind("/", 0, -1) + 1]
        self._files += len(paths)
        return PathBatch("\0".join(paths + folders), len(paths))


def changed_files(root: Path) -> frozenset[str]:
    """Modified, staged and untracked files, relative to `root`.

    Where very many are, that says nothing of any one: the untracked are left out, and then all.
    """
    status = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=all"]
    every = ask_git(root, status, niceness=HINT_NICENESS)
    tracked = b"" if every.startswith(b"?") else every.partition(b"\0?? ")[0]
    few = next((each for each in (every, tracked) if each.count(b"\0") <= MAX_CHANGED), b"")
    return frozenset(line[3:] for line in _utf8_names(few))


@contextmanager
def _started(command: Sequence[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    """A program that yields to the user's keys, and ends with the block."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=folder, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet
    ) as process:
        lower_priority(process.pid)
        try:
            yield process
        finally:
            process.kill()


def _utf8_names(listing: bytes) -> list[str]:
    """The names between NULs. One that is not UTF-8 can be neither shown nor bound."""
    names = os.fsdecode(listing).removesuffix("\0").split("\0") if listing else []
    return names if listing.isascii() else [name for name in names if well_formed(name) == name]


def _changed_at(folder: str) -> int:
    try:
        return os.stat(folder).st_ctime_ns
    except OSError:  # it is gone, which has changed its parent
        return 0
