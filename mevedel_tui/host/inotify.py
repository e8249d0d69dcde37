"""Linux's notices of what happens to files. They are queued before the causing call returns.

So whoever takes the notices knows all that happened up to then, with no thread and no timer.
"""

import asyncio
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

READ = 0x1
WRITES = 0x2 | 0x4 | 0x8  # content, attributes, closed after writing
ENTRIES = 0x40 | 0x80 | 0x100 | 0x200  # moved from, moved to, created, deleted
OVERFLOW = -1  # in place of a watch: notices were lost

_ENDED = 0x8000
# Others, such as NFS or a virtual machine's shared folder, can change without this kernel's help.
_LOCAL = frozenset("bcachefs btrfs ext2 ext3 ext4 f2fs overlay tmpfs xfs zfs".split())


class Inotify:
    """One queue of notices. Where the system has none to give, every watch is refused."""

    def __init__(self) -> None:
        self._queue = None
        if sys.platform == "linux":
            from inotify_simple import INotify

            with suppress(OSError):
                self._queue = INotify(nonblocking=True)

    def __del__(self) -> None:
        if self._queue:
            self._queue.close()

    def watch(self, path: str, events: int) -> int | None:
        """The number that notices about this file or folder will carry."""
        with suppress(OSError):
            return int(self._queue.add_watch(path, events)) if self._queue else None
        return None

    def listen(self, hear: Callable[[set[str]], None]) -> None:
        """Have the running loop pass on the names in new notices, until `unlisten`."""
        if self._queue:
            loop = asyncio.get_running_loop()
            loop.add_reader(self._queue, lambda: hear({name for _, name in self.take()}))

    def unlisten(self) -> None:
        if self._queue:
            asyncio.get_running_loop().remove_reader(self._queue)

    def take(self) -> list[tuple[int, str]]:
        """Each notice since the last call: its watch, and the name of the entry if it has one.

        One with no name says that a watched file was read, or that a watch has ended.
        """
        notices = self._queue.read(timeout=0) if self._queue else ()
        return [
            (each.wd, each.name)
            for each in notices
            if each.name or each.wd == OVERFLOW or each.mask & (READ | _ENDED)
        ]


class FolderWatches:
    """Tells what has changed in folders. It leaves most of the user's watches to other programs."""

    def __init__(self, events: int) -> None:
        self._events = events
        self._inotify = Inotify()
        self._paths: dict[int, str] = {}
        self._local: dict[int, bool] = {}  # for each device
        self._room = 0
        with suppress(OSError):
            self._room = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // 3

    def add(self, path: str) -> bool:
        """Watch a folder, or return False. List it afterwards, so that no change is missed."""
        possible = len(self._paths) < self._room and self._is_local(path)
        if possible and (number := self._inotify.watch(path, self._events)) is not None:
            self._paths[number] = path
            return True
        return False

    def changes(self) -> set[tuple[str, str]] | None:
        """Each folder with a name that changed in it, which is empty if the folder has gone.

        None if that is not known.
        """
        notices = set(self._inotify.take())
        if (OVERFLOW, "") in notices:
            return None
        changes = {(self._paths[each], name) for each, name in notices if each in self._paths}
        for number in (number for number, name in notices if not name):
            self._paths.pop(number, None)
        return changes

    def _is_local(self, path: str) -> bool:
        with suppress(OSError):
            if (device := os.stat(path).st_dev) not in self._local:
                self._local[device] = _file_system(Path(path).resolve()) in _LOCAL
            return self._local[device]
        return False


def _file_system(path: Path) -> str:
    kinds = {}
    for line in Path("/proc/self/mounts").read_bytes().splitlines():
        _, point, kind, *_ = line.split(b" ")
        point = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), point)
        kinds[Path(os.fsdecode(point))] = kind.decode()
    return next((kinds[each] for each in (path, *path.parents) if each in kinds), "")
