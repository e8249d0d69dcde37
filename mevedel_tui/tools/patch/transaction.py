"""Changes files all or not at all.

Every file is first checked against what was planned on, and both of its images are stored. A file
that is replaced or removed stays on disk under a spare name until the end, so rolling back needs no
free space. An interrupt rolls back too: a transaction either returns its record or leaves no trace.
"""

import asyncio
import os
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ...resolver.operations import Destination
from ...values.entries import FileChange
from ...workspace.log import SessionLog
from ...workspace.store import write_atomically
from .errors import PatchError
from .files import Change, Image, read_image, reporting

# Agents patch concurrently, and one's check must still hold when it writes.
_writing = threading.Lock()


async def commit(changes: Sequence[Change], log: SessionLog) -> tuple[FileChange, ...]:
    transaction = _Transaction(changes, log)
    try:
        record = await asyncio.to_thread(transaction.apply)
    except asyncio.CancelledError:
        transaction.abandoned = True
        await asyncio.shield(asyncio.to_thread(transaction.abandon))
        raise
    # Not in a thread: a wait here could be interrupted after the point of no return.
    transaction.drop_spares()
    return record


class _Transaction:
    def __init__(self, changes: Sequence[Change], log: SessionLog) -> None:
        self.abandoned = False
        self._changes = changes
        self._log = log
        self._spares: list[Path] = []
        self._vacated: dict[Path, Path] = {}  # where each file that leaves its place waits
        self._undo: list[tuple[Destination, Callable[[], object]]] = []

    def apply(self) -> tuple[FileChange, ...]:
        record = tuple(map(self._record, self._changes))
        with _writing:
            for change in self._changes:
                _check(change)
            try:
                self._each(self._vacate)
                self._each(self._fill)
            except BaseException:
                self._roll_back()
                raise
        return record

    def abandon(self) -> None:
        with _writing:
            self._roll_back()

    def drop_spares(self) -> None:
        for spare in self._spares:
            with suppress(OSError):
                spare.unlink()

    def _record(self, change: Change) -> FileChange:
        images = (change.before, change.after)
        before, after = (self._log.put_blob(each.data) if each else None for each in images)
        mode = change.before.mode if change.before else None
        return FileChange(change.place.logged, before, after, mode)

    def _each(self, step: Callable[[Change], None]) -> None:
        for change in self._changes:
            if self.abandoned:
                raise PatchError("Interrupted.")
            with reporting("write", change.place):
                step(change)

    def _vacate(self, change: Change) -> None:
        if change.before and not _stays(change):
            path = change.place.path
            self._vacated[path] = self._spare(path)
            self._rename(change.place, path, self._vacated[path])

    def _fill(self, change: Change) -> None:
        place, after = change.place, change.after
        if after is None:
            return
        if not _stays(change):
            self._make_parents(place)
            if after.origin is None:
                return self._create(place, after)
            self._rename(place, self._vacated[after.origin], place.path)
        if (current := place.path.read_bytes()) != after.data:
            self._overwrite(place, current, after.data)

    def _make_parents(self, place: Destination) -> None:
        missing = [folder for folder in place.path.parents if not folder.exists()]
        self._undo.append((place, lambda: _remove_empty(missing)))
        place.make_parents()

    def _rename(self, place: Destination, source: Path, target: Path) -> None:
        """The file keeps its mode and its hard links."""
        shutil.move(source, target)
        self._undo.append((place, lambda: shutil.move(target, source)))

    def _create(self, place: Destination, image: Image) -> None:
        with place.path.open("xb") as file:
            self._undo.append((place, place.path.unlink))
            if image.mode is not None:
                os.fchmod(file.fileno(), image.mode)
            file.write(image.data)

    def _overwrite(self, place: Destination, old: bytes, new: bytes) -> None:
        path, status = place.path, place.path.stat()
        if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise PatchError(f"{place.shown} is read-only. Ask the user whether it may change.")
        if _replaceable(status) and (spare := self._linked_spare(path)):
            write_atomically(path, new, status.st_mode & 0o7777)
            self._undo.append((place, lambda: spare.replace(path)))
        else:
            self._undo.append((place, lambda: _write_in_place(path, old)))
            _write_in_place(path, new)

    def _spare(self, path: Path) -> Path:
        spare = path.with_name(f".mevedel-{os.urandom(6).hex()}.old")
        self._spares.append(spare)
        return spare

    def _linked_spare(self, path: Path) -> Path | None:
        """None where the folder is read-only, or its file system has no hard links."""
        spare = self._spare(path)
        try:
            spare.hardlink_to(path)
        except OSError:
            return None
        return spare

    def _roll_back(self) -> None:
        stuck: dict[str, None] = {}
        while self._undo:
            place, undo = self._undo.pop()
            try:
                undo()
            except OSError:
                stuck[place.shown] = None
        if stuck:
            self._spares.clear()
            raise PatchError(
                f"Writing failed, and {', '.join(stuck)} could not be put back. Tell the user: "
                "the old contents are among the session's blobs."
            )
        self.drop_spares()


def _check(change: Change) -> None:
    change.place.recheck()
    now, then = read_image(change.place), change.before
    if (now and now.data) != (then and then.data):
        raise PatchError(f"{change.place.shown} has changed in the meantime. Look at it again.")


def _stays(change: Change) -> bool:
    """Whether the file that is there now is the one that will be there."""
    return bool(change.before and change.after and change.after.origin == change.place.path)


def _replaceable(status: os.stat_result) -> bool:
    """Whether a new file can stand in for this one, which is atomic, and lose no link or owner."""
    return (status.st_nlink, status.st_uid, status.st_gid) == (1, os.geteuid(), os.getegid())


def _write_in_place(path: Path, data: bytes) -> None:
    """Truncates last, so that the old content's space is still there to roll back into."""
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()


def _remove_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
