"""What happened to a file, in plain values. `FileChange` is a stored format."""

import os
import re
import stat
from collections.abc import Iterable
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from .text import well_formed

FOLDER = "folder"  # in place of a digest, since a folder has no content of its own
UNHELD = "unheld"  # in place of a digest, for what no checkpoint holds
GIT = "git://"  # before the path of a file in git's folder


class FileState(Struct, frozen=True):
    """What is at a path: a file, a link, a folder, or nothing."""

    digest: str | None = None  # of a file's bytes or a link's target; None where nothing is
    mode: int | None = None  # the permission bits, and the type's unless it is a regular file

    @classmethod
    def of(cls, digest: str, st_mode: int) -> Self:
        if stat.S_ISLNK(st_mode):
            return cls(digest, stat.S_IFLNK)
        return cls(digest, stat.S_IMODE(st_mode) if stat.S_ISREG(st_mode) else st_mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode or 0)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode or 0)

    @property
    def has_content(self) -> bool:
        return self.digest not in (None, FOLDER, UNHELD)

    def matches(self, other: Self) -> bool:
        """Whether both are the same. A mode that was not recorded matches any regular file's."""
        if self.mode is None or other.mode is None:
            return self.digest == other.digest and self.is_link == other.is_link
        return self == other


class FileChange(Struct, frozen=True):
    """One path's state before and after."""

    path: str  # from the workspace root; or absolute, outside it; or an address. See `escaped`
    before: str | None
    after: str | None
    mode: int | None = None
    after_mode: int | None = None
    unsure: bool = False  # the user may have made it, since a job and the user were both at work

    @classmethod
    def between(cls, path: str, old: FileState, new: FileState) -> Self:
        return cls(path, old.digest, new.digest, old.mode, new.mode)

    @property
    def old(self) -> FileState:
        return FileState(self.before, self.mode)

    @property
    def new(self) -> FileState:
        return FileState(self.after, self.after_mode)


def net_changes(changes: Iterable[FileChange]) -> list[FileChange]:
    """Join each run of changes to a path that no other edit came between, and drop what cancels."""
    runs: dict[str, list[FileChange]] = {}
    for change in changes:
        run = runs.setdefault(change.path, [])
        if run and run[-1].new.matches(change.old):
            last = run.pop()
            unsure = last.unsure or change.unsure
            change = replace(change, before=last.before, mode=last.mode, unsure=unsure)
        if change.before == UNHELD or not change.old.matches(change.new):
            run.append(change)
    return [change for run in runs.values() for change in run]


def escaped(path: str) -> str:
    """A path as JSON can hold it: a byte that is not UTF-8 becomes NUL and two hex digits."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"\0{os.fsencode(byte[0]).hex()}", path)


def unescaped(path: str) -> str:
    return re.sub("\0([0-9a-f]{2})", lambda byte: os.fsdecode(bytes.fromhex(byte[1])), path)


def legible(path: str) -> str:
    """An escaped path, for the screen."""
    return well_formed(unescaped(path))
