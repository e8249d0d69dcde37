"""The other sessions that are open in this folder, in any process, and what they change. Blocking.

A checkpoint sees every change, whoever made it. So each session keeps a file, locked while it
lives, which says when it is at work and what it changed. Set against a file's change time, that
tells whose a change is. Where both were at work just then it cannot be known, and both are unsure.
"""

import os
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..host.places import Places
from ..host.store import make_private
from ..values.changes import GIT, FileChange, unescaped
from .holder import Holder
from .locks import is_locked, release_lock, take_lock

_TICK = 20_000_000  # nanoseconds by which a file's time may lag behind the clock
_GONE = 0  # in place of a change time
_TURNS = "turns.lock"  # each session shares its lock for as long as it runs a turn


class _Report(Struct, frozen=True):
    """One line of a session's file. Times are in nanoseconds."""

    time: int
    working: int | None  # what it has changed since then is not reported yet
    made: dict[str, int] = {}  # the paths that it changed, with their change times afterwards
    unsure: dict[str, int] = {}  # those that it may have
    found: dict[str, int] = {}  # the change times that those it patched had before


class Neighbours:
    """One session's view of the others. A disk error is ignored, since checkpoints report it."""

    def __init__(self, places: Places, holder: Holder) -> None:
        self._root = places.root
        self._client = holder.client  # whose earlier worker may linger, and is no neighbour
        self._file = places.state / "open" / f"{holder.client}-{holder.link}"
        self._descriptor: int | None = None
        self._turns = places.state / _TURNS
        self._turn: int | None = None  # a descriptor of that file, while a turn runs here
        self._closed = False
        self._lock = threading.Lock()
        self._working: int | None = None
        self._read: dict[Path, int] = {}  # bytes, by file
        self._newest: dict[Path, _Report] = {}
        self._reports: list[_Report] = []

    def count(self, join: bool = True) -> int:
        """How many are open. Once it has joined them, they see this session too."""
        with self._lock, suppress(OSError):
            if join and self._descriptor is None and not self._closed:
                self._join()
        return sum(map(is_locked, self._files()))

    def set_busy(self, busy: bool) -> None:
        """Let `is_busy` tell any process whether this session runs a turn."""
        with suppress(OSError):
            if (turn := self._turn) is not None:
                self._turn = None
                release_lock(turn)
            if busy and not self._closed:
                make_private(self._turns.parent)
                self._turn = take_lock(self._turns, shared=True)

    def stamps(self, paths: Iterable[str]) -> dict[str, int]:
        return {path: _change_time(os.path.join(self._root, unescaped(path))) for path in paths}

    def report(
        self,
        working: int | None,
        made: Iterable[str] = (),
        unsure: Iterable[str] = (),
        found: Mapping[str, int] | None = None,
    ) -> None:
        """Say since when this session is at work, if it is, and what it has changed until then."""
        changed = (self.stamps(made), self.stamps(unsure)) if self.count() else ({}, {})
        with self._lock, suppress(OSError):
            if self._descriptor is not None and (any(changed) or working != self._working):
                line = msgspec.json.encode(
                    _Report(time.time_ns(), working, *changed, dict(found or {}))
                )
                os.write(self._descriptor, line + b"\n")
                self._working = working

    def sift(self, changes: Sequence[FileChange], since: int) -> list[FileChange]:
        """Of the changes after `since`, drop a neighbour's, and mark those that may be one's."""
        self._catch_up(since)
        starts = (r.working for file, r in self._newest.items() if r.working and is_locked(file))
        working = min(starts, default=None)
        if not (working or self._reports):
            return list(changes)
        made = {path: at for each in self._reports for path, at in each.made.items()}
        touched = made | {path: at for each in self._reports for path, at in each.unsure.items()}
        kept = []
        for change in changes:
            file = self._root / unescaped(change.path)
            stamp, theirs = _change_time(file), touched.get(change.path)
            in_git = change.path.startswith(GIT)  # which has no change time to go by
            new_folder = change.new.is_folder and not change.before  # whose time its files move
            only_theirs = made.get(change.path) == stamp and not self._patched_over(change, since)
            if change.path in made and not in_git and (only_theirs or new_folder):
                continue
            both = theirs is not None and (theirs == _GONE or theirs + _TICK >= since)
            both |= bool(working and (in_git or _latest(file) + _TICK >= working))
            kept.append(replace(change, unsure=True) if both else change)
        return kept

    def close(self) -> None:
        """Leave. The file stays while others are open, since they may not have read it yet."""
        self.set_busy(False)
        with self._lock, suppress(OSError):
            self._closed, descriptor, self._descriptor = True, self._descriptor, None
            if descriptor is not None:
                release_lock(descriptor)
                if not any(map(is_locked, files := self._files())):
                    for file in (self._file, *files):
                        file.unlink()

    def _patched_over(self, change: FileChange, since: int) -> bool:
        """Whether a neighbour's patch met a change after `since` that no neighbour had made."""
        path = change.path
        found = {each.found[path] for each in self._reports if path in each.found}
        found -= {each.made.get(path) for each in self._reports}
        return any(bool(change.before) if at == _GONE else at + _TICK >= since for at in found)

    def _join(self) -> None:
        """Lock the file before it gets its name, or it could pass for an ended session's."""
        make_private(self._file.parent)
        staged = self._file.with_name(f".{self._file.name}")
        self._descriptor = take_lock(staged)
        staged.rename(self._file)

    def _files(self) -> list[Path]:
        with suppress(OSError):
            files = self._file.parent.iterdir()
            return [each for each in files if not each.name.startswith((".", f"{self._client}-"))]
        return []

    def _catch_up(self, since: int) -> None:
        for file in self._files():
            with suppress(OSError, msgspec.DecodeError), file.open("rb") as lines:
                lines.seek(self._read.setdefault(file, 0))
                for line in (each for each in lines if each.endswith(b"\n")):
                    self._read[file] += len(line)
                    self._newest[file] = msgspec.json.decode(line, type=_Report)
                    self._reports.append(self._newest[file])
        self._reports = [each for each in self._reports if each.time >= since]


def is_busy(places: Places) -> bool:
    """Whether a session of any process is running a turn in that workspace."""
    return is_locked(places.state / _TURNS, shared=True)


def is_open(places: Places) -> bool:
    """Whether a session of any process is open there, even one that is still empty."""
    return any(map(is_locked, (places.state / "open").glob("*")))


def _change_time(file: Path | str) -> int:
    with suppress(OSError):
        return os.lstat(file).st_ctime_ns
    return _GONE


def _latest(file: Path) -> int:
    """The latest time at which a path can have changed. A removal changes the folder above."""
    return next(filter(None, map(_change_time, (file, *file.parents))), _GONE)
