"""What a command finds in place of a hidden file or folder on Linux. Blocking.

None passes for the real thing. Reading one fails, or else the command's result says that it did.
"""

import os
import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from threading import Lock

from ...host.git import GitError, ask_git, run_git, split_names, tracked_files
from ...host.git_folders import git_folder
from ...host.inotify import ENTRIES, OVERFLOW, READ, Inotify
from ...host.sorted_names import SortedNames
from ...host.store import make_private, write_atomically

MARKER = "HIDDEN-BY-THE-SANDBOX"

# Test runners and package managers open these by themselves, and would die of a refusal.
_LOADED_UNASKED = (
    r"/(\.(env(\.[^/]*)?|dev\.vars|npmrc|yarnrc(\.yml)?|netrc|pypirc)|gradle\.properties)$"
)
_COMMENT = b"# The sandbox hides this file's contents.\n"
_PLACEHOLDERS = {"/.m2/settings.xml": b"<settings><!-- The sandbox hides these. --></settings>\n"}


class StandIns:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = Lock()
        self._watched: dict[tuple[int, str], tuple[int, str]] = {}  # notice: event, hidden path
        self._events = Counter[tuple[int, str]]()

    def cover(self, path: str) -> str:
        """The file or folder to mount over a hidden path."""
        if os.path.isdir(path):
            self._file("folder/.gitignore", b"*\n", 0o400)
            return os.path.dirname(self._file(f"folder/{MARKER}", b"", 0))
        special = next((text for end, text in _PLACEHOLDERS.items() if path.endswith(end)), b"")
        if not special and not re.search(_LOADED_UNASKED, path):
            return self.blank()
        name = f"placeholders/{sha256(os.fsencode(path)).hexdigest()[:16]}"
        placeholder = self._file(name, special or _COMMENT, 0o400)
        if (number := self._inotify.watch(placeholder, READ)) is None:
            return self.blank()
        self._watched[number, ""] = READ, path
        return placeholder

    def blank(self) -> str:
        """A file that cannot be opened."""
        return self._file("blank", b"", 0)

    def reads_from_now(self) -> Callable[[], list[str]]:
        """A function that names the files whose placeholders were read since its last call."""
        before = self._counted()

        def since() -> list[str]:
            nonlocal before
            earlier, before = before, self._counted()
            return sorted(path for event, path in before - earlier if event == READ)

        return since

    def replacements_from_now(self, hidden: list[str]) -> Callable[[], list[str]]:
        """A function that names those of these paths that were replaced, which uncovers them."""
        for path in hidden:
            folder, name = os.path.split(path)
            if (number := self._inotify.watch(folder, ENTRIES)) is not None:
                self._watched[number, name] = ENTRIES, path
        before = self._counted()

        def since() -> list[str]:
            events = self._counted() - before
            return [path for path in hidden if (ENTRIES, path) in events and os.path.lexists(path)]

        return since

    def index(self, root: Path, hidden: list[str]) -> tuple[dict[str, str], list[str]]:
        """A copy of git's index that trusts the hidden files, or `git diff` would die on them.

        With it come those of them that have changed, which git then cannot tell.
        """
        inside = [each.removeprefix(f"{root}/") for each in hidden if each.startswith(f"{root}/")]
        tracked = tracked_files(root) if inside else SortedNames()
        folders = (f"{each}/" for each in inside if (root / each).is_dir())
        names = [each for each in inside if each in tracked]
        names += (each for folder in folders for each in tracked.starting_with(folder))
        if not names:
            return {}, []
        index, staged = git_folder(root) / "index", self._folder / f"index.{os.getpid()}"
        make_private(self._folder)
        staged.write_bytes(index.read_bytes())
        os.utime(staged, ns=(written := index.stat().st_mtime_ns, written))
        try:
            arguments = ["update-index", "--assume-unchanged", "-z", "--stdin"]
            env = {"GIT_INDEX_FILE": str(staged)}
            run_git(root, arguments, stdin=os.fsencode("\0".join(names)), env=env)
        except GitError:
            return {}, []
        literal = [f":(literal){each}" for each in inside]
        changed = split_names(ask_git(root, ["ls-files", "--modified", "-z", "--", *literal]))
        return {os.path.realpath(index): str(staged.replace(self._folder / "index"))}, changed

    @cached_property
    def _inotify(self) -> Inotify:
        return Inotify()

    def _counted(self) -> Counter[tuple[int, str]]:
        with self._lock:
            for notice in self._inotify.take() if self._watched else ():
                if notice[0] == OVERFLOW:
                    self._events.update(self._watched.values())
                elif notice in self._watched:
                    self._events[self._watched[notice]] += 1
            return self._events.copy()

    def _file(self, name: str, content: bytes, mode: int) -> str:
        path = self._folder / name
        if not path.exists():
            make_private(path.parent)
            write_atomically(path, content, mode)
        return str(path)
