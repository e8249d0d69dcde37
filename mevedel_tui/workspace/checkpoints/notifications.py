"""Hearing from Linux which names changed, so that a large tree need not be walked again.

The kernel queues an event before the call that caused it returns, so nothing has to be waited for.
"""

import errno
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

# Others, such as NFS or a virtual machine's shared folder, can change without this kernel's help.
_LOCAL = frozenset("bcachefs btrfs ext2 ext3 ext4 f2fs overlay tmpfs xfs zfs".split())
_SPARED_WATCHES = 0.5  # of the user's allowance, for their editor


class Notifications:
    def __init__(self, root: Path) -> None:
        from inotify_simple import INotify, flags

        allowance = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
        self._limit = allowance * (1 - _SPARED_WATCHES)
        self._root = root
        self._inotify = INotify(nonblocking=True)
        self._overflow = flags.Q_OVERFLOW
        self._ended = flags.IGNORED
        self._mask = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
        self._mask |= flags.MOVED_FROM | flags.MOVED_TO | flags.ONLYDIR | flags.DONT_FOLLOW
        self._folders: dict[int, str] = {}
        self._device = root.stat().st_dev
        self.complete = True  # whether every folder is watched

    @classmethod
    def start(cls, root: Path) -> Self | None:
        """None where the system cannot be relied on to tell."""
        with suppress(OSError):
            if sys.platform == "linux" and _file_system(root) in _LOCAL:
                return cls(root)
        return None

    def watch(self, folder: str) -> None:
        """Call it before the folder is listed, so that no change falls in between."""
        path = f"{self._root}/{folder}"
        try:
            self._folders[self._inotify.add_watch(path, self._mask)] = folder
            local = os.lstat(path).st_dev == self._device or _file_system(Path(path)) in _LOCAL
            self.complete &= local and len(self._folders) < self._limit
        except OSError as error:
            self.complete &= error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EACCES)

    def take(self) -> set[str] | None:
        """The paths that may have changed since the last call. None if any may have."""
        paths, overflowed = set(), False
        for event in self._inotify.read(timeout=0):
            overflowed |= bool(event.mask & self._overflow)
            if event.mask & self._ended:
                overflowed |= self._folders.pop(event.wd, None) == ""
            elif event.name and event.wd in self._folders:
                paths.add(os.path.join(self._folders[event.wd], event.name))
        return None if overflowed else paths

    def close(self) -> None:
        self._inotify.close()


def _file_system(path: Path) -> str:
    kinds = {}
    for line in Path("/proc/self/mounts").read_bytes().splitlines():
        _, point, kind, *_ = line.split(b" ")
        point = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), point)
        kinds[Path(os.fsdecode(point))] = kind.decode()
    return next((kinds[each] for each in (path, *path.parents) if each in kinds), "")
