"""Changes files all or not at all.

Every file is checked against what was planned on, both of its images and the intent are stored,
and all new content is written under spare names. Only then does anything move, by renames alone,
except in a file that no other can stand in for. What is replaced stays on disk until the end, so
rolling back needs no free space. An interrupt rolls back too; after a kill, see `intents`.
"""

import asyncio
import errno
import os
import shutil
import stat
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ...resolver.operations import Destination
from ...values.entries import FileChange
from ...workspace.log import SessionLog
from ...workspace.places import Places
from . import intents
from .errors import PatchError
from .files import Change, read_image, reporting
from .intents import LINKED, STAGED, VACATED, Intent, Planned, stored_name

# Agents patch concurrently, and one's check must still hold when it writes.
_writing = threading.Lock()


async def commit(
    changes: Sequence[Change], log: SessionLog, places: Places
) -> tuple[FileChange, ...]:
    """Whoever logs the record then calls `intents.discharge`."""
    if not changes:
        return ()
    transaction = _Transaction(changes, log, places)
    try:
        intent = await asyncio.to_thread(transaction.apply)
    except asyncio.CancelledError:
        transaction.abandoned = True
        await asyncio.shield(asyncio.to_thread(transaction.abandon))
        raise
    # Not in a thread: a wait here could be interrupted after the point of no return.
    intents.remove_spares(intent, places)
    return intent.changes


class _Transaction:
    def __init__(self, changes: Sequence[Change], log: SessionLog, places: Places) -> None:
        self.abandoned = False
        self._changes = changes
        self._log = log
        self._places = places
        self._intent: Intent | None = None
        self._spares: dict[Path, Path] = {}  # of each file, without an ending
        self._staged: set[Path] = set()
        self._undo: list[tuple[Destination, Callable[[], object]]] = []

    def apply(self) -> Intent:
        since = self._log.entries[-1].id if self._log.entries else 0
        intent = Intent(self._log.id, since, tuple(map(self._plan, self._changes)))
        with _writing:
            self._each(_check)
            intents.declare(intent, self._places)
            self._intent = intent
            try:
                for step in (self._stage, self._vacate, self._fill):
                    self._each(step)
            except BaseException:
                self._roll_back()
                raise
        return intent

    def abandon(self) -> None:
        with _writing:
            self._roll_back()

    def _plan(self, change: Change) -> Planned:
        place, images = change.place, (change.before, change.after)
        before, after = (self._log.put_blob(each.data) if each else None for each in images)
        folder = next(filter(os.path.isdir, place.path.parents))
        spare = self._spares[place.path] = folder / f".mevedel-{os.urandom(6).hex()}"
        name, file, stem = (
            stored_name(str(each), self._places) for each in (place.logged, place.path, spare)
        )
        mode = change.before.mode if change.before else None
        return Planned(FileChange(name, before, after, mode), file, stem)

    def _each(self, step: Callable[[Change], None]) -> None:
        for change in self._changes:
            if self.abandoned:
                raise PatchError("Interrupted.")
            with reporting("write", change.place):
                step(change)

    def _stage(self, change: Change) -> None:
        path, after = change.place.path, change.after
        if after is None:
            return
        mode = after.mode
        if after.origin:
            if after.origin.read_bytes() == after.data:
                return
            status = _writable(after.origin, change.place)
            if not _replaceable(status) or (_stays(change) and not self._link(path)):
                return
            mode = stat.S_IMODE(status.st_mode)
        _create(self._spare(path, STAGED), after.data, mode)
        self._staged.add(path)

    def _vacate(self, change: Change) -> None:
        if change.before and not _stays(change):
            self._rename(change.place, change.place.path, self._spare(change.place.path, VACATED))

    def _fill(self, change: Change) -> None:
        place, path, after = change.place, change.place.path, change.after
        if after is None:
            return
        if path in self._staged and _stays(change):
            self._spare(path, STAGED).replace(path)
            self._undo.append((place, lambda: self._spare(path, LINKED).replace(path)))
        elif path in self._staged:
            self._arrive(place, self._spare(path, STAGED))
        else:
            if after.origin and not _stays(change):
                self._arrive(place, self._spare(after.origin, VACATED))
            if (old := path.read_bytes()) != after.data:
                self._undo.append((place, lambda: _write_in_place(path, old)))
                _write_in_place(path, after.data)

    def _arrive(self, place: Destination, source: Path) -> None:
        missing = [folder for folder in place.path.parents if not folder.exists()]
        self._undo.append((place, lambda: _remove_empty(missing)))
        place.make_parents()
        if os.path.lexists(place.path):
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
        self._rename(place, source, place.path)

    def _rename(self, place: Destination, source: Path, target: Path) -> None:
        """The file keeps its mode and its hard links."""
        shutil.move(source, target)
        self._undo.append((place, lambda: shutil.move(target, source)))

    def _spare(self, path: Path, ending: str) -> Path:
        return self._spares[path].with_suffix(ending)

    def _link(self, path: Path) -> bool:
        """False where the folder is read-only, or its file system has no hard links."""
        try:
            self._spare(path, LINKED).hardlink_to(path)
        except OSError:
            return False
        return True

    def _roll_back(self) -> None:
        intent, self._intent = self._intent, None
        stuck: dict[str, None] = {}
        while self._undo:
            place, undo = self._undo.pop()
            try:
                undo()
            except OSError:
                stuck[place.shown] = None
        if stuck:
            raise PatchError(
                f"Writing failed, and {', '.join(stuck)} could not be put back. Tell the user: "
                "after a restart of mevedel, /rewind restores the old contents."
            )
        if intent:
            intents.remove_spares(intent, self._places)
            intents.discharge(intent.session, intent.changes, self._places)


def _check(change: Change) -> None:
    change.place.recheck()
    now, then = read_image(change.place), change.before
    if (now and now.data) != (then and then.data):
        raise PatchError(f"{change.place.shown} has changed in the meantime. Look at it again.")


def _stays(change: Change) -> bool:
    """Whether the file that is there now is the one that will be there."""
    return bool(change.before and change.after and change.after.origin == change.place.path)


def _writable(path: Path, place: Destination) -> os.stat_result:
    status = path.stat()
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PatchError(f"{place.shown} is read-only. Ask the user whether it may change.")
    return status


def _replaceable(status: os.stat_result) -> bool:
    """Whether a new file can stand in for this one, which is atomic, and lose no link or owner."""
    return (status.st_nlink, status.st_uid, status.st_gid) == (1, os.geteuid(), os.getegid())


def _create(path: Path, data: bytes, mode: int | None) -> None:
    """With no `mode`, the umask decides."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with open(os.open(path, flags, 0o666 if mode is None else 0o600), "wb") as file:
        file.write(data)
        file.flush()  # a later write would clear the set-id bits
        if mode is not None:
            os.fchmod(file.fileno(), mode)


def _write_in_place(path: Path, data: bytes) -> None:
    """Truncates last, so that the old content's space is still there to roll back into."""
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()


def _remove_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
