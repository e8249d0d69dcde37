"""The file operations of a transaction that the standard library lacks. Blocking.

Renames use the kernel's atomic forms where the system has them, so that no file which another
program saves at that very moment is destroyed.
"""

import errno
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

_EXCHANGE = 2
_NO_REPLACE = 4 if sys.platform == "darwin" else 1
_FROM_WORKING_FOLDER = -100  # AT_FDCWD
_ACL_AND_XATTR = 5  # for macOS's copyfile


def create(path: Path, data: bytes, mode: int | None) -> None:
    """Write a new file. With no `mode`, the umask decides."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with open(os.open(path, flags, 0o666 if mode is None else 0o600), "wb") as file:
        file.write(data)
        file.flush()  # a later write would clear the set-id bits
        if mode is not None:
            os.fchmod(file.fileno(), mode)


def write_in_place(path: Path, data: bytes) -> None:
    """Overwrite a file. It truncates last, so that there is still space to roll back into."""
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())


def sync(path: Path) -> None:
    """Make a file's content, or a folder's names, survive a power cut, where that can be done."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EINVAL, errno.ENOTSUP):
            raise


def swap(spare: Path, path: Path, aside: Path) -> None:
    """Give each of two files the other's name. `path` is never missing. `aside` is a free name."""
    if _rename(spare, path, _EXCHANGE):
        return
    try:
        aside.hardlink_to(path)
    except OSError:
        shutil.copy2(path, aside)
    spare.replace(path)
    aside.replace(spare)


def move(source: Path, target: Path) -> None:
    """Rename a file, unless the new name is taken. It keeps its mode and its hard links."""
    if _rename(source, target, _NO_REPLACE):
        return
    if os.path.lexists(target):
        raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
    shutil.move(source, target)


def copy_attributes(source: Path, target: Path) -> bool:
    """Whether `target` could be given the extended attributes and the ACL of `source`."""
    if sys.platform == "darwin":
        return _call("copyfile", bytes(source), bytes(target), None, _ACL_AND_XATTR)
    with suppress(OSError):
        for name, value in _attributes(source).items() - _attributes(target).items():
            os.setxattr(target, name, value)
        return _attributes(source) == _attributes(target)
    return False


def _attributes(path: Path) -> dict[str, bytes]:
    try:
        names = os.listxattr(path) if hasattr(os, "listxattr") else []
    except OSError:
        return {}  # the file system has none
    return {name: os.getxattr(path, name) for name in names}


def _rename(source: Path, target: Path, flag: int) -> bool:
    """Rename atomically. False on any failure: the portable way then works, or raises."""
    if sys.platform == "darwin":
        return _call("renamex_np", bytes(source), bytes(target), flag)
    here = _FROM_WORKING_FOLDER
    return _call("renameat2", here, bytes(source), here, bytes(target), flag)


def _call(name: str, *arguments: object) -> bool:
    function = _c_function(name)
    return function is not None and function(*arguments) == 0


@cache
def _c_function(name: str) -> Callable[..., int] | None:
    import ctypes

    return getattr(ctypes.CDLL(None), name, None)
