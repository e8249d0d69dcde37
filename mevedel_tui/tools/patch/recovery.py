"""What a transaction is about to do, kept on disk until the session's log says that it was done.

An intent that outlives its client is recovered by the next one: it logs what the files really
hold, so that a rewind can undo it, and clears the spares away. It overwrites nothing. Blocking.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...host.places import Places
from ...host.store import Store, StoreError
from ...storage.log import InUseError, SessionLog
from ...storage.sessions import Sessions
from ...values.changes import FileChange
from ...values.entries import ROOT, Changer, Recovered
from ...values.errors import MevedelError, described
from .filesystem import sync
from .lock import writing_alone

STAGED, VACATED, LINKED = ".new", ".old", ".link"  # the endings of a file's spare names


class PlannedFile(Struct, frozen=True):
    """One file. Its paths are stored names."""

    change: FileChange
    file: str  # with symlinks followed
    spare: str  # without an ending


class Intent(Struct, frozen=True):
    session: str
    since: int  # the log's newest entry at the time
    files: tuple[PlannedFile, ...]

    @property
    def changes(self) -> tuple[FileChange, ...]:
        return tuple(each.change for each in self.files)


def stored_name(location: str, places: Places) -> str:
    """A path from the root where possible, so that it still holds when the workspace moves."""
    return location.removeprefix(os.path.join(places.root, ""))


def declare(intent: Intent, places: Places) -> None:
    """Save and sync an intent, so that no power cut leaves a change without its way back."""
    _store(path := _path(intent.session, intent.changes, places)).save(intent)
    try:
        sync(path)
        sync(path.parent)
    except OSError as error:
        raise StoreError(f"Cannot save {path}: {error.strerror}.") from error


def discharge(session: str, changes: Sequence[FileChange], places: Places) -> None:
    """Delete the intent of changes that are in the log now, or were rolled back."""
    with suppress(OSError):
        _path(session, changes, places).unlink()


def remove_spares(intent: Intent, places: Places) -> None:
    for planned in intent.files:
        for ending in (STAGED, VACATED, LINKED):
            with suppress(OSError):
                os.unlink(places.root / (planned.spare + ending))


def recover(places: Places) -> list[str]:
    """Settle the intents of clients that have died. Returns what to tell the user."""
    told = []
    for path in sorted((places.state / "intents").glob("*.json")):
        try:
            if intent := _store(path).load():
                told.append(_settle(intent, places))
                path.unlink(missing_ok=True)
        except InUseError:
            continue  # its client is alive
        except (MevedelError, OSError) as error:
            told.append(f"A patch that was cut off could not be recovered: {described(error)}")
    return [*filter(None, told)]


def recover_own(log: SessionLog, places: Places) -> list[FileChange]:
    """Settle the intents of a client that has lost its worker. Returns the changes to log."""
    changes: list[FileChange] = []
    for path in sorted((places.state / "intents").glob(f"{log.id}-*.json")):
        if (intent := _store(path).load()) and not _is_logged(intent.changes, intent, log):
            changes += _salvage(intent, places)
        path.unlink()
    return changes


def _settle(intent: Intent, places: Places) -> str:
    sessions = Sessions(places)
    if not sessions.path(intent.session).exists():
        with writing_alone(places):  # with no log to be in use, its client may be at work
            _salvage(intent, places)
        return ""
    with closing(sessions.open(intent.session)) as log:
        if _is_logged(intent.changes, intent, log):
            return ""
        applied = _salvage(intent, places)
        if applied and not _is_logged(applied, intent, log):
            log.add(ROOT, Recovered(applied))
            log.save()
    return _report(intent, applied) if applied else ""


def _is_logged(changes: tuple[FileChange, ...], intent: Intent, log: SessionLog) -> bool:
    later = (entry for entry in log.entries if entry.id > intent.since)
    return any(isinstance(entry, Changer) and entry.changes == changes for entry in later)


def _salvage(intent: Intent, places: Places) -> tuple[FileChange, ...]:
    """Put back the files that were set aside, where there is room. Returns what was applied."""
    if _applied(intent, places) != intent.changes:
        for planned in intent.files:
            file, vacated = places.root / planned.file, places.root / (planned.spare + VACATED)
            if vacated.exists() and not os.path.lexists(file):
                vacated.rename(file)
    remove_spares(intent, places)
    return _applied(intent, places)


def _applied(intent: Intent, places: Places) -> tuple[FileChange, ...]:
    """The changes that reached the disk.

    A file with unknown content counts as changed as planned, so that a rewind asks before it
    overwrites that content.
    """
    known = {None, *(digest for each in intent.changes for digest in (each.before, each.after))}
    found = ((each.change, _digest(places.root / each.file)) for each in intent.files)
    return tuple(
        replace(change, after=now) if now in known else change
        for change, now in found
        if now != change.before
    )


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _report(intent: Intent, applied: Sequence[FileChange]) -> str:
    changed = [change.path for change in applied]
    rest = [change.path for change in intent.changes if change.path not in changed]
    partly = f", but not {', '.join(rest)}" if rest else ""
    return (
        f"Session {intent.session} was cut off during a patch, which changed "
        f"{', '.join(changed)}{partly}. /rewind in that session undoes it."
    )


def _path(session: str, changes: Sequence[FileChange], places: Places) -> Path:
    digest = hashlib.sha256(msgspec.json.encode(changes)).hexdigest()
    return places.state / "intents" / f"{session}-{digest[:12]}.json"


def _store(path: Path) -> Store[Intent | None]:
    return Store(path, Intent, None)
