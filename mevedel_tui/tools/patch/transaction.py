"""Changes files all or not at all, and never over a change that it has not seen.

Both versions of every file and the intent are stored, and all new content is written and synced
under spare names. Only then does anything move, by renames alone, except in a file that no other
can stand in for. What is replaced stays on disk until the end. It is compared with what was
planned on once it is out of the way, so a save at any moment before is found and put back, and
rolling back needs no free space. An interrupt rolls back too; after a kill, see `recovery`.
"""

import asyncio
import os
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...host.places import Places
from ...host.store import spare_in
from ...resolver.operations import Destination
from ...storage.log import SessionLog
from ...values.changes import FileChange
from . import filesystem, recovery
from .errors import PatchError
from .lock import writing_alone
from .overlay import PendingChange, read_version, reporting
from .recovery import LINKED, STAGED, VACATED, Intent, PlannedFile, stored_name

if TYPE_CHECKING:
    from ...storage.checkpoints.store import StoreBatch


async def commit(
    changes: Sequence[PendingChange], log: SessionLog, places: Places
) -> tuple[FileChange, ...]:
    """Write the changes, and return their record. Whoever logs it calls `recovery.discharge`.

    An interrupt that comes too late to roll back is raised at the caller's next `await` instead,
    so that the record of what was written is not lost.
    """
    if not changes:
        return ()
    transaction = _Transaction(changes, log, places)
    work = asyncio.get_running_loop().run_in_executor(None, transaction.apply)
    while not work.done():
        try:
            await asyncio.wait([work])
        except asyncio.CancelledError:
            transaction.abandoned = True
    if transaction.abandoned and (task := asyncio.current_task()):
        if work.exception():
            raise asyncio.CancelledError
        task.uncancel()
        task.cancel()
    return work.result().changes


class _Transaction:
    def __init__(self, changes: Sequence[PendingChange], log: SessionLog, places: Places) -> None:
        self.abandoned = False
        self._changes = changes
        self._by_path = {change.place.path: change for change in changes}
        self._log = log
        self._places = places
        self._spares: dict[Path, Path] = {}  # of each file, without an ending
        self._staged: set[Path] = set()
        self._displaced: dict[Path, Path] = {}  # where each old file is now
        self._undo: list[tuple[Destination, Callable[[], object]]] = []

    def apply(self) -> Intent:
        from ...storage.checkpoints.store import ContentStore

        since = self._log.entries[-1].id if self._log.entries else 0
        with ContentStore(self._places.state).batch() as batch:
            planned = tuple(self._plan(change, batch) for change in self._changes)
        intent = Intent(self._log.id, since, planned)
        with writing_alone(self._places, lambda: self.abandoned):
            self._each(_check)
            recovery.declare(intent, self._places)
            try:
                self._write()
            except BaseException:
                self._roll_back(intent)
                raise
        recovery.remove_spares(intent, self._places)
        return intent

    def _write(self) -> None:
        for step in (self._stage, self._sync_staged, self._vacate, self._fill):
            self._each(step)
        for folder, place in self._folders().items():
            with reporting("write", place):
                filesystem.sync(folder)
        self._each(self._check_displaced)

    def _plan(self, change: PendingChange, batch: "StoreBatch") -> PlannedFile:
        place, old, new = change.place, change.before, change.after
        before = batch.put(old.data) if old else None
        after = batch.put(new.data, like=before) if new else None
        folder = next(filter(os.path.isdir, place.path.parents))
        spare = self._spares[place.path] = spare_in(folder)
        file, stem = (stored_name(str(each), self._places) for each in (place.path, spare))
        name = place.logged if "://" in place.logged else file
        mode = old.mode if old else None
        new_mode = new.mode if new and new.mode != mode else None
        return PlannedFile(FileChange(name, before, after, mode, new_mode), file, stem)

    def _each(self, step: Callable[[PendingChange], None]) -> None:
        for change in self._changes:
            if self.abandoned:
                raise PatchError("Interrupted.")
            with reporting("write", change.place):
                step(change)

    def _stage(self, change: PendingChange) -> None:
        """Write a file's new content under a spare name, unless it must be written in place."""
        path, after = change.place.path, change.after
        if after is None:
            return
        spare, mode = self._spare(path, STAGED), after.mode
        if after.origin:
            if _unchanged(after.origin, self._by_path[after.origin]) == after.data:
                return
            status = _writable(after.origin, change.place)
            if not (_replaceable(status) and os.access(spare.parent, os.W_OK)):
                return
            mode = stat.S_IMODE(status.st_mode)
        filesystem.create(spare, after.data, mode)
        if not after.origin or filesystem.copy_attributes(after.origin, spare):
            self._staged.add(path)

    def _sync_staged(self, change: PendingChange) -> None:
        """Sync a staged file. As a step of its own, it lets the disk take them all at once."""
        if change.place.path in self._staged:
            filesystem.sync(self._spare(change.place.path, STAGED))

    def _vacate(self, change: PendingChange) -> None:
        """Move a file that is deleted or renamed out of the way."""
        if change.before and not _stays(change):
            path = change.place.path
            self._displaced[path] = self._spare(path, VACATED)
            self._move(change.place, path, self._displaced[path])

    def _fill(self, change: PendingChange) -> None:
        """Put a file's new content at its path."""
        place, path, after = change.place, change.place.path, change.after
        if after is None:
            return
        if path in self._staged and _stays(change):
            self._swap(change)
        elif path in self._staged:
            self._arrive(place, self._spare(path, STAGED), after.data)
        else:
            self._overwrite(place, after.origin or path, after.data)

    def _swap(self, change: PendingChange) -> None:
        path = change.place.path
        spare = self._displaced[path] = self._spare(path, STAGED)
        _check(change)
        filesystem.swap(spare, path, self._spare(path, LINKED))
        self._on_undo(
            change.place, change.after.data if change.after else None, spare.replace, path
        )

    def _overwrite(self, place: Destination, origin: Path, data: bytes) -> None:
        """Write into the file itself, after moving it here if it had another name."""
        now = self._displaced.pop(origin, origin)
        old = _unchanged(now, self._by_path[origin])
        if now != origin:
            self._arrive(place, now, None)
        if old != data:
            try:
                filesystem.write_in_place(place.path, data)
            except OSError:
                self._on_undo(place, None, filesystem.write_in_place, place.path, old)
                raise
            self._on_undo(place, data, filesystem.write_in_place, place.path, old)

    def _arrive(self, place: Destination, source: Path, written: bytes | None) -> None:
        missing = [folder for folder in place.path.parents if not folder.exists()]
        self._on_undo(place, None, _remove_empty, missing)
        place.make_parents()
        self._move(place, source, place.path, written)

    def _move(self, place: Destination, old: Path, new: Path, written: bytes | None = None) -> None:
        filesystem.move(old, new)
        self._on_undo(place, written, filesystem.move, new, old)

    def _check_displaced(self, change: PendingChange) -> None:
        if displaced := self._displaced.get(change.place.path):
            _unchanged(displaced, change)

    def _folders(self) -> dict[Path, Destination]:
        """Each folder in which a name has changed."""
        return {
            folder: change.place
            for change in self._changes
            for folder in change.place.path.parents
            if folder.is_relative_to(self._spares[change.place.path].parent)
        }

    def _spare(self, path: Path, ending: str) -> Path:
        return self._spares[path].with_suffix(ending)

    def _on_undo(
        self, place: Destination, written: bytes | None, step: Callable[..., object], *args: object
    ) -> None:
        """Note how to undo a step. That is refused if someone has saved over `written` since."""

        def undo() -> None:
            if written is not None and place.path.read_bytes() != written:
                raise FileExistsError
            step(*args)

        self._undo.append((place, undo))

    def _roll_back(self, intent: Intent) -> None:
        stuck: dict[str, None] = {}
        while self._undo:
            place, undo = self._undo.pop()
            try:
                undo()
            except OSError:
                stuck[place.shown + self._rescued(place.path)] = None
        if stuck:
            raise PatchError(
                f"Writing failed, and {', '.join(stuck)} could not be put back. Tell the user: "
                "after a restart of mevedel, /rewind restores the old contents."
            )
        recovery.remove_spares(intent, self._places)
        recovery.discharge(intent.session, intent.changes, self._places)

    def _rescued(self, path: Path) -> str:
        """Keep an old file that cannot be put back, as it may hold a save. Says where it is."""
        with suppress(KeyError, OSError):
            kept = self._displaced[path].rename(self._spare(path, ".kept"))
            return f" (its old content is beside it, in {kept.name})"
        return ""


def _check(change: PendingChange) -> None:
    change.place.recheck()
    now, then = read_version(change.place), change.before
    if (now and now.data) != (then and then.data):
        raise _changed(change.place)


def _unchanged(path: Path, change: PendingChange) -> bytes:
    """The content at `path`, which must be the one that the change was planned on."""
    if change.before and path.is_file() and path.read_bytes() == change.before.data:
        return change.before.data
    raise _changed(change.place)


def _changed(place: Destination) -> PatchError:
    return PatchError(f"{place.shown} has changed in the meantime. Look at it again.")


def _stays(change: PendingChange) -> bool:
    """Whether the file that is there now is the one that will be there."""
    return bool(change.before and change.after and change.after.origin == change.place.path)


def _writable(path: Path, place: Destination) -> os.stat_result:
    status = path.stat()
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PatchError(f"{place.shown} is read-only. Ask the user whether it may change.")
    return status


def _replaceable(status: os.stat_result) -> bool:
    """Whether a new file can atomically replace this one, and lose no hard link or owner."""
    return (status.st_nlink, status.st_uid, status.st_gid) == (1, os.geteuid(), os.getegid())


def _remove_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
