"""Files as a patch sees them: each is read once, and changed only in memory. Blocking."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from ...resolver.operations import Destination
from .errors import PatchError

MAX_FILE_BYTES = 16 * 1024 * 1024


class FileVersion(Struct, frozen=True):
    """A file's content at one moment."""

    data: bytes
    mode: int | None = None  # None leaves it to the umask
    origin: Path | None = None  # the file on disk that this is a version of
    inode: tuple[int, int] | None = None


class PendingChange(Struct, frozen=True):
    place: Destination
    before: FileVersion | None
    after: FileVersion | None


@contextmanager
def reporting(verb: str, place: Destination) -> Iterator[None]:
    """Turn an OSError into a PatchError. It gives only the cause, and not the real path."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or "it failed"
        raise PatchError(f"Cannot {verb} {place.shown}: {cause}. Fix that and retry.") from error


def is_link(place: Destination) -> bool:
    return place.named != place.path


def refuse_link(place: Destination) -> None:
    """Refuse to delete or move a link. Undo could not bring it back."""
    if is_link(place):
        raise PatchError(f"{place.shown} is a symbolic link. Remove or move it with a command.")


def read_version(place: Destination) -> FileVersion | None:
    with reporting("read", place):
        try:
            status = place.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "not a regular file"
            raise PatchError(f"{place.shown} is {kind}. Name a file.")
        if status.st_size > MAX_FILE_BYTES:
            raise PatchError(f"{place.shown} is over {MAX_FILE_BYTES >> 20} MiB. Use a command.")
        inode = (status.st_dev, status.st_ino)
        return FileVersion(place.path.read_bytes(), stat.S_IMODE(status.st_mode), place.path, inode)


class Snapshot:
    """Each file as it was when it was first looked at."""

    def __init__(self) -> None:
        self._versions: dict[Path, FileVersion | None] = {}
        self._names: dict[tuple[int, int], Destination] = {}

    def __getitem__(self, place: Destination) -> FileVersion | None:
        if place.path not in self._versions:
            version = read_version(place)
            other = (
                self._names.setdefault(version.inode, place) if version and version.inode else place
            )
            if other.path != place.path:
                raise PatchError(f"{other.shown} and {place.shown} are one file. Use one name.")
            self._versions[place.path] = version
        return self._versions[place.path]


class Overlay:
    """The snapshot with the edits so far on top."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._changes: dict[Path, PendingChange] = {}

    def __getitem__(self, place: Destination) -> FileVersion | None:
        change = self._changes.get(place.path)
        return change.after if change else self._snapshot[place]

    def __setitem__(self, place: Destination, version: FileVersion | None) -> None:
        self._changes[place.path] = PendingChange(place, self._snapshot[place], version)

    def changes(self) -> list[PendingChange]:
        return [change for change in self._changes.values() if change.before != change.after]
