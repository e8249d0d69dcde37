"""The session's temporary files. What other programs keep in a temporary folder is closed.

On Linux a confined command's /tmp is a folder of the session's own. Tools are sent to the same
folder, and a link in the real /tmp shows each entry to the user and to unconfined commands.
Elsewhere /tmp is shared, and what was in it at first is someone else's. Everything here blocks.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256

from ..host.places import Places
from ..values.errors import MevedelError
from .made_files import files_at
from .protected import enclosing, is_within


class TemporaryFiles:
    def __init__(
        self, places: Places, session: Callable[[], str], private: Callable[[], bool]
    ) -> None:
        self.private = private
        self._places = places
        self._session = session
        self._made: set[str] = set()
        self._ours = [str(each) for each in (*places.folders, places.home)]

    @cached_property
    def folders(self) -> list[str]:
        """The temporary folders, as real paths."""
        named = ("/tmp", "/var/tmp", os.environ.get("TMPDIR") or "/tmp")
        ours = self._ours
        real = dict.fromkeys(os.path.realpath(folder) for folder in named)
        usable = (each for each in real if os.access(each, os.R_OK | os.W_OK) and each != "/")
        return [each for each in usable if each not in ours and not is_within(each, ours[0])]

    @cached_property
    def _at_home(self) -> list[str]:
        return [each for each in self.folders if is_within(each, str(self._places.home))]

    @cached_property
    def foreign(self) -> frozenset[str]:
        """What the shared temporary folders held at the first look."""
        return frozenset(f"{each}/{name}" for each in self.folders for name in os.listdir(each))

    def backing(self, folder: str) -> str:
        """What stands in for a temporary folder. It lies there, so the system clears it."""
        key = sha256(os.fsencode(f"{self._places.state}/{self._session()}")).hexdigest()[:16]
        return f"{_prefix(folder)}{key}"

    def make(self, folder: str) -> str:
        with suppress(FileExistsError):
            os.mkdir(self.backing(folder), 0o700)
        if not _is_ours(backing := self.backing(folder)):
            raise MevedelError(f"{backing} is not this user's own folder. Have it removed.")
        self._made.add(backing)
        return backing

    def remove_unused(self) -> None:
        """Remove the empty folders. The rest are kept, for the user and a resumed session."""
        for backing in tuple(self._made):
            if not any(files_at(backing)):
                with suppress(OSError):
                    for folder, _, _ in list(os.walk(backing, topdown=False))[:-1]:
                        os.rmdir(folder)
                    self._publish(os.path.dirname(backing), backing)
                    os.rmdir(backing)

    def real(self, path: str) -> str:
        """`realpath`, as a confined command would have it."""
        moved = self.moved(real := os.path.realpath(self.moved(path)))
        return real if moved == real else os.path.realpath(moved)

    def holds(self, path: str) -> bool:
        """Whether a command that names this path means a file of the session's."""
        return self.contains(self.real(path))

    def contains(self, real: str) -> bool:
        """Whether this very file is the session's."""
        if not (folder := self._folder(real)):
            return False
        if self.private():
            return is_within(real, self.backing(folder))
        return real != folder and _top(real, folder) not in self.foreign

    def prepare(self, real: str) -> None:
        """Make ready for a tool to write there."""
        if self.contains(real) and self.private():
            folder = self._folder(real)
            self._link(folder, os.path.basename(_top(real, self.make(folder))))

    def publish(self) -> None:
        """Bring the links in the real temporary folders up to date."""
        if not self.private():
            _ = self.foreign  # noted before a command adds to it
        for folder in self.folders:
            if _is_ours(backing := self.backing(folder)):
                with suppress(OSError):
                    self._publish(folder, backing)

    def _publish(self, folder: str, backing: str) -> None:
        names = set(os.listdir(backing))
        for name in names:
            self._link(folder, name)
        with os.scandir(folder) as entries:
            gone = [each.path for each in entries if each.name not in names and each.is_symlink()]
        for link in gone:
            if os.readlink(link).startswith(f"{backing}/"):
                os.unlink(link)

    def _link(self, folder: str, name: str) -> None:
        link, target = f"{folder}/{name}", f"{self.backing(folder)}/{name}"
        with suppress(OSError):  # the name is someone else's
            if _is_published(link) and os.readlink(link) != target:
                os.unlink(link)
            os.symlink(target, link)

    def _folder(self, path: str) -> str:
        if any(is_within(path, each) for each in self._ours):
            return enclosing(path, self._at_home)
        return path if path in self.folders else enclosing(path, self.folders)

    def moved(self, path: str) -> str:
        """Where a confined command finds this path, with no link followed."""
        folder = self._folder(path)
        if not folder or path.startswith(_prefix(folder)) or not self.private():
            return path
        backing, top = self.backing(folder), _top(path, folder)
        if path == folder:
            return self.make(folder)
        free = not os.path.lexists(top) or _is_published(top)
        usable = _is_ours(backing) or not os.path.lexists(backing)
        if usable and (free or _is_filled(backing + top.removeprefix(folder))):
            return backing + path.removeprefix(folder)
        return path


def _prefix(folder: str) -> str:
    return f"{folder}/mevedel-{os.getuid()}-"


def _top(path: str, folder: str) -> str:
    """The entry of the folder that the path lies in."""
    return f"{folder}/{path[len(folder) + 1 :].partition('/')[0]}"


def _is_ours(folder: str) -> bool:
    there = os.path.isdir(folder) and not os.path.islink(folder)
    return there and os.stat(folder).st_uid == os.getuid()


def _is_published(path: str) -> bool:
    return os.path.islink(path) and os.readlink(path).startswith(_prefix(os.path.dirname(path)))


def _is_filled(path: str) -> bool:
    """Whether it holds anything. An empty one may be only a mount point of the sandbox's."""
    try:
        return bool(os.listdir(path) if os.path.isdir(path) else os.path.getsize(path))
    except OSError:
        return False
